"""Plain text, given clauses and JATS, each as one text with the places of its paragraphs. No PyTorch."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from stack.corpus.jats import Document, read_documents
from stack.corpus.prose import Caption, Citation, Paragraph
from stack.discourse.labelled import LABELS
from stack.discourse.mentions import citation_marks
from stack.discourse.words import Span
from stack.errors import InputError

MAX_CHARACTERS = 5_000_000
LONGEST_WRAPPED_LINE = 200
LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")


class NothingToTag(InputError):
    """The input has no text, or lacks the section that was asked for."""


@dataclass(frozen=True)
class Block:
    """A paragraph. Its citations and clauses are placed within it."""

    start: int
    end: int
    section: str | None
    citations: Sequence[Citation]
    clauses: Sequence[Span] | None = None  # if they are given


@dataclass(frozen=True)
class Input:
    text: str
    blocks: Sequence[Block]
    article: str | None = None
    title: str | None = None
    captions: Sequence[Caption] = ()


def text_input(text: str) -> Input:
    """A blank line ends a paragraph. So does any line end, among lines too long to have been wrapped."""
    spans = []
    for lines in _runs_of_lines(text):
        wrapped = all(end - start <= LONGEST_WRAPPED_LINE for start, end in lines)
        spans += [(lines[0][0], lines[-1][1])] if wrapped else lines
    return Input(text, [_block(text, start, end) for start, end in spans])


def lines_input(text: str) -> Input:
    """A clause a line, and a blank line between paragraphs. A label after a tab is not read."""
    blocks = []
    for lines in _runs_of_lines(text):
        block = _block(text, lines[0][0], lines[-1][1])
        clauses = [
            (start - block.start, _before_label(text, start, end) - block.start) for start, end in lines
        ]
        blocks.append(replace(block, clauses=clauses))
    return Input(text, blocks)


def clauses_input(paragraphs: Sequence[Sequence[str]]) -> Input:
    for number, clauses in enumerate(paragraphs, 1):
        if isinstance(clauses, str) or not clauses or not all(clause.strip() for clause in clauses):
            raise InputError(f"paragraph {number} must be a list of clauses, none of them empty")
    return lines_input("\n\n".join("\n".join(" ".join(c.split()) for c in clauses) for clauses in paragraphs))


def jats_input(xml: bytes, section: str | None = None) -> Input:
    documents = read_documents(xml)
    if len(documents) > 1:
        raise InputError(f"this XML holds {len(documents):,} articles. Give one at a time")
    return article_input(documents[0], section)


def article_input(document: Document, section: str | None = None) -> Input:
    blocks, start = [], 0
    paragraphs = _choose(document, section)
    for paragraph in paragraphs:
        citations = [
            citation._replace(references=tuple(document.references[key].id for key in citation.references))
            for citation in paragraph.citations
        ]
        blocks.append(
            Block(start, start + len(paragraph.text), " / ".join(paragraph.sections) or None, citations)
        )
        start += len(paragraph.text) + 2
    text = "\n\n".join(paragraph.text for paragraph in paragraphs)
    _require_size(text)
    return Input(text, blocks, document.article.id, document.article.title, document.captions)


def _choose(document: Document, section: str | None) -> list[Paragraph]:
    everything = document.paragraphs
    if not everything:
        raise NothingToTag(f"{document.article.id} has no body text. Get its full text")
    wanted = "result" if section is None else section.strip().casefold()
    if wanted == "all":
        return everything
    # A subsection counts only if no main section fits: Methods may hold "Analysis of the results".
    main = [p for p in everything if wanted in f"{p.section_type or ''} {''.join(p.sections[:1])}".casefold()]
    if section is None:
        return main or everything
    if chosen := main or [p for p in everything if any(wanted in title.casefold() for title in p.sections)]:
        return chosen
    titles = dict.fromkeys(p.sections[0] for p in everything if p.sections)
    raise NothingToTag(
        f"{document.article.id} has no section {section!r}. Choose from: {', '.join([*titles, 'all'])}"
    )


def _block(text: str, start: int, end: int) -> Block:
    marks = citation_marks(text[start:end])
    return Block(start, end, None, [Citation(at, to, (f"mark:{mark}",)) for at, to, mark in marks])


def _before_label(text: str, start: int, end: int) -> int:
    clause, tab, label = text[start:end].rpartition("\t")
    return start + len(clause.rstrip()) if tab and label.strip().lower() in LABELS else end


def _runs_of_lines(text: str) -> Iterator[list[Span]]:
    _require_size(text)
    if not text.strip():
        raise NothingToTag("there is no text to tag. Give a paragraph or more")
    lines: list[Span] = []
    for line in LINE.finditer(text):
        if content := line[1].strip():
            start = line.start() + line[1].index(content[0])
            lines.append((start, start + len(content)))
        elif lines:
            yield lines
            lines = []


def _require_size(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the text has {len(text):,} characters, over {MAX_CHARACTERS:,}. Tag it in parts")
