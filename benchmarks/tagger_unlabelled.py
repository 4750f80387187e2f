"""Writes the unlabelled paragraphs that the shipped tagger's teachers label, one a line.

    python benchmarks/tagger_unlabelled.py data/pmc/mixed.tar.xz data/pmc/crops.tar.xz > unlabelled.txt

Each source gives an equal share if it can. Paragraphs that reason about experiments are preferred to those
that list figures or steps, which are easy to label.
"""

import random
import re
from collections.abc import Iterator

import click

from stack.corpus.jats import read_documents
from stack.corpus.sources import iter_xml
from stack.errors import InputError

CUES = re.compile(
    r"\b([Ww]e|suggest\w*|indicat\w*|whether|may|might|mutants?|cells|proteins?|unknown|unclear)\b"
)


def paragraphs(source: str) -> Iterator[str]:
    for entry in iter_xml([source]):
        try:
            documents = read_documents(entry.xml)
        except InputError:
            continue
        yield from (p.text for document in documents for p in document.paragraphs if 80 < len(p.text) < 2500)


@click.command(help=__doc__)
@click.argument("sources", nargs=-1, required=True)
@click.option("--count", default=14_000, show_default=True)
def main(sources: tuple[str, ...], count: int) -> None:
    draw, chosen = random.Random(0), list[str]()
    for n, source in enumerate(sources):
        texts = sorted(set(paragraphs(source)))
        texts.sort(key=lambda text: draw.random() / (1 + min(4, len(CUES.findall(text))) ** 2))
        chosen += texts[: (count - len(chosen)) // (len(sources) - n)]
    click.echo("\n".join(chosen))


if __name__ == "__main__":
    main()
