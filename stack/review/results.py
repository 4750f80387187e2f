"""What a review is made of. These are plain dataclasses, which pydantic can rebuild from their JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from stack.corpus.tables import Article, Work


@dataclass(frozen=True, kw_only=True)
class Quotation:
    """One sentence of one article. `text` occurs in `passage`, letter for letter."""

    text: str
    works: tuple[str, ...] = ()  # what the article cites for it, as ids into Review.references
    quoted_from: str | None = None  # an id into Review.articles; None for generated text
    trimmed: str = ""  # the words cut from the sentence's start, such as "However,"
    passage: str = ""  # the block or abstract around it
    section: str = ""  # where in the article it stands
    abbreviations: tuple[tuple[str, str], ...] = ()  # (short, long), as the article itself defines them


@dataclass(frozen=True, kw_only=True)
class Statement(Quotation):
    """The quotation that stands for a group of passages which say the same."""

    point: int | None = None  # its place in Section.points
    support: int = 0  # retrieved articles that say it
    author_groups: int = 0  # the same, counting once all those linked by a shared author
    cited_works: int = 0  # distinct works that they cite for it
    alternatives: tuple[Quotation, ...] = ()
    contrary: tuple[Quotation, ...] = ()
    averaged: tuple[Quotation, ...] = ()  # in generated mode, the blocks whose mean was decoded


@dataclass(frozen=True)
class Point:
    """A bullet or rough sentence of the sketch."""

    text: str
    note: str = ""  # why it has no statement


@dataclass(frozen=True, kw_only=True)
class Section:
    heading: str  # empty for points that come before any heading
    level: int = 1
    note: str = ""  # why it has no statement, where the heading itself was the point
    points: tuple[Point, ...] = ()
    statements: tuple[Statement, ...] = ()
    open_questions: tuple[Statement, ...] = ()
    further: tuple[str, ...] = ()  # works much cited for its points, though by no statement of the review
    recent: tuple[Quotation, ...] = ()  # the library's own articles, each quoted from its abstract


@dataclass(frozen=True)
class Library:
    articles: int
    first_year: int | None = None
    last_year: int | None = None


@dataclass(frozen=True, kw_only=True)
class Review:
    title: str = ""
    mode: Literal["cited", "generated"] = "cited"
    library: Library
    notes: tuple[str, ...] = ()  # such as a requested work that found no place
    sections: tuple[Section, ...]
    references: tuple[Work, ...] = ()  # every work that a quotation cites, the most central first
    articles: tuple[Article, ...] = ()  # every article that is quoted


def quotations(sections: tuple[Section, ...]) -> Iterator[Quotation]:
    """Every quotation: first those that are printed, in their order, and then the alternatives."""
    for section in sections:
        for statement in (*section.statements, *section.open_questions):
            yield from (statement, *statement.contrary, *statement.averaged)
        yield from section.recent
    for section in sections:
        for statement in (*section.statements, *section.open_questions):
            yield from statement.alternatives
