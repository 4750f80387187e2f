"""Bytes to an XML tree, safely: no DTD, external entity or network is ever read."""

import re
from html.entities import html5
from typing import Any

from lxml import etree

from stack.errors import InputError

Element = Any  # lxml's class is private, and its stubs make most attributes `str | bytes | None`

_ENTITY = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&([A-Za-z][A-Za-z0-9]*+);", re.DOTALL)
_TEX_BODY = re.compile(r"\\begin\{document\}(.*?)(?:\\end\{document\}|\Z)", re.DOTALL)
_NOT_PROSE = {
    *("fig", "fig-group", "table-wrap", "table-wrap-group", "table", "array", "supplementary-material"),
    *(
        "caption",
        "graphic",
        "inline-graphic",
        "media",
        "alt-text",
        "long-desc",
        "object-id",
        "fn",
        "ref-list",
    ),
    *("disp-formula", "disp-formula-group", "chem-struct-wrap", "code", "preformat"),
    *(
        f"{space}annotation{kind}"
        for space in ("", "{http://www.w3.org/1998/Math/MathML}")
        for kind in ("", "-xml")
    ),
}
_SET_APART = {"p", "title", "label", "term", "list", "list-item", "def-list", "disp-quote", "break", "attrib"}
_SPECIAL = {*_NOT_PROSE, *_SET_APART, "tex-math", "boxed-text"}
_TABLE_BODY = re.compile(rb"<tbody(?: [^>/]{0,100})?>")
_GREEK = "a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh"
# HTML has the JATS DTD's entities, but for ISO's Greek letters (&agr;).
_CHARACTERS = (
    {name[:-1]: text for name, text in html5.items() if name.endswith(";")}
    | {f"{name}gr": chr(ord("α") + n) for n, name in enumerate(_GREEK.split())}
    | {f"{name.upper()}gr": chr(ord("α") + n).upper() for n, name in enumerate(_GREEK.split())}
)


class Unusable(InputError):
    """Why a file is set aside: a `reason` to count it under, and this file's `detail`."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}" if self.detail else self.reason


def parse(xml: bytes) -> Element:
    if not xml or xml.isspace():
        raise Unusable("empty")
    # Not `recover`, which turns 3&ndash;7 into 37, nor `collect_ids=False`, with which libxml2 loads the DTD.
    parser = etree.XMLParser(
        resolve_entities="internal",  # type: ignore[arg-type]
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        try:
            return etree.fromstring(_without_cells(xml), parser)
        except etree.XMLSyntaxError:
            return etree.fromstring(_spell_out_entities(xml), parser)
    except etree.XMLSyntaxError as error:
        raise Unusable("not well-formed XML", " ".join(error.msg.split())) from None


def drop_namespaces(article: Element) -> None:
    """Some publishers and OAI put JATS itself in a namespace."""
    if article.tag != "article":
        for element in article.iter(etree.Element):
            element.tag = element.tag.rpartition("}")[2]


def raw_text(element: Element) -> str:
    if not len(element):
        return element.text or ""
    pieces: list[str] = []
    collect_text(element, pieces, [])
    return "".join(pieces)


def collect_text(element: Element, pieces: list[str], noted: list[tuple[int, Element]]) -> None:
    """Adds the element's prose to `pieces`. Each link or box is one piece, whose place goes in `noted`."""
    if text := element.text:
        pieces.append(text)
    for child in element:
        tag, tail = child.tag, child.tail
        if tag == "xref":
            noted.append((len(pieces), child))
            pieces.append(raw_text(child) if len(child) else child.text or "")
        elif tag not in _SPECIAL:
            if len(child):
                collect_text(child, pieces, noted)
            elif text := child.text:
                pieces.append(text)
        elif tag in _SET_APART:
            pieces.append(" ")
            collect_text(child, pieces, noted)
            pieces.append(" ")
        elif tag == "tex-math":
            if element.find("{*}math") is None:  # MathML's text reads better
                body = _TEX_BODY.search(child.text or "")
                pieces.append((body[1] if body else child.text or "").strip().strip("$"))
        elif tag == "boxed-text":
            noted.append((len(pieces), child))
            pieces.append(" ")
        elif tail and tail[0].isalnum():
            pieces.append(" ")
        if tail:
            pieces.append(tail)


def text_of(element: Element | None) -> str:
    return "" if element is None else squeeze(raw_text(element))


def squeeze(text: str) -> str:
    """Single plain spaces, and none at the ends."""
    return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())


def _without_cells(xml: bytes) -> bytes:
    """Tables are a fifth of the elements, and nothing reads them. A cut that goes wrong fails to parse."""
    pieces, at = [], 0
    while (start := _TABLE_BODY.search(xml, at)) and (end := xml.find(b"</tbody>", start.end())) >= 0:
        pieces.append(xml[at : start.end()])
        at = end
    return b"".join([*pieces, xml[at:]])


def _spell_out_entities(xml: bytes) -> bytes:
    if xml.startswith((b"\xff\xfe", b"\xfe\xff")):
        xml = re.sub(r"^<\?xml[^>]*>", "", xml.decode("utf-16", "replace")).encode()

    def numeric(match: re.Match[bytes]) -> bytes:
        text = match[1] and _CHARACTERS.get(match[1].decode())
        return b"".join(b"&#%d;" % ord(character) for character in text) if text else match[0]

    return _ENTITY.sub(numeric, xml.lstrip())
