"""A citation block is a citing sentence with up to two sentences of its paragraph on each side."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from stack.corpus.jats import Document
from stack.corpus.marks import strip_marks
from stack.corpus.sentences import sentence_spans

CONTEXT = 2


class Block(NamedTuple):
    section: str
    paragraph: int
    position: int
    text: str
    start: int
    end: int
    references: tuple[str, ...]  # keys of `Document.references`
    narrative: bool


def read_blocks(document: Document) -> Iterator[Block]:
    for paragraph in document.paragraphs:
        if not paragraph.citations:
            continue
        text, anchors = strip_marks(paragraph, document.references)
        spans = sentence_spans(text)
        if not spans:
            continue
        starts = [start for start, _ in spans]
        cited: dict[int, tuple[str, ...]] = {}
        narrative = set()
        for offset, references, names in anchors:
            if references:
                position = bisect_left(starts, offset, 1) - 1
                cited[position] = cited[position] + references if position in cited else references
                if names:
                    narrative.add(position)
        sentences = [text[start:end] for start, end in spans]
        if ".." in text:
            sentences = [s[:-1] if s.endswith("..") and not s.endswith("...") else s for s in sentences]
        section = " > ".join(paragraph.sections)
        for position, references in cited.items():
            first = max(0, position - CONTEXT)
            start = sum(map(len, sentences[first:position])) + position - first
            yield Block(
                section,
                paragraph.number,
                position,
                " ".join(sentences[first : position + CONTEXT + 1]),
                start,
                start + len(sentences[position]),
                references if len(references) == 1 else tuple(dict.fromkeys(references)),
                position in narrative,
            )
