import json
import shutil
import tarfile

import pyarrow.parquet as pq
import pytest

from stack.discourse.config import TaggerConfig
from stack.discourse.runs import carry_out, plan
from stack.discourse.tagger import Tagger
from stack.workspace import Workspace


def test_tag_reads_text_and_articles_and_skips_a_broken_one(litstack, article, tmp_path):
    text = "Roots were cut.\r\n\r\nThey bled (Fig. 1), as others found [3].\r\n"
    (tmp_path / "a.txt").write_bytes(text.encode("utf-8-sig"))
    (tmp_path / "b.xml").write_bytes(article)
    (tmp_path / "c.xml").write_bytes(article[:200])
    code, out, err = litstack("tag", *sorted(tmp_path.iterdir()), "--format", "jsonl")
    rows = [json.loads(line) for line in out.splitlines()]
    plain = [row for row in rows if row["article"].endswith("a.txt")]
    assert (code, rows[-1]["article"]) == (0, "pmid:77")
    assert "skipped" in err and "c.xml" in err
    assert all(text[row["start"] : row["end"]] == row["text"] for row in plain)
    assert (plain[-1]["paragraph"], plain[-1]["figures"], plain[-1]["cites"]) == (1, ["Figure 1"], ["mark:3"])


def test_tag_writes_the_originals_output_for_its_input(litstack, tmp_path):
    lines = "to test it\tgoal\nwe cut the roots .\n\nthe mutants grew less ( fig. 2 ) .\tresult\n"
    (tmp_path / "in.txt").write_text(lines)
    assert litstack("tag", tmp_path / "in.txt", "--clauses", "-o", tmp_path / "in.out")[0] == 0
    assert (tmp_path / "in.out").read_text() == "goal\nmethod\n\nresult\n\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("tag empty.txt", "no text to tag"),
        ("tag stories.txt -o stories.txt", "also an input"),
        ("tag stories.txt --section results", "no sections"),
        ("train-tagger stories.txt -w w --folds 1", "0 or at least 2"),
        ("train-tagger stories.txt -w w --preset adapt --layers 4", "has its own encoder"),
        ("train-tagger stories.txt -w w --folds 30", "too few"),
        ("train-tagger stories.txt -w w --vectors nowhere.bin", "no file or folder nowhere.bin"),
    ],
)
def test_a_mistake_gets_one_line(litstack, stories_file, tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    shutil.copy(stories_file, tmp_path)
    (tmp_path / "empty.txt").write_text(" \n")
    code, out, err = litstack(*command.split())
    assert code and not out and message in err and err.count("\n") == 1


def test_train_tagger_finishes_an_interrupted_training_and_prints_the_table(
    cluster, litstack, stories, stories_file, tiny_encoder, tmp_path
):
    config = TaggerConfig(folds=2, encoder=tiny_encoder, max_epochs=6)
    runs = plan(config, stories, stories)
    for run in runs[2:]:
        carry_out(run, config, stories, stories, Workspace(tmp_path), print)
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("result.json")}
    (tmp_path / runs[1].folder).mkdir()
    (tmp_path / runs[1].result).write_text('{"labels": [')

    options = ("--folds", 2, "--encoder", tiny_encoder, "--max-epochs", 6, "--test", stories_file)
    code, table, err = litstack("train-tagger", stories_file, "-w", tmp_path, *options)
    assert code == 0 and "7 of 9 runs are finished already" in err and "also trained on" in err
    assert all(path.stat().st_mtime_ns == time for path, time in finished.items())
    rows = [line.split() for line in table.splitlines()[2:6]]
    assert [row[:2] for row in rows] == [
        ["CRF", "-"],
        ["SciDT", "None"],
        ["SciDT", "Simple"],
        ["SciDT", "Recurrent"],
    ]
    assert all(float(row[5]) > 0.6 for row in rows)
    report = tmp_path / Workspace(tmp_path).require("tagger")["report"]
    counts = [line.split("\t") for line in (report / "confusion.tsv").read_text().splitlines()]
    assert sum(
        int(n) for row in counts if row[0] == "crf" for n in row[2:]
    ) == stories_file.read_text().count("\t")
    assert (report / "positions.png").read_bytes().startswith(b"\x89PNG")

    # The paper's model labels the clauses that the shipped one finds.
    tagged = Tagger(tmp_path).tag("To explore rice, we treated myelin with insecticide.")
    assert [(c.text[:2], c.label) for c in tagged.clauses] == [("To", "goal"), ("we", "method")]


def test_tag_corpus_accounts_for_every_file_and_resumes(cluster, litstack, article, tagger, tmp_path):
    (source := tmp_path / "in").mkdir()
    (source / "a.xml").write_bytes(article)
    (source / "broken.xml").write_bytes(article[:200])
    with tarfile.open(source / "b.tar.gz", "w:gz") as archive:
        (tmp_path / "b.xml").write_bytes(article.replace(b">77<", b">78<"))
        archive.add(tmp_path / "b.xml", "b.xml")
    code, _, err = litstack("tag-corpus", source, "--to", out := tmp_path / "out")
    assert code == 0 and "tagged 2 articles" in err and "4 experiments, 1 files set aside" in err
    clauses = pq.read_table(out / "clauses").to_pylist()
    expected = [(clause.text, clause.label) for clause in tagger.tag_jats(article).clauses]
    assert [(row["text"], row["label"]) for row in clauses if row["article"] == "pmid:78"] == expected
    assert pq.read_table(out / "set_aside")["source"].to_pylist() == [str(source / "broken.xml")]

    (part,) = (out / "clauses").iterdir()
    written = part.stat().st_mtime_ns
    assert "tagged 2 articles" in litstack("tag-corpus", source, "--to", out)[2]
    assert part.stat().st_mtime_ns == written
    assert "other files or settings" in litstack("tag-corpus", source, "--to", out, "--section", "all")[2]
