"""Labelled clauses: SciDT's files, and the table that `litstack tag --format tsv` writes."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from stack.errors import InputError
from stack.options import read_text

# De Waard and Pander Maat's seven types, and the paper's eighth. A network's outputs are in this order.
LABELS = ("goal", "fact", "result", "hypothesis", "method", "problem", "implication", "none")
HEADER_LINES = 10  # a table's header may lie under a title

Row = tuple[int, object, str, str]  # line number, what tells its paragraph from the next, clause, label


@dataclass(frozen=True)
class Labelled:
    """A paragraph."""

    clauses: tuple[str, ...]
    labels: tuple[str, ...]


def read_labelled(path: str | Path) -> list[Labelled]:
    lines = io.StringIO(read_text(path), newline=None).readlines()
    table, paragraphs = _table_rows(path, lines), []
    for _, group in groupby(_scidt_rows(path, lines) if table is None else table, key=lambda row: row[1]):
        clauses, labels = [], []
        for number, _, clause, label in group:
            if label.strip().lower() not in LABELS:
                raise InputError(
                    f"{path}, line {number}: unknown label {label.strip()[:40]!r}. "
                    f"Use one of {', '.join(LABELS)}"
                )
            if not clause.strip():
                raise InputError(f"{path}, line {number}: a label with no clause. Delete the line")
            clauses.append(clause.strip())
            labels.append(label.strip().lower())
        paragraphs.append(Labelled(tuple(clauses), tuple(labels)))
    if not paragraphs:
        raise InputError(f"{path} has no labelled clauses. Each line is a clause, a tab and a label")
    return paragraphs


def _scidt_rows(path: str | Path, lines: list[str]) -> Iterator[Row]:
    paragraph = 0
    for number, line in enumerate(lines, 1):
        if not line.strip():
            paragraph += 1
            continue
        clause, tab, label = line.rstrip().rpartition("\t")
        if not tab:
            raise InputError(
                f"{path}, line {number}: expected a clause, a tab and a label, "
                "or a table whose header names the columns paragraph, text and label"
            )
        yield number, paragraph, clause, label


def _table_rows(path: str | Path, lines: list[str]) -> list[Row] | None:
    """None if there is no header. A spreadsheet may have saved the table with commas or semicolons."""
    for top, line in enumerate(lines[:HEADER_LINES]):
        for delimiter in "\t,;":
            names = [name.strip(' "\n').lower() for name in line.split(delimiter)]
            if {"paragraph", "text", "label"} <= set(names):
                return _in_order(list(_cells(path, lines, top + 1, names, delimiter)))
    return None


def _cells(
    path: str | Path, lines: list[str], top: int, names: list[str], delimiter: str
) -> Iterator[tuple[Row, int]]:
    reader = csv.reader(lines[top:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if "".join(cells).strip():
                row = dict.fromkeys(names, "") | dict(zip(names, map(str.strip, cells), strict=False))
                text = re.sub(r"^'(?=['=+@-])", "", row["text"])  # the guard against formulas
                start = int(re.sub(r"\D", "", row.get("start", ""))[:12] or -1)
                yield (
                    (top + reader.line_num, (row.get("article"), row["paragraph"]), text, row["label"]),
                    start,
                )
    except csv.Error as error:
        raise InputError(f"{path}, line {top + reader.line_num}: {error}. Check its quotes") from None


def _in_order(placed: list[tuple[Row, int]]) -> list[Row]:
    """Undoes a curator's sorting, by confidence say. A row with no start stays under the one above it."""
    paragraphs: dict[object, list[tuple[int, Row]]] = {}
    for row, start in placed:
        rows = paragraphs.setdefault(row[1], [])
        rows.append((rows[-1][0] if start < 0 and rows else start, row))
    return [row for rows in paragraphs.values() for _, row in sorted(rows, key=lambda pair: pair[0])]
