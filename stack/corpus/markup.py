"""Bytes to an XML tree, safely: no DTD, external entity or network is ever read."""

import re
from html.entities import html5
from typing import Any

from lxml import etree

from stack.errors import InputError

Element = Any  # lxml's class is private, and its stubs make most attributes `str | bytes | None`

_ENTITY = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&([A-Za-z][A-Za-z0-9]*+);", re.DOTALL)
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
            return etree.fromstring(xml, parser)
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
    if len(element):
        return etree.tostring(element, method="text", encoding="unicode", with_tail=False)
    return element.text or ""


def text_of(element: Element | None) -> str:
    return "" if element is None else squeeze(raw_text(element))


def squeeze(text: str) -> str:
    """Single plain spaces, and none at the ends."""
    return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())


def _spell_out_entities(xml: bytes) -> bytes:
    if xml.startswith((b"\xff\xfe", b"\xfe\xff")):
        xml = re.sub(r"^<\?xml[^>]*>", "", xml.decode("utf-16", "replace")).encode()

    def numeric(match: re.Match[bytes]) -> bytes:
        text = match[1] and _CHARACTERS.get(match[1].decode())
        return b"".join(b"&#%d;" % ord(character) for character in text) if text else match[0]

    return _ENTITY.sub(numeric, xml.lstrip())
