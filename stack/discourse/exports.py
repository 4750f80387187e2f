"""Tagged text for a terminal, a program, a spreadsheet or a browser. No PyTorch."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

import click
import jinja2

from stack.discourse.results import Clause, Tagged
from stack.errors import InputError

FormatName = Literal["text", "jsonl", "tsv", "experiments", "html", "labels"]


class Format(NamedTuple):
    suffix: str
    media_type: str


FORMATS: dict[str, Format] = {
    "text": Format(".txt", "text/plain"),
    "jsonl": Format(".jsonl", "application/jsonl"),
    "tsv": Format(".tsv", "text/tab-separated-values"),
    "experiments": Format(".experiments.tsv", "text/tab-separated-values"),
    "html": Format(".html", "text/html"),
    "labels": Format(".out", "text/plain"),
}
COLOURS = {
    "goal": "blue",
    "fact": "bright_black",
    "result": "green",
    "hypothesis": "magenta",
    "method": "cyan",
    "problem": "red",
    "implication": "yellow",
    "none": "reset",
}
CLAUSE_COLUMNS = ("paragraph", "section", "start", "end", "text", "label", "confidence", "figures", "cites")
EXPERIMENT_COLUMNS = ("figures", "goal", "method", "result", "implication", "context", "caption")


def export(tagged: Tagged, format: str = "jsonl") -> bytes:
    """One of FORMATS, in UTF-8."""
    return "".join(render([tagged], format)).encode(errors="replace")


def render(results: Iterable[Tagged], format: str, colour: bool = False) -> Iterator[str]:
    """Several results as one document, piece by piece as they come."""
    match format:
        case "text":
            return (line for tagged in results for line in _text(tagged, colour))
        case "jsonl":
            rows = (row for tagged in results for row in clause_rows(tagged))
            return (json.dumps(row) + "\n" for row in rows)
        case "tsv":
            return _table(CLAUSE_COLUMNS, (row for tagged in results for row in clause_rows(tagged)))
        case "experiments":
            return _table(EXPERIMENT_COLUMNS, (row for tagged in results for row in experiment_rows(tagged)))
        case "labels":
            paragraphs = (clauses for tagged in results for clauses in _paragraphs(tagged))
            return ("".join(f"{clause.label}\n" for clause in clauses) + "\n" for clauses in paragraphs)
        case "html":
            pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
            template = pages.get_template("tagged.html")
            return template.generate(results=results, paragraphs=_paragraphs, shaded=_shaded)
    raise InputError(f"can't export as {format}. The formats are {', '.join(FORMATS)}")


def clause_rows(tagged: Tagged) -> list[dict[str, Any]]:
    return [_row(tagged, clause, CLAUSE_COLUMNS) for clause in tagged.clauses]


def experiment_rows(tagged: Tagged) -> list[dict[str, Any]]:
    return [_row(tagged, experiment, EXPERIMENT_COLUMNS) for experiment in tagged.experiments]


def _row(tagged: Tagged, record: object, columns: Sequence[str]) -> dict[str, Any]:
    return {"article": tagged.article} | {name: getattr(record, name) for name in columns}


def _paragraphs(tagged: Tagged) -> Iterator[list[Clause]]:
    return (list(clauses) for _, clauses in groupby(tagged.clauses, key=lambda clause: clause.paragraph))


def _text(tagged: Tagged, colour: bool) -> Iterator[str]:
    def line(text: str, **style: Any) -> str:
        text = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)  # an article's text must not drive the terminal
        return (click.style(text, **style) if colour else text) + "\n"

    if tagged.article:
        yield line(f"{tagged.article}  {tagged.title or ''}".rstrip(), bold=True) + "\n"
    section = None
    for clauses in _paragraphs(tagged):
        if clauses[0].section != section and (section := clauses[0].section):
            yield line(section, bold=True)
        for figures, run in groupby(clauses, key=lambda clause: clause.figures):
            if any(clause.figures for clause in clauses):
                yield line(f"[{', '.join(figures) or 'no figure'}]", dim=True)
            for clause in run:
                words = " ".join(clause.text.split())
                yield line(f"{clause.label:<11} {clause.confidence:.2f}  {words}", fg=COLOURS[clause.label])
        yield "\n"


def _table(columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> Iterator[str]:
    buffer = io.StringIO()
    buffer.write("\ufeff")  # without it, Excel misreads Greek letters
    writer = csv.writer(buffer, delimiter="\t", lineterminator="\n")
    writer.writerow(("article", *columns))
    for row in rows:
        writer.writerow(map(_cell, row.values()))
        yield buffer.getvalue()
        buffer.seek(0)
        buffer.truncate()
    yield buffer.getvalue()


def _cell(value: Any) -> str:
    text = "; ".join(value) if isinstance(value, tuple) else "" if value is None else str(value)
    # An apostrophe keeps a spreadsheet from running "-80 °C ..." as a formula. Training takes it off again.
    return re.sub(r"^(?=['=+@-])", "'", " ".join(text.split()))


def _shaded(clause: Clause) -> Iterator[tuple[str, str, float]]:
    """(the space before a word, the word, its attention as a share of the clause's highest)."""
    highest, at = max((word.attention for word in clause.words), default=0) or 1, 0
    for word in clause.words:
        yield clause.text[at : word.start], clause.text[word.start : word.end], word.attention / highest
        at = word.end
