"""Reads one JATS article into its citation blocks."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from stack.corpus.sentences import sentence_spans
from stack.corpus.tables import Work
from stack.errors import InputError

CONTEXT = 2
_NOT_PROSE = ("table-wrap", "fig", "tex-math", "disp-formula", "supplementary-material")
_MARK = re.compile("\ue000(.*?)\ue001")
_MARKS = re.compile(rf"\s*[(\[]?\s*(?:{_MARK.pattern}[\s,;–\-\[\]]*?)+(?:\s*[)\]])?(?![\s,;–\-\[]*\ue000)")


def read_article(xml: bytes) -> tuple[dict[str, Any], list[dict[str, Any]], dict[str, Work]]:
    """The article's row, its blocks' rows, and the works that those cite."""
    try:
        root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise InputError(f"not well-formed XML: {error}") from None
    meta = root.find("front/article-meta")
    if meta is None:
        raise InputError("not a JATS article")
    own = _work(meta, "article-id")
    article = {name: getattr(own, name) for name in ("id", "pmid", "doi", "title", "authors", "year")}
    article |= {"abstract": _text(meta, "abstract"), "type": root.get("article-type"), "retracted": False}
    references = {ref.get("id"): _work(ref, "pub-id") for ref in root.iter("ref")}
    blocks = [{"article": own.id, **block} for block in _blocks(root, references)]
    cited = {work for block in blocks for work in block["works"]}
    return article, blocks, {work.id: work for work in references.values() if work.id in cited}


def _blocks(root: Any, references: dict[Any, Work]) -> Iterator[dict[str, Any]]:
    etree.strip_elements(root, *_NOT_PROSE, with_tail=False)
    for number, paragraph in enumerate(root.xpath("body//p[not(ancestor::p)]")):
        for link in list(paragraph.iter("xref")):
            if any(rid in references for rid in link.get("rid", "").split()):
                rids = link.get("rid")
                link.clear(keep_tail=True)
                link.text = f"\ue000{rids}\ue001"
        marked = " ".join("".join(paragraph.itertext()).split())
        sentences = [marked[start:end] for start, end in sentence_spans(marked)]
        plain = [_MARKS.sub("", sentence).strip() for sentence in sentences]
        for position, sentence in enumerate(sentences):
            cited = " ".join(_MARK.findall(sentence)).split()
            if works := list(dict.fromkeys(references[rid].id for rid in cited if rid in references)):
                first = max(0, position - CONTEXT)
                start = sum(len(earlier) + 1 for earlier in plain[first:position])
                yield {
                    "section": _text(paragraph.getparent(), "title") or "",
                    "paragraph": number,
                    "position": position,
                    "text": " ".join(plain[first : position + CONTEXT + 1]),
                    "start": start,
                    "end": start + len(plain[position]),
                    "works": works,
                }


def _work(element: Any, id_tag: str) -> Work:
    pmid = _text(element, f".//{id_tag}[@pub-id-type='pmid']")
    doi = (_text(element, f".//{id_tag}[@pub-id-type='doi']") or "").lower() or None
    title = _text(element, ".//article-title") or _text(element, ".//source") or _text(element, ".")
    year = re.search(r"\d{4}", _text(element, ".//year") or "")
    key = re.sub(r"\W", "", f"{title}{year and year[0]}".lower())
    return Work(
        id=f"pmid:{pmid}" if pmid else f"doi:{doi}" if doi else f"title:{_digest(key)}",
        pmid=pmid,
        doi=doi,
        title=title,
        authors=tuple(f"{_text(n, 'surname')}, {_text(n, 'given-names')}" for n in element.iter("name")),
        venue=_text(element, ".//source"),
        year=int(year[0]) if year else None,
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _text(element: Any, path: str) -> str | None:
    found = element.find(path)
    return None if found is None else " ".join("".join(found.itertext()).split())
