"""Finds the XML in files, folders and archives, on disk or in an object store. Streams, and uses no Ray."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import IO, Any, NamedTuple

from pyarrow import fs

from stack.corpus.markup import Unusable
from stack.errors import InputError
from stack.workspace import resolve

MAX_BYTES = 64 << 20  # of one article's XML
MAX_NESTING = 3  # archives in archives
_CHUNK = 1 << 20
_WANTED = re.compile(
    r"\.(?:(?:n?xml|tar)(?:\.(?:gz|xz|bz2))?|tgz|zip)$|(?:^|/)[^./]+(?:\.\d+)?\.gz$", re.IGNORECASE
)
_HIDDEN = re.compile(r"(?:^|/)(?:\.(?!\.?/)|__MACOSX/)")
_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    "gz": gzip.open,
    "tgz": gzip.open,
    "xz": lzma.open,
    "bz2": bz2.open,
}
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, lzma.LZMAError, zlib.error, EOFError)
_WRAPPER = re.compile(rb"<(?:[\w-]+:)?(?:pmc-articleset|OAI-PMH|articles)[\s>]")
_FIRST_TAG = re.compile(rb"<[A-Za-z]")
_ARTICLE_TAG = re.compile(rb"<(/?)(?:[\w-]{1,20}:)?article(?:>|\s)")
_PREFIXES = re.compile(rb"""\s(xmlns:[\w.-]+)\s*=\s*("[^"]*"|'[^']*')""")


class SourceFile(NamedTuple):
    source: str  # the file or folder as given, which names the file system
    path: str  # inside that file system
    size: int
    modified: float

    @property
    def name(self) -> str:
        """For people, so without a URI's credentials."""
        return f"{self.source.partition('://')[0]}://{self.path}" if "://" in self.source else self.path


class Entry(NamedTuple):
    """A file, a member of an archive, or one article of a wrapper."""

    name: str
    modified: float
    xml: bytes
    problem: Unusable | None = None  # why it couldn't be read


def iter_xml(sources: Sequence[str]) -> Iterator[Entry]:
    """Every XML document in some files, folders and archives."""
    return (entry for _, entry in read_files(find_files(sources)))


def locate(source: str) -> str:
    """The source by a name that holds in any working directory."""
    filesystem, path = resolve(source)
    if not source or filesystem.get_file_info(path).type == fs.FileType.NotFound:
        raise InputError(f"there is no file or folder {source.partition('?')[0].rpartition('@')[2]}")
    return source if "://" in source else path


def find_files(sources: Sequence[str]) -> list[SourceFile]:
    """A file that is named is read whatever its suffix. In a folder, only XML and archives are."""
    files = {}
    for source in map(locate, sources):
        filesystem, path = resolve(source)
        found = [filesystem.get_file_info(path)]
        if not found[0].is_file:
            listed = filesystem.get_file_info(fs.FileSelector(path, recursive=True))
            found = [info for info in listed if info.is_file and _is_wanted(info.path[len(path) :])]
        for info in sorted(found, key=lambda info: info.path):
            file = SourceFile(source, info.path, info.size, (info.mtime_ns or 0) / 1e9)
            files[file.name] = file
    return list(files.values())


def read_files(files: Iterable[SourceFile]) -> Iterator[tuple[SourceFile, Entry]]:
    filesystems: dict[str, fs.FileSystem] = {}
    for file in files:
        if file.source not in filesystems:
            filesystems[file.source] = resolve(file.source)[0]
        filesystem = filesystems[file.source]
        try:
            if file.path.lower().endswith(".zip"):
                stream = filesystem.open_input_file(file.path)
            else:
                stream = filesystem.open_input_stream(file.path, compression=None, buffer_size=_CHUNK)
        except PermissionError:
            yield file, Entry(file.name, file.modified, b"", Unusable("unreadable", "permission denied"))
            continue
        with stream:
            for entry in _entries(file.name, file.modified, stream, 0):
                yield file, entry


def _is_wanted(name: str) -> bool:
    return bool(_WANTED.search(name)) and not _HIDDEN.search(name)


def _entries(name: str, modified: float, stream: IO[bytes], depth: int) -> Iterator[Entry]:
    suffixes = name.lower().split(".")[-2:]
    try:
        if decompress := _DECOMPRESSORS.get(suffixes[-1]):
            stream = decompress(stream)
        if suffixes[-1] in ("tar", "tgz", "zip") or (decompress and suffixes[0] == "tar"):
            if depth == MAX_NESTING:
                raise Unusable("too large", f"archives are nested over {MAX_NESTING} deep")
            members = _zip_members(stream, depth) if suffixes[-1] == "zip" else _tar_members(stream)
            for member, its_time, content in members:
                if isinstance(content, Unusable):
                    yield Entry(f"{name}/{member}", its_time, b"", content)
                else:
                    yield from _entries(f"{name}/{member}", its_time, content, depth + 1)
        else:
            yield from _documents(name, modified, stream)
    except Unusable as problem:
        yield Entry(name, modified, b"", problem)
    except (*_DAMAGE, OSError) as error:
        # bz2 reports damage as a bare OSError. Any other is the disk's or the network's, not this file's.
        if not isinstance(error, _DAMAGE) and str(error) != "Invalid data stream":
            raise
        yield Entry(name, modified, b"", Unusable("damaged archive", str(error)))


class _CheckedHeader(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if str(error) == "end of file header":
                raise
            raise tarfile.ReadError(str(error)) from None


Member = tuple[str, float, IO[bytes] | Unusable]


def _tar_members(stream: IO[bytes]) -> Iterator[Member]:
    with tarfile.open(fileobj=stream, mode="r|", tarinfo=_CheckedHeader, bufsize=1 << 16) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # it would keep them all
            if member.isfile() and _is_wanted(member.name) and (content := archive.extractfile(member)):
                yield _printable(member.name), member.mtime, content
    stream.read(_CHUNK)  # reaches the checksum


def _zip_members(stream: IO[bytes], depth: int) -> Iterator[Member]:
    with zipfile.ZipFile(io.BytesIO(_whole(stream, b"")) if depth else stream) as archive:
        for member in archive.infolist():
            if not member.is_dir() and _is_wanted(member.filename):
                try:
                    modified = datetime(*member.date_time, tzinfo=UTC).timestamp()
                except ValueError:
                    modified = 0
                try:
                    content = archive.open(member)
                except RuntimeError:
                    yield (
                        member.filename,
                        modified,
                        Unusable("unreadable", "encrypted, or compressed unusually"),
                    )
                    continue
                with content:
                    yield member.filename, modified, content


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _whole(stream: IO[bytes], head: bytes) -> bytes:
    chunks, size = [head], len(head)
    while chunk := stream.read(_CHUNK):
        chunks.append(chunk)
        if (size := size + len(chunk)) > MAX_BYTES:
            raise Unusable("too large", f"over {MAX_BYTES >> 20} MB")
    return b"".join(chunks)


def _documents(name: str, modified: float, stream: IO[bytes]) -> Iterator[Entry]:
    """A wrapper is cut up unparsed, so it may have any size, and a broken article spoils no other."""
    head = stream.read(1 << 16)
    root = _FIRST_TAG.search(head)
    if not (root and _WRAPPER.match(head, root.start())):
        yield Entry(name, modified, _whole(stream, head))
        return
    first = _ARTICLE_TAG.search(head)
    prefixes = dict(_PREFIXES.findall(head, 0, first.start() if first else len(head)))
    opening = head[: root.start()] + b"<set%s>" % b"".join(b" %s=%s" % pair for pair in prefixes.items())
    count = 0
    for count, article in enumerate(_cut(chain([head], iter(lambda: stream.read(_CHUNK), b""))), 1):
        yield Entry(f"{name}#{count}", modified, opening + article + b"</set>")
    if not count:
        raise Unusable("not JATS", "the wrapper holds no article")


def _cut(chunks: Iterable[bytes]) -> Iterator[bytes]:
    held, searched, inside = bytearray(), 0, False
    for chunk in chunks:
        held += chunk
        while tag := _ARTICLE_TAG.search(held, searched):
            closing = bool(tag[1])
            cut, searched = (tag.end(), 0) if closing else (tag.start(), tag.end() - tag.start())
            if inside:
                yield bytes(held[:cut])
            del held[:cut]
            inside = not closing
        searched = max(searched, len(held) - 32)  # a tag may lie across two chunks
        if not inside:
            del held[:searched]
            searched = 0
        elif len(held) > MAX_BYTES:
            raise Unusable("too large", f"an article is over {MAX_BYTES >> 20} MB, and the rest wasn't read")
    if inside:
        yield bytes(held)
