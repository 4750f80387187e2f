import json
import subprocess
import sys
from pathlib import Path

import pytest

from stack.errors import WorkspaceError
from stack.workspace import Workspace


@pytest.fixture(params=["folder", "s3"])
def workspace(request, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Workspace(
        tmp_path / "w" if request.param == "folder" else request.getfixturevalue("s3")(tmp_path.name)
    )


def test_a_torn_manifest_leaves_the_last_whole_one_published(workspace):
    with workspace.writing("corpus"):
        workspace.publish("corpus", {"blocks": 1})
        with workspace.create("corpus/manifests/000002.json") as file:
            file.write(b'{"blocks": 2')
        assert workspace.require("corpus") == {"blocks": 1, "serial": 1}
        workspace.publish("corpus", {"blocks": 3})
    assert workspace.require("corpus") == {"blocks": 3, "serial": 2}


def test_a_second_writer_is_refused_until_the_first_is_done(workspace):
    with workspace.writing("index"), pytest.raises(WorkspaceError, match="is writing the index"):
        workspace.writing("index").__enter__()
    with workspace.writing("index"):
        assert len(workspace.names("index/writers")) == 1


def test_a_killed_writer_holds_nothing(tmp_path):
    die = "import os, sys, stack\nwith stack.Workspace(sys.argv[1]).writing('corpus'): os._exit(9)"
    subprocess.run([sys.executable, "-c", die, tmp_path], check=False)
    workspace = Workspace(tmp_path)
    (stale,) = workspace.names("corpus/writers")
    with workspace.writing("corpus"):
        assert stale not in workspace.names("corpus/writers")


def test_a_folder_comes_back_as_it_was_uploaded(workspace, tmp_path):
    (tmp_path / "model" / "inner").mkdir(parents=True)
    (tmp_path / "model" / "inner" / "weights").write_text("123")
    with workspace.writing("summarizer"):
        workspace.upload(tmp_path / "model", "summarizer/a")
    assert (workspace.local("summarizer/a") / "inner" / "weights").read_text() == "123"


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    Path(tmp_path, "workspace.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(WorkspaceError, match="Upgrade litstack"):
        Workspace(tmp_path).manifest("corpus")
