"""An article's paragraphs and captions as printed, with the place of each citation in them."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from stack.corpus.markup import Element, collect_text, raw_text, text_of
from stack.corpus.references import MAX_RANGE, ReferenceList

_FLOATS = {"fig": "figure", "table-wrap": "table", "supplementary-material": "supplement"}
_CONTAINERS = {
    *("body", "floats-group", "floats-wrap", "app-group", "app", "sec", "boxed-text"),
    *("list", "list-item", "def-list", "def-item", "def", "disp-quote", "statement", "speech"),
}
_DASH = re.compile(r"[\])]? ?(?:[-‐‑‒–—−~]{1,2}|to) ?[\[(]?")
_NUMBERS = re.compile(r"(\d{1,4})(?: ?[-‐‑‒–—−]{1,2} ?(\d{1,4}))?")
_NUMBER_LIST = re.compile(r"[\[(]?\d{1,4}(?: ?[-‐‑‒–—−,;]{1,2} ?\d{1,4})+[\])]?")
# Numbers that the publisher left outside the link: the 7 of "3–7", or the 4 of "[3, 4]".
_UNLINKED = re.compile(r"(?: ?[-‐‑–−,] ?\d{1,3})+(?= ?\])|[-–−]\d{1,3}(?![\w%]|\.\d)")
_EMPTIED = re.compile(r" ?[\[(][ ,;–-]*[\])]")

_Link = tuple[int, tuple[str, ...]]  # its place among a paragraph's pieces, and its references
_Placed = tuple[tuple[str, ...], str | None, list[str], list[_Link]]  # sections, their type, pieces, links


class Citation(NamedTuple):
    """One link. `references` includes what a range only implies, and is empty if the link leads nowhere."""

    start: int
    end: int
    references: tuple[str, ...]


@dataclass(frozen=True)
class Paragraph:
    number: int  # in the article, from 0
    sections: tuple[str, ...]  # titles, outermost first
    section_type: str | None  # the `sec-type` of the outermost section that has one
    text: str
    citations: tuple[Citation, ...]


@dataclass(frozen=True)
class Caption:
    kind: str  # figure, table or supplement
    label: str
    text: str


def read_captions(parts: list[Element]) -> list[Caption]:
    return [
        Caption(_FLOATS[element.tag], text_of(element.find("label")), text_of(caption))
        for part in parts
        for element in part.iter(*_FLOATS)
        if (caption := element.find("caption")) is not None
    ]


def read_paragraphs(parts: list[Element], references: ReferenceList, citing_only: bool) -> list[Paragraph]:
    """The paragraphs of the body, boxes and appendices, in order."""
    found: list[_Placed] = []
    _find_paragraphs(parts, (), None, references, found)
    paragraphs = []
    for number, (sections, kind, pieces, links) in enumerate(found):
        if links or not citing_only:
            text, citations = _locate(pieces, links, references)
            if text:
                paragraphs.append(Paragraph(number, sections, kind, text, citations))
    return paragraphs


def _find_paragraphs(
    parent: Element | list[Element],
    sections: tuple[str, ...],
    kind: str | None,
    references: ReferenceList,
    found: list[_Placed],
) -> None:
    targets = references.targets
    for child in parent:
        tag = child.tag
        if tag == "p":
            pieces: list[str] = []
            noted: list[tuple[int, Element]] = []
            links: list[_Link] = []
            collect_text(child, pieces, noted)
            found.append((sections, kind, pieces, links))
            for place, element in noted:
                rid = element.get("rid")
                if rid in targets:
                    links.append((place, targets[rid]))
                elif element.tag != "xref":
                    _find_paragraphs([element], sections, kind, references, found)
                elif (link_type := element.get("ref-type")) != "fig" and link_type != "table":
                    ids = (rid or "").replace(",", " ").split()
                    keys = tuple([key for id in ids for key in targets.get(id, ())])
                    if keys or link_type in ("bibr", "fn"):
                        links.append((place, keys))
        elif tag == "title":
            if (
                not isinstance(parent, list)
                and parent.tag in ("sec", "app")
                and (title := _heading(child, references))
            ):
                sections = (*sections, title)
        elif tag in _CONTAINERS:
            _find_paragraphs(child, sections, kind or child.get("sec-type"), references, found)
        elif tag == "back":
            _find_paragraphs(child.findall("app-group"), sections, kind, references, found)


def _heading(title: Element, references: ReferenceList) -> str:
    if not len(title):
        return text_of(title)
    for link in list(title.iter("xref")):
        if link.get("rid") in references.targets and not any(map(str.isalpha, raw_text(link))):
            link.clear(keep_tail=True)
    return _EMPTIED.sub("", text_of(title))


def _locate(
    pieces: list[str], links: list[_Link], references: ReferenceList
) -> tuple[str, tuple[Citation, ...]]:
    """The paragraph with single spaces, and its links' places in that."""
    labels = []
    for place, _ in links:
        label = pieces[place]
        labels.append(label if label.isalnum() else " ".join(label.split()))
        pieces[place] = "\0 " if label[-1:].isspace() else "\0"  # XML can't hold a NUL
    marked = "".join(pieces).replace("\xa0", " ")
    if "  " in marked or not marked.replace("\0", "0").isprintable():
        marked = " ".join(marked.split())
    text, *gaps = marked.strip().split("\0")
    pieces, at, citations = [text], len(text), []
    range_start: tuple[str, str] | None = None  # the label and reference before a dash
    for (_, keys), label, gap in zip(links, labels, gaps, strict=True):
        if keys and not label[:1].isalpha():
            own = keys[-1]
            if label.isdigit() and gap[:1] not in "].)" and (more := _UNLINKED.match(gap)):
                label, gap = label + more[0], gap[more.end() :]
            if not label.isdigit() and _NUMBER_LIST.fullmatch(label):
                keys = _listed(label, keys, references)
            if range_start and label.strip("[]()")[:1].isdigit():
                keys = (*_implied(*range_start, label, keys[0], references), *keys)
            if len(gap) < 7 and gap != "," and _DASH.fullmatch(gap):
                range_start = (label, own) if label else range_start or ("", own)
            else:
                range_start = None
        else:
            range_start = None
        end = at + len(label)
        citations.append(Citation(at, end, keys))
        pieces += (label, gap)
        at = end + len(gap)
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
