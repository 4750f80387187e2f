"""Finds the figure panels and tables that a text names, and its citation marks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST_RANGE = 25

_KEYWORD = re.compile(
    r"\b(?:(?P<extra>supp(?:l(?:ement(?:a[lr]y?)?)?)?|supporting(?: information)?|online|extended data)"
    r"\b\.?\s{0,3})?"
    r"(?:(?P<early>S\d{1,2})(?P<early_panel>[A-Z])?\s)?"  # PLOS: "S2A Fig"
    r"(?P<kind>fig(?:ure)?|tab(?:le)?)(?P<plural>s)?(?![a-z])\s?\.?\s{0,3}",
    re.IGNORECASE,
)
_NUMBER = re.compile(
    r"(S|EV|s|ev)?\s?(\d{1,3}(?:\.\d\b)?)(?![\d%])(?!\s%)(\s?[—–-]\s?figure supplement \d{1,2})?"
)
_ROMAN = re.compile(r"(S?)((?i:X?(?:IX|IV|V?I{0,3})))(?<=[IVXivx])\b()")
_PANEL = re.compile(
    r"(\s?,\s?|\s|-)?(\(\s?)?([A-Za-z])(?:['′]|\d|i{1,3}|(?<=\d[A-Z])[a-h])?(?!\w)(?(2)(?:\s?\))?)"
)
_JOIN = re.compile(r"\s?(?:(?P<range>[-‐‑‒–—−~]{1,2}|to\b|through\b)|,?\s?(?P<and>and\b|&|or\b)|[,;/])\s?")
_ENDS_ITEM = re.compile(r"\s?(?:[^\w\s]|$|and\b|or\b|to\b|through\b)")
_YEAR = r"(?:19|20)\d\d[a-z]?\b"
_LIST = r"\s?[1-9]\d{0,2}(?:\s?[-–,;]\s?\d{1,3}){0,50}\s?"
_CITATION = re.compile(
    rf"\[(?P<square>{_LIST})\]"
    rf"|(?<=\s)\((?P<round>{_LIST})\)(?=\s?[.,;])"
    rf"|\b[^\W\d][\w'’-]{{0,40}}\s(?:et al\s?\.?\s?,?|(?:and|&) [^\W\d][\w'’-]{{0,40}}\s?,)"
    rf"\s?(?:\(\s?)?{_YEAR}"
    rf"|(?<=[(;])\s?[A-Z][\w'’-]{{1,40}}(?: (?:and|&) [A-Z][\w'’-]{{1,40}})?\s?,?\s{_YEAR}"
)


class Mention(NamedTuple):
    start: int
    figure: str  # "Figure 2", "Table S1"
    panel: str  # "B", or empty

    @property
    def name(self) -> str:
        return self.figure + self.panel


def mentions(text: str) -> Iterator[Mention]:
    """Each panel of "Fig. 2B–D", "Figures 1A and 3" or "Supplementary Table 1", by one spelling."""
    for keyword in _KEYWORD.finditer(text):
        kind = "Figure" if keyword["kind"][0] in "fF" else "Table"
        extra = (keyword["extra"] or "").lower()
        if extra.startswith("extended"):
            kind, extra = f"Extended Data {kind}", ""
        items = list(_items(text, keyword.end(), kind == "Table", bool(keyword["plural"])))
        if keyword["early"] and not items:
            items = [(keyword["early"].upper(), keyword["early_panel"] or "")]
        for number, panel in items:
            prefix = "S" if extra and not number.startswith("S") else ""
            yield Mention(keyword.start(), f"{kind} {prefix}{number}", panel.upper())


def citation_marks(text: str) -> Iterator[tuple[int, int, str]]:
    """For text with no reference list: (start, end, mark) of "[3, 5–7]" and "Smith et al., 2001"."""
    for match in _CITATION.finditer(text):
        if listed := match["square"] or match["round"]:
            marks = re.split("[,;]", "".join(listed.split()))
        else:
            marks = [" ".join(match[0].replace("(", " ").replace(",", " ").split())]
        for mark in marks:
            yield *match.span(), mark


def _items(text: str, at: int, table: bool, plural: bool) -> list[tuple[str, str]]:
    """Reads a list of numbers and panel letters, for as long as it is more likely a list than prose."""
    items: list[tuple[str, str]] = []
    join = None
    while True:
        if number := _NUMBER.match(text, at) or (_ROMAN.match(text, at) if table else None):
            name = (number[1] or "").upper() + number[2].upper()
            name += f"—figure supplement {number[3].split()[-1]}" if number[3] else ""
            panel, at = _panel(text, number.end())
            unit = not panel and text[at : at + 1].isalpha()  # "10mM"
            closed = _ENDS_ITEM.match(text, at)
            if unit or (
                join
                and not (plural and (closed or join["and"] or join["range"]))
                and not _listed(text, at, panel, join)
            ):
                return items
            if join and join["range"] and name.isdigit() and items[-1][0].isdigit():
                items += [(str(n), "") for n in _between(int(items[-1][0]), int(name))]
        elif join and items[-1][1] and (letter := _PANEL.match(text, at)):
            name, panel, at = items[-1][0], letter[3], letter.end()
            earlier = items[-1][1]
            follows = panel.isupper() == earlier.isupper() and 0 < ord(panel) - ord(earlier) <= 12
            if not follows or not (_ENDS_ITEM.match(text, at) or join["and"] or join["range"]):
                return items
        else:
            return items
        if join and join["range"] and panel and items[-1][1] and items[-1][0] == name:
            items += [(name, chr(n)) for n in _between(ord(items[-1][1].upper()), ord(panel.upper()))]
        items.append((name, panel))
        if not (join := _JOIN.match(text, at)):
            return items
        at = join.end()


def _listed(text: str, at: int, panel: str, join: re.Match[str]) -> bool:
    """Whether a number after "Fig. 1," is another figure, and not "in Fig. 1, 20 plants died"."""
    attached = bool(panel) and text[at - 2].isdigit() and panel.upper() <= "L"
    return attached or bool(
        re.match(r"\s?(?:[)\];]|\.(?!\d)|$)", text[at : at + 3]) and join[0].strip() != ";"
    )


def _panel(text: str, at: int) -> tuple[str, int]:
    letter = _PANEL.match(text, at)
    if not letter:
        return "", at
    # Apart from its number, a letter may be a word: "in Fig. 2 a band", "in Fig. 2, B cells".
    word = letter[1] and ("," in letter[1] or letter[3] == "a") and not letter[2]
    if word and not _ENDS_ITEM.match(text, letter.end()):
        return "", at
    return letter[3], letter.end()


def _between(first: int, last: int) -> range:
    return range(first + 1, last) if last - first <= LONGEST_RANGE else range(0)
