"""What a review says to its reader, once, as lines of styled text. Each document format only sets them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from stack.review.exports.citations import Citations, Reference, one_line
from stack.review.results import Quotation, Review, Section, Statement

MOST_TITLES = 3  # beside a quotation; the reference list has them all
MOST_AUTHORS = 6
GENERATED = (
    "Unverified model output. Each text below was decoded from the mean of the listed blocks' vectors. "
    "Nobody wrote it, and it may be false: don't cite it."
)
CITED = (
    "Every statement is a quotation. Most are second-hand: one article's words about the works that it "
    "cites, so check those before you cite them. […] marks a trimmed opening."
)


@dataclass(frozen=True)
class Span:
    text: str
    italic: bool = False
    link: str | None = None
    cites: tuple[Reference, ...] = ()  # `text` is their mark


@dataclass(frozen=True)
class Line:
    kind: Literal["title", "heading", "label", "note", "text", "quotation", "item", "reference"]
    spans: tuple[Span, ...]
    level: int = 1  # of a heading, or of a quotation in its list
    source: tuple[Span, ...] = ()  # the small print below a quotation
    passages: tuple[tuple[str, Quotation], ...] = ()  # (caption, quotation), for formats that can fold them
    reference: Reference | None = None

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


def lay_out(review: Review, citations: Citations) -> list[Line]:
    library = review.library
    years = "–".join(str(year) for year in dict.fromkeys((library.first_year, library.last_year)) if year)
    about = f"From a library of {count(library.articles, 'article')}{f' ({years})' if years else ''}."
    lines = [
        _plain("title", one_line(review.title) or "Literature review"),
        _plain("note", f"{GENERATED} {about}" if review.mode == "generated" else f"{about} {CITED}"),
        *(_plain("note", note) for note in review.notes),
    ]
    for section in review.sections:
        if section.heading != review.title:
            lines.append(_plain("heading", section.heading, min(max(section.level, 1), 5)))
        lines += _section(section, citations)
    if citations.listed:
        lines.append(_plain("heading", "References"))
        lines += [Line("reference", _entry(r), reference=r) for r in citations.listed]
    return [line for line in lines if line.text]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quoted(quotation: Quotation) -> str:
    return f"“{'[…] ' if quotation.trimmed else ''}{one_line(quotation.text)}”"


def by_point(section: Section) -> Iterator[tuple[str, str, list[Statement]]]:
    """(point, note, statements), starting with those that answer the heading itself."""
    places: dict[int | None, list[Statement]] = {place: [] for place in (None, *range(len(section.points)))}
    for statement in section.statements:
        places.get(statement.point, places[None]).append(statement)
    yield "", section.note, places[None]
    for place, point in enumerate(section.points):
        yield point.text, point.note, places[place]


def _section(section: Section, citations: Citations) -> Iterator[Line]:
    for point, note, statements in by_point(section):
        yield from (_plain("label", point), _plain("note", note))
        for statement in statements:
            yield from _statement(statement, citations)
    if section.open_questions:
        yield _plain("label", "Open questions (hypotheses and problems, not findings)")
    for statement in section.open_questions:
        yield from _statement(statement, citations)
    if section.further:
        yield _plain("label", "Further reading (also much cited for this)")
    for work in map(citations.__getitem__, section.further):
        title = Span(work.title.rstrip(". ") or f"{work.names} {work.date}", italic=True)
        yield Line("item", (title, Span(" "), Span(citations.mark([work]), cites=(work,))))
    if section.recent:
        yield _plain("label", "Recent articles in the library (first-hand)")
    for quotation in section.recent:
        yield _quotation(quotation, citations)


def _statement(statement: Statement, citations: Citations) -> Iterator[Line]:
    if statement.quoted_from is None:
        yield _plain("text", f"Unverified model output: {statement.text}")
        yield _plain(
            "note", f"Decoded from the mean of the {count(len(statement.averaged), 'block')} around:"
        )
        yield from (_quotation(block, citations) for block in statement.averaged)
        return
    support = " Found in this article only."
    if statement.support > 1:
        groups, works = count(statement.author_groups, "author group"), count(statement.cited_works, "work")
        support = f" Said in {statement.support:,} articles by {groups}, citing {works}."
    yield _quotation(statement, citations, support=support, alternatives=statement.alternatives)
    for quotation in statement.contrary:
        yield _quotation(quotation, citations, contrary=True)


def _quotation(
    quotation: Quotation,
    citations: Citations,
    support: str = "",
    alternatives: tuple[Quotation, ...] = (),
    contrary: bool = False,
) -> Line:
    works = tuple(citations[id] for id in quotation.works)
    spans = [Span("Contrary evidence:", italic=True), Span(" ")] if contrary else []
    spans.append(Span(quoted(quotation)))
    if works:
        spans += [Span(" "), Span(citations.mark(works), cites=works)]
    if quotation.abbreviations:
        spans.append(Span(one_line("; ".join(map(": ".join, quotation.abbreviations))).join((" (", ")"))))
    source = [*_source(quotation, works, citations), Span(support)]
    passages = [("The passage", quotation)]
    for other in alternatives:
        if other.quoted_from:
            article = citations[other.quoted_from]
            passages.append((f"Also in {article.names} {article.date}", other))
    return Line("quotation", tuple(spans), 2 if contrary else 1, tuple(source), tuple(passages))


def _source(quotation: Quotation, works: tuple[Reference, ...], citations: Citations) -> Iterator[Span]:
    if not quotation.quoted_from:
        return
    article = citations[quotation.quoted_from]
    yield Span("Quoted from " if works else "From the abstract of ")
    yield Span(f"{article.names} {article.date}", link=article.passage_link(quotation.text))
    if citations.style == "numbered":
        yield from (Span(" "), Span(citations.mark([article]), cites=(article,)))
    titles = [work.title.rstrip(". ") or f"{work.names} {work.date}" for work in works or [article]]
    for place, title in enumerate(titles[:MOST_TITLES]):
        yield from (Span("; " if place else ", citing " if works else ", "), Span(title, italic=True))
    yield Span(f"; and {len(titles) - MOST_TITLES} more." if len(titles) > MOST_TITLES else ".")
    if any(reference.retracted for reference in (article, *works)):
        yield Span(" Warning: it rests on a retracted paper.")


def _entry(reference: Reference) -> tuple[Span, ...]:
    names = ", ".join(map(_with_initials, reference.authors[:MOST_AUTHORS]))
    names += ", et al." if len(reference.authors) > MOST_AUTHORS else ""
    title = reference.title or ("" if names or reference.venue else reference.id)
    title += "." if title and title[-1] not in ".?!" else ""
    parts = (names, f"({reference.date}).", title) if names else (title, f"({reference.date}).")
    spans = [Span(" ".join(filter(None, parts)))]
    place = ":".join(filter(None, (reference.volume, reference.pages)))
    if venue := reference.venue.rstrip(". "):
        spans += [Span(" "), Span(venue, italic=True), Span(f" {place}." if place else ".")]
    if reference.retracted:
        spans.append(Span(" RETRACTED."))
    for label, link in reference.links.items():
        spans += [Span(" "), Span(label, link=link)]
    return tuple(spans)


def _with_initials(author: str) -> str:
    family, _, given = author.partition(",")
    words = given.replace(".", " ").replace("-", " ").split()
    return f"{family} {''.join(w if w.isupper() and len(w) < 4 else w[0] for w in words)}".strip()


def _plain(kind: Literal["title", "heading", "label", "note", "text"], text: str, level: int = 1) -> Line:
    return Line(kind, (Span(one_line(text)),), level)
