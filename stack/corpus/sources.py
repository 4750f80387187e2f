"""Finds the XML documents in files, folders and tar archives."""

import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from stack.errors import InputError

XML = (".xml", ".nxml")
TAR = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")


def find_files(sources: Sequence[str]) -> list[Path]:
    files = []
    for source in sources:
        path = Path(source).resolve()
        if not path.exists():
            raise InputError(f"there is no file or folder {source}")
        files += sorted(p for p in path.rglob("*") if p.name.endswith(XML + TAR)) if path.is_dir() else [path]
    return files


def read_documents(path: Path) -> Iterator[tuple[str, bytes]]:
    if not path.name.endswith(TAR):
        yield str(path), path.read_bytes()
        return
    with tarfile.open(path, "r|*") as archive:
        for member in archive:
            if member.name.endswith(XML) and (file := archive.extractfile(member)):
                yield f"{path}/{member.name}", file.read()
