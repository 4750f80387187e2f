"""What is stored where.

    workspace.json                   the format version
    <stage>/manifests/000007.json    what the stage last published
    <stage>/writers/<id>.json        the lease of a running writer
    <stage>/...                      immutable outputs, which manifests name

Object stores can't rename, so a stage publishes by adding a numbered manifest, last. Readers take the
highest one that is whole. Paths in manifests are relative, so a workspace can be moved or copied.
"""

import contextlib
import hashlib
import json
import os
import re
import socket
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import psutil
import pyarrow as pa
from pyarrow import fs

from stack.errors import WorkspaceError

FORMAT = 1
LEASE_SECONDS = 60

Stage = Literal["corpus", "summarizer", "index", "tagger"]
Manifest = dict[str, Any]


def resolve(location: str | os.PathLike[str]) -> tuple[fs.FileSystem, str]:
    """The file system of a local path or a URI, and the absolute path inside it."""
    text = os.fspath(location)
    if "://" not in text:
        return fs.LocalFileSystem(), str(Path(text).expanduser().resolve())
    try:
        filesystem, path = fs.FileSystem.from_uri(text)
    except (pa.ArrowException, OSError) as error:
        raise WorkspaceError(_without_keys(f"can't open {text}: {error}")) from None
    return filesystem, path.rstrip("/")


class Workspace:
    """A folder or an object-store prefix. It can be pickled, and so handed to Ray workers."""

    def __init__(self, location: "str | os.PathLike[str] | Workspace") -> None:
        given = location.uri if isinstance(location, Workspace) else os.fspath(location)
        if not given:
            raise WorkspaceError("the workspace's name is empty. Give a folder with -w")
        self.fs, self.root = resolve(given)
        self.is_local = isinstance(self.fs, fs.LocalFileSystem)
        self.uri: str = self.root if self.is_local else given  # holds from any working directory
        self.name: str = location.name if isinstance(location, Workspace) else _without_keys(given)
        if self.is_local and "/runtime_resources/working_dir_files/" in self.root:
            raise WorkspaceError(
                f"{self.name} lies in Ray's uploaded copy of the working directory, which is deleted after "
                "the job. Give an absolute path, or an s3:// or gs:// URI"
            )

    def path(self, relative: str) -> str:
        return f"{self.root}/{relative}"

    def exists(self, relative: str) -> bool:
        return self.fs.get_file_info(self.path(relative)).type != fs.FileType.NotFound

    def names(self, folder: str) -> list[str]:
        found = self.fs.get_file_info(fs.FileSelector(self.path(folder), allow_not_found=True))
        return sorted(info.base_name for info in found)

    def create(self, relative: str) -> pa.NativeFile:
        """Opens a file for writing, and makes its folder where the file system has folders."""
        if self.is_local:
            self.fs.create_dir(self.path(relative).rpartition("/")[0])
        return self.fs.open_output_stream(self.path(relative), compression=None)

    def remove(self, relative: str) -> None:
        """Removes a file or a folder, if it is there."""
        kind = self.fs.get_file_info(self.path(relative)).type
        if kind == fs.FileType.Directory:
            self.fs.delete_dir(self.path(relative))
        elif kind == fs.FileType.File:
            self.fs.delete_file(self.path(relative))

    def write_json(self, relative: str, value: Any) -> None:
        with self.create(relative) as file:
            file.write(json.dumps(value, indent=1).encode())

    def read_json(self, relative: str) -> Any:
        """None if the file is missing, or if its writer didn't finish it."""
        try:
            with self.fs.open_input_stream(self.path(relative)) as file:
                return json.loads(file.read())
        except (FileNotFoundError, NotADirectoryError, json.JSONDecodeError):
            return None

    def upload(self, folder: Path, relative: str) -> None:
        if self.is_local:
            self.fs.create_dir(self.path(relative))
        fs.copy_files(str(folder), self.path(relative), destination_filesystem=self.fs)

    def local(self, folder: str) -> Path:
        """A finished, immutable folder on this machine's disk: itself, or a cached copy of a remote one."""
        if self.is_local:
            return Path(self.path(folder))
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "litstack"
        # The id tells this workspace from an earlier one at the same URI.
        copy = cache / hashlib.sha256(f"{self._marker()['id']}/{folder}".encode()).hexdigest()[:24]
        if not copy.exists():
            cache.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                whole = Path(scratch, "copy")
                whole.mkdir()
                fs.copy_files(self.path(folder), str(whole), source_filesystem=self.fs)
                with contextlib.suppress(OSError):  # another reader's copy got there first
                    whole.rename(copy)
        return copy

    def manifest(self, stage: Stage) -> Manifest | None:
        """What the stage last published, with its serial number under "serial"."""
        self._marker()
        for name in reversed(self.names(f"{stage}/manifests")):
            if name[:-5].isdigit() and (manifest := self.read_json(f"{stage}/manifests/{name}")):
                return manifest
        return None

    def require(self, stage: Stage) -> Manifest:
        if manifest := self.manifest(stage):
            return manifest
        if stage == "tagger":
            lack, cure = "no tagger", "train-tagger FILE"
        elif corpus := self.manifest("corpus"):
            lack = f"{corpus['blocks']:,} blocks but no {stage} yet"
            trained = self.manifest("summarizer")
            cure = "train" if stage == "summarizer" else "index" if trained else "build"
        else:
            lack, cure = "no articles yet", "build ARTICLES"
        raise WorkspaceError(f"the workspace {self.name} has {lack}. Run: litstack {cure} -w {self.name}")

    def publish(self, stage: Stage, manifest: Manifest) -> Manifest:
        """Makes a stage's finished outputs visible. Call it inside `writing`."""
        last = self.manifest(stage)
        manifest = manifest | {"serial": last["serial"] + 1 if last else 1}
        self.write_json(f"{stage}/manifests/{manifest['serial']:06}.json", manifest)
        return manifest

    @contextlib.contextmanager
    def writing(self, stage: Stage) -> Iterator[None]:
        """Holds the right to write a stage, and creates the workspace if need be.

        A writer announces itself and then looks for others, so two can't both pass.
        """
        if self.fs.get_file_info(self.root).type == fs.FileType.File:
            raise WorkspaceError(f"{self.name} is a file. Give a folder with -w")
        if self.read_json("workspace.json") is None:
            self.write_json("workspace.json", {"format": FORMAT, "id": uuid.uuid4().hex})
        self._marker()
        lease = f"{stage}/writers/{uuid.uuid4().hex}.json"
        writer = {"host": socket.gethostname(), "pid": os.getpid(), "born": psutil.Process().create_time()}
        done = threading.Event()

        def renew() -> None:
            while not done.wait(LEASE_SECONDS / 4):
                with contextlib.suppress(OSError):  # the stage's own writes report a failing store
                    self.write_json(lease, writer)

        heartbeat = threading.Thread(target=renew, daemon=True)
        heartbeat.start()
        try:
            self.write_json(lease, writer)
            for name in self.names(f"{stage}/writers"):
                if (other := f"{stage}/writers/{name}") != lease:
                    self._refuse_if_held(other, stage)
            yield
        finally:
            done.set()
            heartbeat.join()
            self.remove(lease)

    def _refuse_if_held(self, lease: str, stage: Stage) -> None:
        writer, renewed = self.read_json(lease), self.fs.get_file_info(self.path(lease)).mtime
        if renewed is None:
            return
        if writer and writer["host"] == socket.gethostname():
            held = _is_running(writer["pid"], writer["born"])
        else:
            held = time.time() - renewed.timestamp() < LEASE_SECONDS
        if held:
            who = f"process {writer['pid']} on {writer['host']}" if writer else "another process"
            raise WorkspaceError(
                f"{who} is writing the {stage} of {self.name}. Wait for it to finish, "
                f"or for {LEASE_SECONDS} seconds if its machine is gone"
            )
        self.remove(lease)

    def _marker(self) -> dict[str, Any]:
        marker = self.read_json("workspace.json")
        if marker is None:
            raise WorkspaceError(
                f"there is no workspace at {self.name}. Run: litstack build ARTICLES -w {self.name}"
            )
        if marker["format"] > FORMAT:
            raise WorkspaceError(
                f"the workspace {self.name} has format {marker['format']}, and this litstack reads up to "
                f"{FORMAT}. Upgrade litstack"
            )
        return marker


def _is_running(pid: int, born: float) -> bool:
    try:
        process = psutil.Process(pid)
        return abs(process.create_time() - born) < 2 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _without_keys(text: str) -> str:
    """A URI may hold an access key, and messages reach logs and the service's clients."""
    return re.sub(r"://[^/@\s]*@", "://", text)
