"""The reference list as BibTeX, RIS and CSL-JSON."""

import json
import re
from typing import Any
from urllib.parse import quote

import bibtexparser
import rispy
from bibtexparser.model import Block, Entry, Field, Preamble

from stack.review.exports import tex
from stack.review.exports.citations import Reference


def bibtex(references: list[Reference]) -> str:
    entries = []
    for reference in references:
        fields = {
            "author": " and ".join(map(_name, reference.authors)),
            "title": reference.title and f"{{{_escape(reference.title)}}}",  # keeps its capitals
            "journal": _escape(reference.venue),
            "year": reference.year,
            "volume": _escape(reference.volume),
            "pages": "--".join(map(_escape, _page_range(reference))),
            "doi": re.sub(r"[\\{}]", lambda match: quote(match[0]), reference.doi),  # read verbatim
            "pmid": reference.pmid,
            "url": _url(reference),
        }
        kind = "article" if reference.venue else "misc"
        entries.append(Entry(kind, reference.key, [Field(k, str(v)) for k, v in fields.items() if v]))
    # Greek letters and symbols stay UTF-8 for Zotero and pandoc, and a preamble teaches them to pdfLaTeX.
    symbols = sorted({c for entry in entries for f in entry.fields for c in f.value if not c.isascii()})
    taught = "".join(
        rf"\expandafter\def\csname u8:\detokenize{{{c}}}\endcsname{{{tex.escape(c)}}}" for c in symbols
    )
    blocks: list[Block] = [Preamble(f"{{{taught}}}"), *entries] if taught else [*entries]
    return bibtexparser.write_string(bibtexparser.Library(blocks))


def ris(references: list[Reference]) -> str:
    class Writer(rispy.RisWriter):
        def set_header(self, count: int) -> str:
            return ""  # rispy numbers its records, which pandoc refuses

    records = [
        {
            "type_of_reference": "JOUR" if reference.venue else "GEN",
            "id": reference.key,
            "authors": reference.authors,
            "title": reference.title,
            "secondary_title": reference.venue,
            "year": reference.year,
            "volume": reference.volume,
            **dict(zip(("start_page", "end_page"), _page_range(reference), strict=False)),
            "doi": reference.doi,
            "accession_number": reference.pmid,
            "urls": list(reference.links.values())[:1],
        }
        for reference in references
    ]
    return rispy.dumps([_filled(record) for record in records], implementation=Writer)


def csl_json(references: list[Reference]) -> str:
    def name(author: str) -> dict[str, str]:
        family, _, given = author.partition(",")
        return {"family": family, "given": given.strip()} if given else {"literal": family}

    items = [
        {
            "id": reference.key,
            "type": "article-journal" if reference.venue else "document",
            "author": [name(author) for author in reference.authors],
            "title": reference.title,
            "container-title": reference.venue,
            "issued": reference.year and {"date-parts": [[reference.year]]},
            "volume": reference.volume,
            "page": "-".join(_page_range(reference)),
            "DOI": reference.doi,
            "PMID": reference.pmid,
            "URL": _url(reference),
        }
        for reference in references
    ]
    return json.dumps([_filled(item) for item in items], ensure_ascii=False, indent=1) + "\n"


def _escape(text: str) -> str:
    """BibTeX counts even escaped braces, so a lone one is paired with an invisible partner."""
    lone = {"{": r"\{\vphantom{\}}", "}": r"\vphantom{\{}\}"}
    depths = [0]
    for brace in re.findall("[{}]", text):
        depths.append(depths[-1] + (1 if brace == "{" else -1))
    special = {} if min(depths) == depths[-1] == 0 else lone
    return "".join(special.get(c) or (_is_latin(c) and tex.command(c)) or c for c in text)


def _is_latin(character: str) -> bool:
    """BibTeX cuts names to initials by the byte, so an accented letter needs its command."""
    return character.isascii() or (character.isalpha() and "À" <= character <= "ž")


def _name(author: str) -> str:
    """Braces keep a group's name whole, and stop a comma or an "and" from splitting a person's."""
    parts = [part.strip() for part in author.split(",", 1)]
    whole = len(parts) == 1 or re.search(r"(?i)\band\b|,", " ".join(parts))
    return ", ".join(f"{{{_escape(part)}}}" if whole else _escape(part) for part in parts)


def _page_range(reference: Reference) -> list[str]:
    return re.split(" ?[-–—]+ ?", reference.pages, maxsplit=1)


def _url(reference: Reference) -> str:
    return next(iter(reference.links.values()), "")


def _filled(record: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if value}
