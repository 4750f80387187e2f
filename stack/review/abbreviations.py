"""Finds a sentence's abbreviations, and their definitions (Schwartz and Hearst, PSB 2003)."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable

from stack.index.keywords import words
from stack.review.cues import cue, word_list

MOST_EXPLAINED = 3  # in one sentence
_FAMILIAR = frozenset(word_list("familiar").split())
# Mostly capitals, and no digit: with one it is a name, as of the gene SUB1A or the cultivar IR64.
_SHORT = re.compile(
    r"\b(?:[a-z]{0,3}[A-Z]{2,}[a-z]?|[A-Z]{1,2}[a-z][A-Z]{1,2}|T[12]DM?|Pst|Pgt|Bgt|Xoo)\b(?!-\d)"
)
_GENE_PREFIX = re.compile(r"(?:Os|At|Ta|Zm|Hv)[A-Z]")
_BRACKETED = re.compile(r"[(\[]([\w-]{2,10})[)\],;]")


def singular(short: str) -> str:
    return short.removesuffix("s") if len(short) > 2 else short


@functools.lru_cache(maxsize=4096)
def definitions(text: str) -> dict[str, str]:
    """{"ABA": "abscisic acid"} from "… abscisic acid (ABA) …"."""
    found: dict[str, str] = {}
    for match in _BRACKETED.finditer(text):
        short = singular(match[1])
        clause = re.split(r"[.,;:()\[\]] ", text[max(0, match.start() - 120) : match.start()])[-1]
        before = " ".join(clause.split()[-min(len(short) + 5, 2 * len(short)) :])
        if not short.islower() and (long := _long_form(short, before)):
            found.setdefault(short, long)
    return found


def undefined(sentence: str) -> list[str]:
    """The abbreviations that a reader of this sentence alone would have to guess."""
    found = []
    for match in _SHORT.finditer(sentence):
        short, before = singular(match[0]), sentence[: match.start()]
        called = cue("before a name").search(before) or cue("after a name").match(sentence, match.end())
        name = (called and len(short) > 2) or _GENE_PREFIX.match(short) or len(short) > 6
        explained = short in definitions(sentence) or re.match(
            r" \([a-zA-Z][a-z]+[ -]", sentence[match.end() :]
        )
        if not (name or explained or short in _FAMILIAR):
            found.append(short)
    return list(dict.fromkeys(found))


class Glossary:
    """The definitions in some articles' texts."""

    def __init__(self, texts: Iterable[tuple[str, str]]) -> None:
        self._longs: dict[str, dict[str, str]] = defaultdict(dict)
        self.add(texts)

    def add(self, texts: Iterable[tuple[str, str]]) -> None:
        """Reads (article, text) pairs."""
        for article, text in texts:
            for short, long in definitions(text).items():
                self._longs[short].setdefault(article, long)

    def explain(self, sentence: str, article: str, known: str) -> tuple[tuple[str, str], ...] | None:
        """(short, long) for each undefined abbreviation, or None if one stays a guess.

        The reader knows those that occur in `known`, such as their own sketch.
        """
        theirs = {singular(word) for word in re.findall(r"\w+", known)}
        pairs = [(short, self._long(short, article)) for short in undefined(sentence) if short not in theirs]
        return tuple(pairs) if len(pairs) <= MOST_EXPLAINED and all(long for _, long in pairs) else None

    def shorts_for(self, phrase: str) -> dict[str, str]:
        """The abbreviations of parts of a phrase, as {"FHB": "Fusarium head blight"}."""
        stems = set(words(phrase))
        longs = ((short, long) for short, its in self._longs.items() for long in its.values())
        return {short: long for short, long in longs if len(short) > 1 and {*words(long)} <= stems}

    def _long(self, short: str, article: str) -> str:
        """The article's own definition, or else one on which two others agree and none differs."""
        longs = self._longs.get(short, {})
        if article in longs:
            return longs[article]
        meanings = {tuple(word[:3] for word in re.findall(r"\w+", long.lower())) for long in longs.values()}
        return max(longs.values(), key=str.islower) if len(longs) > 1 and len(meanings) == 1 else ""


def _long_form(short: str, before: str) -> str | None:
    """The shortest end of `before` with the short form's letters in order, the first at a word's start."""
    letters, end = [c for c in short.lower() if c.isalnum()], len(before)
    for place, letter in reversed(list(enumerate(letters))):
        end -= 1
        while end >= 0 and (
            before[end].lower() != letter or (not place and end and before[end - 1].isalnum())
        ):
            end -= 1
        if end < 0:
            return None
    long = before[before.rfind(" ", 0, end + 1) + 1 :]
    return long if len(long) > len(short) + 2 and short not in long else None
