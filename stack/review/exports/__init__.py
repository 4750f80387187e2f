"""A review as a document, an evidence table or a bibliography.

The review may have been edited, so each export numbers its references afresh, and trusts no field.
"""

import json
from dataclasses import asdict, replace
from typing import Literal, NamedTuple, get_args

from stack.errors import InputError
from stack.review.exports.citations import Citations, Style
from stack.review.exports.layout import lay_out
from stack.review.exports.table import evidence_table
from stack.review.results import Review, quotations

__all__ = ["FORMATS", "STYLES", "FormatName", "Style", "export"]

FormatName = Literal["markdown", "html", "json", "latex", "docx", "csv", "bibtex", "ris", "csl-json"]
STYLES: tuple[Style, ...] = get_args(Style)


class Format(NamedTuple):
    suffix: str
    media_type: str


FORMATS: dict[str, Format] = {
    "markdown": Format(".md", "text/markdown"),
    "html": Format(".html", "text/html"),
    "json": Format(".json", "application/json"),
    "latex": Format(".tex", "application/x-tex"),
    "docx": Format(".docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
    "csv": Format(".csv", "text/csv"),
    "bibtex": Format(".bib", "application/x-bibtex"),
    "ris": Format(".ris", "application/x-research-info-systems"),
    "csl-json": Format(".csl.json", "application/vnd.citationstyles.csl+json"),
}


def export(review: Review, format: str = "markdown", style: Style = "numbered") -> bytes:
    """The review in one of FORMATS. Text formats are UTF-8."""
    if format not in FORMATS or style not in STYLES:
        raise InputError(
            f"can't export as {format} with {style} citations. "
            f"The formats are {', '.join(FORMATS)}, and the styles {' and '.join(STYLES)}"
        )
    from stack.review.exports import bibliography, documents  # late, since every command imports FORMATS

    citations = Citations(review, style)
    match format:
        case "docx":
            return documents.word(lay_out(review, citations), citations)
        case "markdown":
            text = documents.markdown(lay_out(review, citations), citations)
        case "html":
            text = documents.html(lay_out(review, citations), citations)
        case "latex":
            text = documents.latex(lay_out(review, citations), citations)
        case "csv":
            text = evidence_table(review, citations)
        case "bibtex":
            text = bibliography.bibtex(citations.listed)
        case "ris":
            text = bibliography.ris(citations.listed)
        case "csl-json":
            text = bibliography.csl_json(citations.listed)
        case _:
            text = json.dumps(asdict(_pruned(review)), ensure_ascii=False, indent=1) + "\n"
    return text.encode(errors="replace")  # JSON can smuggle in half a surrogate pair


def _pruned(review: Review) -> Review:
    quoted = list(quotations(review.sections))
    works, articles = {id for q in quoted for id in q.works}, {q.quoted_from for q in quoted}
    works.update(id for section in review.sections for id in section.further)
    return replace(
        review,
        references=tuple(work for work in review.references if work.id in works),
        articles=tuple(article for article in review.articles if article.id in articles),
    )
