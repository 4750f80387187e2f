"""Scores figure spans: F1 over (sentence, panel) pairs in a paper, averaged over the papers.

The papers are those of Li, Burns and Peng's FigureSpanDetection. Some are in SciDT's training file, so:

    python -m benchmarks.tagger_figures unseen data/figure-spans/test data/scidt/scidt_train.txt > unseen.txt
    litstack train-tagger unseen.txt --preset shipped --folds 0 -w unseen
    python -m benchmarks.tagger_figures score data/figure-spans/test -w unseen
"""

import csv
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import click
import numpy as np
from scipy import stats

from stack.discourse.experiments import with_figures
from stack.discourse.labelled import read_labelled
from stack.discourse.mentions import mentions
from stack.discourse.results import Tagged
from stack.discourse.words import from_clauses

Row = dict[str, str]


def read_paper(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if row["Clause Text"].strip()]


def results_of(rows: list[Row]) -> list[list[Row]]:
    """The paragraphs that `litstack tag` would choose: the Results, without titles and captions."""
    chosen = [
        row
        for row in rows
        if "result" in row["Headings"].lower()
        and row["Paragraph"].startswith("p")
        and row["FloatingBox?"].lower() != "true"
    ]
    return [list(paragraph) for _, paragraph in groupby(chosen, key=lambda row: row["Paragraph"])]


def f1(rows: list[Row], tagged_rows: list[Row], figures: Sequence[Sequence[str]]) -> float:
    """Against every span in the paper. The data leaves out tables, and writes Figure S1A as f1a or 1a."""
    true = {
        (row["SentenceId"], name.lstrip("f")) for row in rows for name in row["fig_spans"].split("|") if name
    }
    found = {
        (row["SentenceId"], name.removeprefix("Figure ").lstrip("S").lower())
        for row, names in zip(tagged_rows, figures, strict=True)
        for name in names
        if name.startswith("Figure ")
    }
    return 2 * len(true & found) / (len(true) + len(found))


def with_labels(tagged: Tagged, labels: Sequence[str]) -> list[tuple[str, ...]]:
    clauses = [replace(clause, label=label) for clause, label in zip(tagged.clauses, labels, strict=True)]
    paragraphs = (list(paragraph) for _, paragraph in groupby(clauses, key=lambda clause: clause.paragraph))
    return [clause.figures for paragraph in paragraphs for clause in with_figures(tagged.text, paragraph)]


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("papers", type=Path)
@click.argument("labelled")
def unseen(papers: Path, labelled: str) -> None:
    """Prints the labelled paragraphs that share no run of twelve words with one of the papers."""

    def runs(clauses: Sequence[str]) -> set[tuple[str, ...]]:
        words = [word for word in from_clauses(clauses).words if word.isalnum()]
        return {tuple(words[n : n + 12]) for n in range(len(words) - 11)}

    texts = [[row["Clause Text"] for row in read_paper(path)] for path in papers.glob("*.tsv")]
    seen = set().union(*map(runs, texts))
    short = {tuple(from_clauses([clause]).words) for text in texts for clause in text}
    for paragraph in read_labelled(labelled):
        if not runs(paragraph.clauses) & seen and any(
            tuple(from_clauses([c]).words) not in short for c in paragraph.clauses
        ):
            click.echo(
                "".join(
                    f"{c}\t{label}\n" for c, label in zip(paragraph.clauses, paragraph.labels, strict=True)
                )
            )


@main.command()
@click.argument("papers", type=Path)
@click.option("-w", "--workspace")
def score(papers: Path, workspace: str | None) -> None:
    from stack.discourse.tagger import Tagger

    tagger, scores = Tagger(workspace), []
    for path in sorted(papers.glob("*.tsv")):
        paragraphs = results_of(paper := read_paper(path))
        rows = [row for paragraph in paragraphs for row in paragraph]
        tagged = tagger.tag_clauses([[row["Clause Text"] for row in paragraph] for paragraph in paragraphs])
        ways = (
            [clause.figures for clause in tagged.clauses],
            with_labels(tagged, [row["Discourse Type"] for row in rows]),
            [[mention.name for mention in mentions(clause.text)] for clause in tagged.clauses],
        )
        scores.append([f1(paper, rows, figures) for figures in ways])
        click.echo(f"{path.name:<26}" + "  ".join(f"{value:.3f}" for value in scores[-1]))
    for name, values in zip(("own tags", "given tags", "mentions alone"), np.transpose(scores), strict=True):
        low, high = stats.t.interval(0.95, len(values) - 1, values.mean(), stats.sem(values))
        click.echo(f"{name:<16}{values.mean():.3f} [{low:.3f}, {high:.3f}]")


if __name__ == "__main__":
    main()
