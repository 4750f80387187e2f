"""What an article's front matter says of it."""

import re
from dataclasses import dataclass

from stack.corpus.identity import clean_doi, clean_pmid, title_key, work_id
from stack.corpus.markup import Element, raw_text, squeeze, text_of
from stack.corpus.references import HREF
from stack.corpus.tables import Article

_CC_URL = re.compile(
    r"creativecommons\.org/(?:licen[sc]es/(by[a-z-]*)|publicdomain/(zero|mark))", re.IGNORECASE
)
_CC_NAME = re.compile(r"\bcc[ -]?(0|by(?:[ -]?(?:nc|nd|sa))*)\b")
_CC_TERMS = {"NC": "non-? ?commercial", "ND": "no[ -]?deriv", "SA": "share[ -]?alike"}
_RETRACTED_TITLE = re.compile(r"\[?(?:RETRACTED\b|WITHDRAWN:|Retracted(?: [Aa]rticle)?[:\]])")


@dataclass(frozen=True)
class Edition:
    """What tells a later version of an article from an earlier one."""

    version: int
    date: int  # the latest in its front matter, as YYYYMMDD
    retracts: tuple[str, ...]  # for a retraction notice, the ids of what it retracts


def read_front(article: Element, meta: Element) -> tuple[Article, Edition]:
    ids = {element.get("pub-id-type"): text_of(element) for element in meta.iterfind("article-id")}
    pmid, doi = clean_pmid(ids.get("pmid", "")), clean_doi(ids.get("doi", ""))
    digits = re.search(r"\d+", ids.get("pmcid") or ids.get("pmc") or ids.get("pmcid-ver") or "")
    pmcid = f"PMC{digits[0]}" if digits else None
    heading = meta.find("title-group/article-title")
    for note in [] if heading is None else list(heading.iter("xref", "fn")):
        note.clear(keep_tail=True)
    title = text_of(heading) or None
    authors = tuple(filter(None, map(_author, meta.iterfind("contrib-group/contrib"))))
    years = [date // 10000 for date in map(_date, meta.iterfind("pub-date")) if date]
    year = min(years, default=None)
    if pmcid and not (pmid or doi):
        id = f"pmcid:{pmcid}"
    else:
        id = work_id(
            pmid, doi, "" if pmid or doi else title_key(title, authors, year, None) or raw_text(article)
        )

    flags = {text_of(flag[0]): text_of(flag[-1]) for flag in meta.iter("custom-meta") if len(flag)}
    related = [(link.get("related-article-type"), link) for link in meta.iter("related-article")]
    kind = article.get("article-type")
    retracted = kind != "retraction" and (
        kind == "retracted-article"
        or flags.get("is-retracted", "").lower() in ("yes", "true")
        or any(relation in ("retraction-forward", "retraction") for relation, _ in related)
        or bool(_RETRACTED_TITLE.match(title or ""))
    )
    retracts = [
        id
        for relation, link in related
        if kind == "retraction" and relation == "retracted-article"
        for id in _related_ids(link)
    ]
    version = re.search(r"\.(\d{1,4})$", ids.get("pmcid-ver", "")) or re.fullmatch(
        r"[vV]?(\d{1,4})(?:\.\d+)?", text_of(meta.find(".//article-version"))
    )
    dates = map(_date, meta.iter("pub-date", "date"))
    venue = text_of(article.find("front/journal-meta//journal-title")) or None
    return (
        Article(
            id,
            pmid,
            pmcid,
            doi,
            title,
            authors,
            venue,
            year,
            _abstract(meta),
            kind,
            _licence(meta),
            retracted,
        ),
        Edition(int(version[1]) if version else 0, max(dates, default=0), tuple(retracts)),
    )


def _licence_code(text: str) -> str | None:
    """A code such as CC BY-NC, from a licence's URL or wording. None if it isn't Creative Commons."""
    text = text.lower()
    found = _CC_URL.search(text) or _CC_NAME.search(text)
    if found and found[1] not in (None, "0"):
        terms = [term for term in _CC_TERMS if term.lower() in found[1]]
    elif "creative commons" in text and "attribution" in text:  # a CC0 beside it is for the data alone
        terms = [term for term, wording in _CC_TERMS.items() if re.search(wording, text)]
    else:
        return "CC0" if found else None
    return "-".join(["CC BY", *terms])


def _licence(meta: Element) -> str | None:
    for licence in meta.iter("license"):
        links = (element.get(HREF, "") for element in licence.iterdescendants())
        for text in (
            licence.get(HREF, ""),
            " ".join(licence.itertext()),
            *links,
            licence.get("license-type", ""),
        ):
            if code := _licence_code(text):
                return code
    return _licence_code(text_of(meta.find(".//copyright-statement")))


def _author(contrib: Element) -> str:
    if contrib.get("contrib-type", "author") != "author":
        return ""
    for element in contrib.iter("collab", "name", "string-name"):
        if element.tag == "collab":  # its members may be listed inside it
            own = (
                raw_text(child) * (child.tag in ("italic", "bold", "sc")) + (child.tail or "")
                for child in element
            )
            return squeeze("".join([element.text or "", *own])).replace(",", "")
        parts = {child.tag: text_of(child) for child in element}
        return ", ".join(filter(None, (parts.get("surname"), parts.get("given-names")))) or text_of(element)
    return ""


def _date(element: Element) -> int:
    parts = {child.tag: text.strip() for child in element if (text := child.text)}
    year, month, day = (
        int(text) if (text := parts.get(name, "")).isdecimal() and len(text) <= width else 0
        for name, width in (("year", 4), ("month", 2), ("day", 2))
    )
    return year and year * 10000 + month * 100 + day


def _abstract(meta: Element) -> str | None:
    """The abstract proper, rather than a teaser or a summary for lay readers."""
    abstract = min(meta.iterfind("abstract"), key=lambda found: "abstract-type" in found.attrib, default=None)
    if abstract is None:
        return None
    paragraphs = [raw_text(p) for p in abstract.iter("p") if next(p.iterancestors("p"), None) is None]
    return squeeze(" ".join(paragraphs)) or text_of(abstract) or None


def _related_ids(link: Element) -> list[str]:
    named = [(link.get("ext-link-type"), link.get(HREF, ""))]
    named += [(element.get("pub-id-type"), text_of(element)) for element in link.iter("pub-id")]
    ids = []
    for kind, value in named:
        if kind in ("pubmed", "pmid") and (pmid := clean_pmid(value)):
            ids.append(f"pmid:{pmid}")
        elif kind in ("pmc", "pmcid"):
            ids.append(f"pmcid:PMC{value.removeprefix('PMC')}")
        elif doi := clean_doi(value):
            ids.append(f"doi:{doi}")
    return ids
