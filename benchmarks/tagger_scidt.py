"""Scores a tagger on SciDT's test file: with the given clauses, and from unsplit text.

python -m benchmarks.tagger_scidt data/scidt/scidt_test.txt
"""

import time
from collections.abc import Sequence
from itertools import groupby

import click
import numpy as np

from stack.discourse.examples import with_commas
from stack.discourse.inputs import text_input
from stack.discourse.labelled import Labelled, read_labelled
from stack.discourse.results import Clause
from stack.discourse.scores import confusions, estimates
from stack.discourse.tagger import Tagger


def by_word(clauses: Sequence[str], labels: Sequence[str]) -> list[str]:
    return [label for clause, label in zip(clauses, labels, strict=True) for _ in clause.split()]


def given(tagger: Tagger, paragraphs: Sequence[Labelled]) -> list[list[Clause]]:
    clauses = tagger.tag_clauses([paragraph.clauses for paragraph in paragraphs]).clauses
    return [list(group) for _, group in groupby(clauses, key=lambda clause: clause.paragraph)]


@click.command(help=__doc__)
@click.argument("file")
@click.option("-w", "--workspace")
def main(file: str, workspace: str | None) -> None:
    tagger, paragraphs = Tagger(workspace), read_labelled(file)
    parted = given(tagger, paragraphs)
    for name, tags in (
        ("given clauses", parted),
        ("commas put back", given(tagger, [*map(with_commas, paragraphs)])),
    ):
        accuracy, f1 = estimates(confusions(paragraphs, [[clause.label for clause in p] for p in tags]))
        click.echo(f"{name:<24}accuracy {accuracy}, F1 {f1}")

    started = time.process_time()
    unsplit = [
        tagged.clauses for tagged in tagger.tag_many([text_input(" ".join(p.clauses)) for p in paragraphs])
    ]
    seconds = time.process_time() - started
    words = [Labelled((), tuple(by_word(p.clauses, p.labels))) for p in paragraphs]
    right = []
    for name, found in (("words, given clauses", parted), ("words, unsplit text", unsplit)):
        counts = confusions(words, [by_word([c.text for c in p], [c.label for c in p]) for p in found])
        click.echo(f"{name:<24}accuracy {estimates(counts)[0]}")
        right.append(counts.trace(axis1=1, axis2=2))
    sizes = np.array([len(paragraph.labels) for paragraph in words])
    draws = np.random.default_rng(0).integers(len(sizes), size=(1000, len(sizes)))
    lost = right[0] - right[1]
    low, high = np.percentile(lost[draws].sum(1) / sizes[draws].sum(1), [2.5, 97.5])
    click.echo(f"{'lost to splitting':<24}{lost.sum() / sizes.sum():.3f} [{low:.3f}, {high:.3f}]")

    true, ours = (
        {(n, end) for n, p in enumerate(side) for end in np.cumsum([len(c.text.split()) for c in p[:-1]])}
        for side in (parted, unsplit)
    )
    click.echo(f"{'clause boundaries':<24}F1 {2 * len(true & ours) / (len(true) + len(ours)):.3f}")

    # Each sentence alone, against the label that most of its words have in the paragraph.
    sentences = []
    for paragraph in paragraphs:
        ends = [n + 1 for n, clause in enumerate(paragraph.clauses) if clause.endswith(".")]
        for start, end in zip([0, *ends], ends, strict=False):
            labels = by_word(paragraph.clauses[start:end], paragraph.labels[start:end])
            sentences.append(
                Labelled((" ".join(paragraph.clauses[start:end]),), (max(labels, key=labels.count),))
            )
    alone = tagger.label_sentences([sentence.clauses[0] for sentence in sentences])
    accuracy, _ = estimates(confusions(sentences, [[label] for label, _ in alone]))
    click.echo(f"{'lone sentences':<24}accuracy {accuracy}")
    click.echo(f"{'speed':<24}{sizes.sum() / seconds:,.0f} words a CPU second")


if __name__ == "__main__":
    main()
