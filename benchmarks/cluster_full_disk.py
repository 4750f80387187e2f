"""A full disk and a second writer each stop a stage with one line, and what was published still opens.

The disk is a 24 MB tmpfs in a mount namespace of its own, so this needs Linux, but not root.

    python -m benchmarks.cluster_full_disk
"""

import contextlib
import io
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.cluster_survival import write_clauses
from stack import Reviewer, Workspace
from stack.cli import main
from stack.cluster import ray_session
from tests.library import WORKS, write_articles, write_encoder

ROOM = (0, 20_000)  # bytes left free: too few for a lease, and too few for a stage's outputs


def last_line(*arguments: object) -> tuple[int, str]:
    """A command's exit code, and the last line that it printed."""
    code, printed = 0, io.StringIO()
    with contextlib.redirect_stderr(printed), contextlib.redirect_stdout(printed):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as exit:
            code = exit.code
    return code, printed.getvalue().splitlines()[-1].strip()


def check_it_opens(workspace: Workspace) -> None:
    pmid, _, claim = WORKS["rice"][0]
    assert Reviewer(workspace).review(f"- {claim}").sections[0].statements[0].works == (f"pmid:{pmid}",)


def drill(scratch: Path, disk: Path) -> None:
    workspace, ballast = Workspace(disk / "workspace"), disk / "ballast"
    model = ("--encoder", write_encoder(scratch / "encoder"))
    code, line = last_line(
        "build", write_articles(scratch / "first"), "-w", workspace.uri, *model, "--max-steps", 2
    )
    assert not code, line
    commands = {
        "corpus": ("ingest", write_articles(scratch / "more", 400)),
        "summarizer": ("train", *model, "--max-steps", 3),
        "index": ("index",),
        "tagger": (
            "train-tagger",
            write_clauses(scratch / "clauses.txt"),
            *model,
            "--folds",
            0,
            "--max-epochs",
            1,
        ),
    }
    for stage, command in commands.items():
        command, published = (*command, "-w", workspace.uri), workspace.manifest(stage)
        with workspace.writing(stage):
            code, line = last_line(*command)
        print(f"{command[0]}, as a second writer: {line}")
        assert code == 1
        assert f"is writing the {stage}" in line
        for room in ROOM:
            ballast.write_bytes(bytes(shutil.disk_usage(disk).free - room))
            code, line = last_line(*command)
            print(f"{command[0]}, with {room:,} bytes free: {line}")
            assert code == 1
            assert "the disk is full" in line
            assert workspace.manifest(stage) == published
            check_it_opens(workspace)
            ballast.unlink()
        code, line = last_line(*command)
        assert not code, line
        assert workspace.manifest(stage) != published
        check_it_opens(workspace)
        print(f"{command[0]}, with room again: {workspace.require(stage)['summary']}")


if __name__ == "__main__":
    if sys.argv[1:] != ["inside"]:
        os.execvp("unshare", ["unshare", "--map-root-user", "--mount", *sys.orig_argv, "inside"])
    with tempfile.TemporaryDirectory() as folder:
        small = Path(folder, "disk")
        small.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "none", small], check=True)
        try:
            with ray_session():  # after the mount, which its workers must see
                drill(Path(folder), small)
        finally:
            subprocess.run(["umount", "--lazy", small], check=True)
