"""Scores a tagger on 200 model-labelled clauses from the Results of crop-science articles.

    python -m benchmarks.tagger_crops data/pmc/crops-queries.tar.xz

tagger_crops.tsv places each clause in its article's Results, as `litstack tag` reads them. A language model
labelled them from the paper's Table 1 and SciDT's training file, without seeing any tagger's labels.
"""

import csv
from itertools import groupby
from pathlib import Path

import click

from stack.corpus.jats import read_documents
from stack.corpus.sources import iter_xml
from stack.discourse.inputs import article_input
from stack.discourse.labelled import Labelled
from stack.discourse.scores import confusions, estimates
from stack.discourse.tagger import Tagger


@click.command(help=__doc__)
@click.argument("source")
@click.option("-w", "--workspace")
def main(source: str, workspace: str | None) -> None:
    with Path(__file__).with_suffix(".tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    wanted = {row["file"] for row in rows}
    entries = {name: entry for entry in iter_xml([source]) if (name := Path(entry.name).name) in wanted}
    paragraphs = []
    for (name, number), group in groupby(rows, key=lambda row: (row["file"], int(row["paragraph"]))):
        article, clauses = article_input(read_documents(entries[name].xml)[0]), list(group)
        text = article.text[article.blocks[number].start :]
        texts = tuple(text[int(row["start"]) : int(row["end"])] for row in clauses)
        paragraphs.append(Labelled(texts, tuple(row["label"] for row in clauses)))
    tagged = Tagger(workspace).tag_clauses([paragraph.clauses for paragraph in paragraphs])
    found = [[c.label for c in group] for _, group in groupby(tagged.clauses, key=lambda c: c.paragraph)]
    counts = confusions(paragraphs, found)
    accuracy, f1 = estimates(counts)
    click.echo(f"{counts.sum()} clauses in {len(paragraphs)} paragraphs: accuracy {accuracy}, F1 {f1}")
    click.echo(f"always the commonest label: accuracy {counts.sum((0, 2)).max() / counts.sum():.3f}")


if __name__ == "__main__":
    main()
