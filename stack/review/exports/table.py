"""The evidence table: a row for each statement, to write from."""

import csv
import io
from collections.abc import Iterator

from stack.review.exports.citations import Citations, Reference, one_line
from stack.review.exports.layout import by_point, quoted
from stack.review.results import Quotation, Review, Statement

COLUMNS = (
    *("section", "point", "kind", "quotation", "quoted_from", "quoted_year", "link", "works", "work_years"),
    *("articles", "author_groups", "cited_works", "alternatives", "contrary"),
)


def evidence_table(review: Review, citations: Citations) -> str:
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    (file := io.StringIO()).write("\ufeff")
    writer = csv.DictWriter(file, COLUMNS)
    writer.writeheader()
    for row in _rows(review, citations):
        writer.writerow({column: _as_text(value) for column, value in row.items()})
    return file.getvalue()


def _rows(review: Review, citations: Citations) -> Iterator[dict[str, object]]:
    for section in review.sections:
        where = {"section": one_line(section.heading)}
        for point, note, statements in by_point(section):
            here = where | {"point": one_line(point)}
            if note:
                yield {**here, "kind": "no evidence", "quotation": one_line(note)}
            for statement in statements:
                if statement.quoted_from:
                    yield here | _cells("finding", statement, citations)
                    continue
                yield {**here, "kind": "unverified model output", "quotation": one_line(statement.text)}
                yield from (here | _cells("averaged block", q, citations) for q in statement.averaged)
        yield from (where | _cells("open question", s, citations) for s in section.open_questions)
        for work in map(citations.__getitem__, section.further):
            yield {**where, "kind": "further reading", "works": _describe(work), "work_years": work.year}
        yield from (where | _cells("recent article", q, citations) for q in section.recent)


def _cells(kind: str, quotation: Quotation, citations: Citations) -> dict[str, object]:
    works = [citations[id] for id in quotation.works]
    cells: dict[str, object] = {
        "kind": kind,
        "quotation": quoted(quotation),
        "works": "\n".join(map(_describe, works)),
        "work_years": "; ".join(str(year) for year in sorted({work.year for work in works if work.year})),
    }
    if quotation.quoted_from:
        article = citations[quotation.quoted_from]
        link = article.passage_link(quotation.text)
        cells |= {"quoted_from": _describe(article), "quoted_year": article.year, "link": link}
    if isinstance(quotation, Statement):
        cells |= {
            "articles": quotation.support,
            "author_groups": quotation.author_groups,
            "cited_works": quotation.cited_works,
            "alternatives": "\n".join(_attributed(q, citations) for q in quotation.alternatives),
            "contrary": "\n".join(_attributed(q, citations) for q in quotation.contrary),
        }
    return cells


def _describe(reference: Reference) -> str:
    return f"{reference.names} {reference.date}. {reference.title} ({reference.id})"


def _attributed(quotation: Quotation, citations: Citations) -> str:
    def brief(id: str) -> str:
        return f"{citations[id].names} {citations[id].date}, {citations[id].id}"

    source = brief(quotation.quoted_from) if quotation.quoted_from else "unknown"
    return f"{quoted(quotation)} ({source}; citing {'; '.join(map(brief, quotation.works))})"


def _as_text(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value
