"""An article's paragraphs and captions as printed, with the place of each citation in them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lxml import etree

from stack.corpus.markup import Element, raw_text, squeeze, text_of
from stack.corpus.references import MAX_RANGE, ReferenceList

_FLOATS = {"fig": "figure", "table-wrap": "table", "supplementary-material": "supplement"}
_NOT_PROSE = (
    *_FLOATS,
    *("fig-group", "table-wrap-group", "table", "array", "caption", "graphic", "inline-graphic", "media"),
    *("disp-formula", "disp-formula-group", "chem-struct-wrap", "code", "preformat", "fn", "ref-list"),
    *("object-id", "alt-text", "long-desc", "{*}annotation", "{*}annotation-xml"),
)
_CONTAINERS = frozenset(
    [
        "sec",
        "app",
        "app-group",
        "list",
        "list-item",
        "def-list",
        "def-item",
        "def",
        "disp-quote",
        "boxed-text",
        "statement",
        "speech",
    ]
)
_INSIDE_A_PARAGRAPH = ("p", "title", "term", "list-item", "list", "def-list", "disp-quote", "break", "attrib")
_LINK = "\ufdd0"  # a noncharacter, which Unicode keeps for such uses
_DASH = re.compile(r"[\])]? ?(?:[-‐‑‒–—−~]{1,2}|to) ?[\[(]?")
_NUMBERS = re.compile(r"(\d{1,4})(?: ?[-‐‑‒–—−]{1,2} ?(\d{1,4}))?")
_NUMBER_LIST = re.compile(r"[\[(]?\d{1,4}(?: ?[-‐‑‒–—−,;]{1,2} ?\d{1,4})+[\])]?")
# Numbers that the publisher left outside the link: the 7 of "3–7", or the 4 of "[3, 4]".
_UNLINKED = re.compile(r"(?: ?[-‐‑–−,] ?\d{1,3})+(?= ?\])|[-–−]\d{1,3}(?![\w%]|\.\d)")
_TEX_BODY = re.compile(r"\\begin\{document\}(.*?)(?:\\end\{document\}|\Z)", re.DOTALL)


class Citation(NamedTuple):
    """One link. `references` includes what a range only implies, and is empty if the link leads nowhere."""

    start: int
    end: int
    references: tuple[str, ...]


@dataclass(frozen=True)
class Paragraph:
    sections: tuple[str, ...]  # titles, outermost first
    section_type: str | None  # the `sec-type` of the outermost section that has one
    text: str
    citations: tuple[Citation, ...]


@dataclass(frozen=True)
class Caption:
    kind: str  # figure, table or supplement
    label: str
    text: str


def take_captions(article: Element) -> list[Caption]:
    """Returns the captions, and strips the article of them and of all else that isn't prose."""
    _simplify_formulas(article)
    captions = []
    for element in article.iter(*_FLOATS):
        parts = {child.tag: child for child in element}
        if (caption := parts.get("caption")) is not None:
            text = squeeze(" ".join([caption.text or "", *(raw_text(p) + (p.tail or "") for p in caption)]))
            captions.append(Caption(_FLOATS[element.tag], text_of(parts.get("label")), text))
    for element in article.iter("disp-formula", "fig", "table-wrap"):
        if (tail := element.tail) and tail[0].isalnum():
            element.tail = f" {tail}"
    etree.strip_elements(article, *_NOT_PROSE, with_tail=False)
    return captions


def read_paragraphs(
    parent: Element, references: ReferenceList, sections: tuple[str, ...] = (), kind: str | None = None
) -> Iterator[Paragraph]:
    for child in parent:
        tag = child.tag
        if tag == "p":
            boxes = []
            for inner in list(child.iterdescendants("boxed-text", *_INSIDE_A_PARAGRAPH)):
                if inner.tag == "boxed-text":
                    boxes.append(inner)
                else:
                    inner.text, inner.tail = f" {inner.text or ''}", f" {inner.tail or ''}"
            if boxes:
                etree.strip_elements(child, "boxed-text", with_tail=False)
            text, citations = _read(child, references)
            if text:
                yield Paragraph(sections, kind, text, citations)
            for box in boxes:
                yield from read_paragraphs(box, references, sections, kind)
        elif tag in _CONTAINERS:
            title = _heading(child.find("title"), references) if tag in ("sec", "app") else ""
            inner_sections = (*sections, title) if title else sections
            yield from read_paragraphs(child, references, inner_sections, kind or child.get("sec-type"))


def _heading(title: Element | None, references: ReferenceList) -> str:
    if title is not None and len(title):
        for link in title.iter("xref"):
            if link.get("rid") in references.targets and not any(map(str.isalpha, raw_text(link))):
                link.clear(keep_tail=True)
        return re.sub(r" ?[\[(][ ,;–-]*[\])]", "", text_of(title))
    return text_of(title)


def _simplify_formulas(article: Element) -> None:
    """Leaves one form of each inline formula: MathML's text if there is any, else the TeX's own body."""
    for tex in list(article.iter("tex-math")):
        parent, source = tex.getparent(), tex.text or ""
        if parent.find("{*}math") is not None:
            tex.text = ""
        else:
            body = _TEX_BODY.search(source)
            tex.text = (body[1] if body else source).strip().strip("$")


def _read(paragraph: Element, references: ReferenceList) -> tuple[str, tuple[Citation, ...]]:
    links = []
    for link in list(paragraph.iter("xref")):
        rid = link.get("rid", "")
        keys = references.targets.get(rid)
        if keys is None:
            keys = tuple(key for id in re.split(r"[\s,;]+", rid) for key in references.targets.get(id, ()))
            if not keys and link.get("ref-type") not in ("bibr", "fn"):
                continue
        label = raw_text(link)
        if len(link):
            if link.find(".//xref") is not None:
                continue
            del link[:]
        # Spaces at a link's ends belong to the text around it.
        link.text = _LINK + " " if label[-1:] == " " else _LINK
        links.append((squeeze(label), keys))
    marked = raw_text(paragraph)
    if not marked.replace(_LINK, "").isprintable() or "  " in marked:
        marked = " ".join(marked.split())
    text, *gaps = marked.strip().split(_LINK)
    if len(gaps) != len(links):  # the article uses the noncharacter itself
        return "".join([text, *gaps]), ()
    pieces, at, citations = [text], len(text), []
    range_start: tuple[str, str] | None = None  # the label and reference before a dash
    for (label, keys), gap in zip(links, gaps, strict=True):
        if keys and not label[:1].isalpha():
            if label.isdigit() and (more := _UNLINKED.match(gap)):
                label, gap = label + more[0], gap[more.end() :]
            own = keys[-1]
            if not label.isdigit() and _NUMBER_LIST.fullmatch(label):
                keys = _listed(label, keys, references)
            if range_start and label.strip("[]()")[:1].isdigit():
                keys = (*_implied(*range_start, label, keys[0], references), *keys)
            if len(gap) < 7 and _DASH.fullmatch(gap):
                range_start = (label, own) if label else range_start or ("", own)
            else:
                range_start = None
        else:
            range_start = None
        citations.append(Citation(at, at + len(label), keys))
        pieces += (label, gap)
        at += len(label) + len(gap)
    return "".join(pieces), tuple(citations)


def _listed(label: str, keys: tuple[str, ...], references: ReferenceList) -> tuple[str, ...]:
    """All that one link such as "3–7,9" cites, when it names only some."""
    numbers: list[int] = []
    for first, last in _NUMBERS.findall(label):
        if int(first) > 1500 or int(last or first) - int(first) > MAX_RANGE:  # years
            return keys
        numbers += range(int(first), max(int(first), int(last or first)) + 1)
    if len(keys) >= len(numbers):
        return keys
    return tuple(dict.fromkeys((*references.numbered(numbers, keys[0], numbers[0]), *keys)))


def _implied(
    first_label: str, first: str, label: str, last: str, references: ReferenceList
) -> tuple[str, ...]:
    """The middle of a range whose ends are links."""
    low, high = re.findall(r"\d{1,6}", first_label), re.findall(r"\d{1,6}", label)
    if not low:
        return references.between(first, last)
    numbers = range(int(low[-1]) + 1, int(high[0]) + 1) if high else range(0)
    if not numbers or len(numbers) > MAX_RANGE or numbers[0] > 1500:
        return ()
    found = references.numbered(numbers, first, int(low[-1]))
    return found[: found.index(last)] if last in found else references.between(first, last)
