"""The shipped tagger, on made-up prose."""

import csv
import io
import json
from dataclasses import asdict, replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html

from stack.discourse.config import SHIPPED, adapt
from stack.discourse.exports import FORMATS, export, render
from stack.discourse.inputs import jats_input, text_input
from stack.discourse.labelled import Labelled, read_labelled
from stack.discourse.models import load_network, predict, train_network
from stack.errors import InputError

PROSE = (
    "To test whether QRS1 binds TUV2, we performed pull-down assays with purified proteins. "
    "TUV2 was recovered with QRS1 but not with the control (Fig. 1A), "
    "suggesting that the two proteins form a complex."
)
PIECES = [
    "We found",
    "that it rose",
    " ",
    ". ",
    ", ",
    "\n",
    "\r\n\r\n",
    "(",
    ")",
    "[1]",
    "Fig. 2",
    "β",
    "\u200b",
    "\x00",
    "😀",
    "\ud83d",
]


def test_prose_is_parted_and_labelled(tagger):
    tagged = tagger.tag(PROSE)
    (experiment,) = tagged.experiments
    assert experiment.figures == ("Figure 1A",)
    assert experiment.goal.startswith("To test whether QRS1 binds TUV2,")
    assert experiment.method == "we performed pull-down assays with purified proteins."
    assert experiment.result.startswith("TUV2 was recovered")
    assert experiment.implication == "suggesting that the two proteins form a complex."


def test_lone_sentences_are_labelled(tagger):
    sentences = {
        "Abscisic acid is a plant hormone that regulates the closure of stomata.": "fact",
        "How this receptor is activated remains unknown.": "problem",
        "Total RNA was extracted from leaves with a commercial kit.": "method",
        "It has been proposed that the protein might act as a sensor.": "hypothesis",
        " ": "none",
    }
    assert [label for label, _ in tagger.label_sentences(list(sentences))] == list(sentences.values())


def test_the_shipped_weights_are_under_five_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 5_000_000


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=25).map("".join).filter(str.strip))
def test_clauses_hold_all_the_text_at_exact_offsets(tagger, text):
    clauses = tagger.tag(text).clauses
    assert all(text[clause.start : clause.end] == clause.text for clause in clauses)
    assert "".join(clause.text[w.start : w.end] for clause in clauses for w in clause.words) == "".join(
        text.split()
    )
    assert all(
        sum(word.attention for word in clause.words) == pytest.approx(1, abs=0.01) for clause in clauses
    )


def test_a_long_paragraph_is_tagged_to_its_end(tagger):
    clauses = tagger.tag(" ".join([PROSE] * 20)).clauses
    assert [clause.label for clause in clauses if clause.text.startswith("we performed")] == ["method"] * 20


def test_a_batch_gives_what_its_inputs_give_alone(tagger, article):
    inputs = [text_input(PROSE), jats_input(article), text_input("It rose.\n\nIt fell.")]
    for together, one in zip(tagger.tag_many(inputs), inputs, strict=True):
        assert export(together, "labels") == export(tagger.tag_many([one])[0], "labels")


def test_given_clauses_are_kept_and_an_empty_one_is_refused(tagger):
    paragraphs = [["to test it", "we cut the roots . they bled ."], ["(", "x"]]
    clauses = tagger.tag_clauses(paragraphs).clauses
    assert [(c.paragraph, c.text) for c in clauses] == [(n, c) for n, p in enumerate(paragraphs) for c in p]
    with pytest.raises(InputError, match="paragraph 2"):
        tagger.tag_clauses([["a"], ["b", " "]])


@pytest.mark.parametrize(
    ("text", "count"),
    [("a b\nc d.\r\n \r\ne.", 2), ("a b\rc.\r\re.", 2), (f"Title\n{PROSE} {PROSE}\n{PROSE}", 3)],
)
def test_wrapped_lines_are_one_paragraph_and_long_ones_are_not(text, count):
    assert len(text_input(text).blocks) == count


def test_an_article_gives_its_results_with_citations_and_captions(tagger, article):
    tagged = tagger.tag_jats(article)
    assert {clause.section for clause in tagged.clauses} == {"Results / QRS1 binds TUV2"}
    assert all(tagged.text[clause.start : clause.end] == clause.text for clause in tagged.clauses)
    assert [(c.text[-8:], c.cites) for c in tagged.clauses if c.cites] == [("growth1.", ("pmid:5",))]
    assert [(one.figures, one.caption) for one in tagged.experiments] == [
        (("Figure 1A",), "QRS1 and TUV2."),
        (("Figure 1B", "Figure 1C"), "QRS1 and TUV2."),
    ]
    rows = list(
        csv.DictReader(io.StringIO(export(tagged, "experiments").decode("utf-8-sig")), delimiter="\t")
    )
    assert (rows[1]["article"], rows[1]["method"]) == (
        "pmid:77",
        "We next measured root length in both mutants.",
    )
    json.dumps(asdict(tagged))


def test_sections_are_chosen_by_title_and_the_body_stands_in_for_missing_results(article):
    assert jats_input(article, "METHOD").text.startswith("Seedlings")
    assert len(jats_input(article, "all").blocks) == 2
    assert len(jats_input(article.replace(b"<title>Results", b"<title>Findings")).blocks) == 2
    with pytest.raises(InputError, match=r"no section 'Discussion'\. Choose from: Methods, Results, all"):
        jats_input(article, "Discussion")


def test_a_table_trains_again_and_text_stays_text(tagger, tmp_path):
    clauses = ['=HYPERLINK("x")', '-80 °C; "cold", <script>alert(1)</script>', "'tis \x1b[2J so"]
    tagged = tagger.tag_clauses([clauses[:2], clauses[2:]])
    (tmp_path / "t.tsv").write_bytes(table := export(tagged, "tsv"))
    assert not any(
        cell[:1] in tuple("=+-@")
        for row in csv.reader(io.StringIO(table.decode()), delimiter="\t")
        for cell in row
    )
    paragraphs = read_labelled(tmp_path / "t.tsv")
    assert [p.clauses for p in paragraphs] == [tuple(clauses[:2]), tuple(clauses[2:])]
    assert [label for p in paragraphs for label in p.labels] == [clause.label for clause in tagged.clauses]
    page = html.fromstring(export(tagged, "html").decode().replace("\x1b", ""))
    assert not page.xpath("//script") and clauses[1] in page.text_content()
    assert "--a:1.00" in page.xpath("//span/@style")
    assert b"\x1b" not in export(tagged, "text")
    assert "\x1b[3" in "".join(render([tagger.tag(PROSE)], "text", colour=True))
    with pytest.raises(InputError, match=", ".join(FORMATS)):
        export(tagged, "pdf")


def test_the_shipped_tagger_learns_a_curators_corrections():
    corrected = [
        Labelled((f"The {name} were counted twice .",), ("problem",)) for name in ("roots", "seeds", "cells")
    ]
    assert predict(load_network(SHIPPED), corrected) != [["problem"]] * 3
    network = train_network("transformer", corrected, replace(adapt(), epochs=40), torch.device("cpu"), print)
    assert predict(network, corrected) == [["problem"]] * 3
