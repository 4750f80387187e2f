import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["status", "-w", "nowhere"], "there is no workspace at nowhere. Run: litstack build"),
        (["status"], "--workspace"),
        (["train", "-w", "nowhere", "--max-steps", "0"], "--max-steps must be at least 1"),
        (["train", "-w", "nowhere", "--max-stepz", "3"], "No such option"),
        (["blocks", "missing.xml"], "missing.xml"),
    ],
)
def test_a_mistake_gets_one_line(litstack, arguments, cause):
    code, output, errors = litstack(*arguments)
    assert code != 0
    assert output == ""
    assert errors.startswith("error: ")
    assert errors.count("\n") == 1
    assert cause in errors


def test_status_says_what_to_run_next(built, litstack, monkeypatch):
    monkeypatch.setenv("LITSTACK_WORKSPACE", built.uri)
    _, output, _ = litstack("status")
    assert "24 articles" in output
    assert "Next: litstack review" in output


def test_the_command_line_starts_without_ray_or_torch():
    probe = "import sys, stack.cli; print(sorted({'ray', 'torch', 'faiss'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "[]"
