"""Sentence boundaries in scientific prose.

These are rules, not a library: Punkt and its successors cost more than all the rest of reading an
article, and cut at "cv. Nipponbare" but not before "mRNA". benchmarks/corpus_sentences.py compares them.
"""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What follows one of these belongs to it.
_LEADING = _words(
    "e.g eg i.e ie cf vs viz c.f v.s fig figs tab eq eqs eqn eqns ref refs sect suppl supp "
    "dr drs prof mr mrs cv cvs var pv bv subsp ssp syn approx appr cal incl vol pp nos"
)
# These end a sentence only when the next word is one that opens sentences.
_ABBREVIATIONS = _words(
    "al etc sp spp nov gen aff sect ser str ca no cat lot acc ver inc ltd co corp pvt bros st mt jr sr "
    "dept univ inst natl ed eds wt resp chr exp expt conc temp avg max jan feb aug sept oct dec "
    "linn lam mill gaertn moench desf thell beauv br hook benth willd pers griff schltdl roxb nees thunb "
    "walp merr schrad burm sacc cav spreng steud hochst trin coss czern eriks erikss westend schwein"
)
SHORTENED = _LEADING | _ABBREVIATIONS
_OPENERS = _words(
    "A About According Accordingly Additionally After All Also Although Among An Analysis Another As At "
    "Based Because Before Besides Both Briefly But By Cells Compared Consequently Conversely Currently Data "
    "Despite Due During Each Even Figure Finally First Following For From Further Furthermore Given Hence "
    "Here However If Importantly In Indeed Instead Interestingly It Its Later Like Likewise Many Meanwhile "
    "More Moreover Most Nevertheless Next No Nonetheless Notably Of On Once One Only Other Our Over Overall "
    "Plants Previous Previously Recent Recently Results Samples Second Seeds Several Similar Similarly Since "
    "So Some Studies Subsequently Such Taken That The Their Then There Therefore These They This Those "
    "Though Three Through Thus To Together Two Under Unlike Using We What When Where Whereas Whether While "
    "With Within Yet"
)
_STOP = re.compile(r"""[.?!]["”’')\]]*+\s++(?=(["“‘'(\[]*+)([^\s.,;:)\]][^\s,;:)\]]{0,30}))""")
_PLAIN_WORD = re.compile(r"[a-z][a-z.-]*")
_INITIALS = re.compile(r"(?:[A-Za-z]{1,2}\.-?)+[A-Za-z]|[A-Z]")
_NAME_GOES_ON = re.compile(r"[A-Z]\.|et$|and$")
_UNIT = re.compile(r"[\d°º] ?[A-Z]$")
_LETTERED = re.compile(
    r"\b(?:vitamin|type|group|class|phase|complex|protein|kinase|photosystem|chromosome|genome|cyclin|"
    r"hepatitis|appendix|figure|panel|table|buffer|subunit|and [A-Z],|[A-Z],? (?:and|or)) [A-Z]$",
    re.IGNORECASE,
)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """(start, end) of each sentence, without the spaces around it."""
    start, last = len(text) - len(text.lstrip()), len(text.rstrip())
    spans = []
    for stop in _STOP.finditer(text):
        at = stop.start()
        word = text[text.rfind(" ", max(0, at - 24), at) + 1 or max(0, at - 24) : at]
        plain = len(word) > 2 and word.isalpha() and word.lower() not in SHORTENED and stop[2][0].isupper()
        if plain or _ends_sentence(text[max(start, at - 24) : at], stop, at - start):
            end = stop.end()
            if (closing := text.find(")", end, end + 80)) < 0 or not _in_brackets(text, end, closing):
                spans.append((start, at + len(stop[0].rstrip())))
                start = end
    return [*spans, (start, last)] if start < last else spans


def is_abbreviation(word: str) -> bool:
    """Whether a full stop after this word may belong to it."""
    return word.lower() in SHORTENED or ((len(word) == 1 or "." in word) and bool(_INITIALS.fullmatch(word)))


def _in_brackets(text: str, at: int, closing: int) -> bool:
    back = max(0, at - 200)
    return text.find("(", at, closing) < 0 and text.rfind("(", back, at) > text.rfind(")", back, at)


def _ends_sentence(before: str, stop: re.Match[str], length: int) -> bool:
    opening, following = stop.groups()
    if not before or before.isspace():
        return False
    word = before.rsplit(None, 1)[-1].lstrip("([“‘\"'")
    lower = word.lower()
    if _PLAIN_WORD.fullmatch(following):  # it goes on with the sentence, where mRNA or p53 may open one
        return False
    if stop[0][0] != ".":
        return following[0].isupper() and (stop[0][1] not in ")]" or following in _OPENERS)
    if lower in _LEADING:
        return word in ("CV", "PP", "PV", "BV", "CF", "NOS") and following[0].isupper()
    if (
        length < 7 and length <= len(word) and not word.isalpha() and word[0].isdigit()
    ):  # the number of a list's item
        return False
    if lower in _ABBREVIATIONS and not word.isupper():
        return following in _OPENERS and not opening
    if len(word) < 12 and _INITIALS.fullmatch(word):
        if opening or not following[0].isupper() or _NAME_GOES_ON.match(following):
            return bool(_UNIT.search(before)) and not opening
        return following in _OPENERS or bool(_UNIT.search(before) or _LETTERED.search(before))
    if stop[0][1] in ")]" and not following[0].isupper():
        return False
    return not (opening[:1] in ("(", "[") and following[0].isdigit() and len(following) > 2)
