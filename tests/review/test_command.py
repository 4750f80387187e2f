"""`litstack review` on a real index, with tiny models."""

import io
import json

import docx
import pytest

from stack.workspace import Workspace

NETS = "bed nets reduce malaria transmission"


def review(litstack, built, *arguments):
    code, output, errors = litstack("review", *arguments, "-w", built.uri, "--format", "json")
    assert code == 0, errors
    return json.loads(output)


def test_a_sketch_from_windows_gets_evidence_for_each_point(built, litstack, tmp_path):
    sketch = tmp_path / "sketch.md"
    sketch.write_bytes(
        f"\ufeff## Health\r\n- {NETS}\r\n- volcanoes\r\n## Neurons\r\n- myelin sheaths\r\n".encode()
    )
    health, brain = review(litstack, built, "--sketch", sketch)["sections"]
    assert [(s["point"], s["works"], s["support"]) for s in health["statements"]] == [(0, ["pmid:201"], 8)]
    assert health["points"][1]["note"] == "No evidence in this library."
    assert brain["statements"][0]["works"] == ["pmid:303"]


def test_filters_and_included_works_reach_the_review(built, litstack):
    written = review(
        litstack, built, NETS, "--exclude", "pmid:201", "--include", "pmid:301", "--from-year", 2015
    )
    assert [work["id"] for work in written["references"]] == ["pmid:301"]
    assert min(article["year"] for article in written["articles"]) >= 2015


def test_generated_text_lists_the_blocks_that_were_averaged(built, litstack):
    written = review(litstack, built, "malaria parasites", "--mode", "generated", "--k", 3)
    (statement,) = written["sections"][0]["statements"]
    assert (written["mode"], statement["quoted_from"], statement["works"]) == ("generated", None, [])
    assert ["malaria" in block["passage"] for block in statement["averaged"]] == [True] * 3


def test_the_format_follows_the_files_suffix(built, litstack, tmp_path):
    litstack("review", NETS, "-w", built.uri, "-o", tmp_path / "review.docx")
    document = docx.Document(io.BytesIO((tmp_path / "review.docx").read_bytes()))
    assert any(paragraph.text.startswith("“Insecticide treated") for paragraph in document.paragraphs)


def test_a_batch_answers_every_line_in_order(built, litstack, tmp_path):
    (tmp_path / "q.jsonl").write_text("\n".join(json.dumps({"query": q}) for q in (NETS, " ", "volcanoes")))
    _, output, _ = litstack("review", "--batch", tmp_path / "q.jsonl", "-w", built.uri)
    nets, empty, foreign = map(json.loads, output.splitlines())
    assert nets["works"][0] == "pmid:201" and nets["text"].startswith("Insecticide treated")
    assert "is empty" in empty["error"]
    assert (foreign["works"], foreign["text"]) == ([], "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([" "], "the sketch is empty. Give a topic"),
        (["rice " * 5000], "Review it in parts"),
        (["rice"], "has no articles yet. Run: litstack build"),
        (["rice", "-o", "nowhere/review.md"], "there is no folder nowhere"),
        (["rice", "-o", "review.pdf"], "can't write .pdf files"),
        (["rice", "--sketch", "a.md"], "Give one of"),
    ],
    ids=["empty", "oversized", "no index", "no folder", "pdf", "two inputs"],
)
def test_a_mistake_gets_one_line_with_the_cure(arguments, message, litstack, tmp_path):
    with Workspace(tmp_path).writing("corpus"):
        pass
    code, output, errors = litstack("review", *arguments, "-w", tmp_path)
    assert code != 0 and not output
    assert message in errors and errors.count("\n") == 1
