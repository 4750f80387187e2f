"""Text as the networks read it.

SciDT's text is tokenised, lower-cased and spelled in ASCII. Every text is brought to that form here, in
training and in tagging, so "NF-κB (Fig. 2B)" and "nf-kappab ( fig. 2b )" are the same words.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

Span = tuple[int, int]

WORD = re.compile(r"[\w°\u0300-\u036f]+|\+/-|\S")
SPELLINGS = {
    "°": "degrees",
    "±": "+/-",
    "×": "x",
    "∼": "~",
    "λ": "lambda",  # Unicode's name for it is "lamda"
    **dict.fromkeys("‐‑‒–—−", "-"),
    **dict.fromkeys("‘’′", "'"),
    **dict.fromkeys("“”", '"'),
}
LONGEST_WORD = 120  # characters that are read; an encoder takes such a word as unknown anyway
CLOSERS = frozenset(".,;:!?)]%")


@dataclass(frozen=True)
class Passage:
    """A paragraph's words. A clause begins at each of `starts`, and may begin at each of `candidates`."""

    words: Sequence[str]
    starts: Sequence[int] = (0,)
    candidates: Sequence[int] = ()

    @property
    def lengths(self) -> list[int]:
        return [end - start for start, end in pairwise([*self.starts, len(self.words)])]


def word_spans(text: str, breaks: Iterable[int] = ()) -> list[Span]:
    """No word crosses one of `breaks`, which part a word from the superscript that follows it."""
    edges = sorted({0, *breaks, len(text)})
    return [word.span() for start, end in pairwise(edges) for word in WORD.finditer(text, start, end)]


def spell(word: str) -> str:
    word = word[:LONGEST_WORD]
    if word.isascii():
        return word.lower()
    letters = []
    for letter in unicodedata.normalize("NFKD", word).lower():
        name = unicodedata.name(letter, "")
        if letter in SPELLINGS:
            letters.append(SPELLINGS[letter])
        elif name.startswith("GREEK SMALL LETTER"):
            letters.append(name.split()[-1].lower())
        elif unicodedata.category(letter) not in ("Mn", "Cs"):  # accents, and halves of a surrogate pair
            letters.append(letter)
    return "".join(letters)


def from_clauses(clauses: Sequence[str]) -> Passage:
    words = [[spell(word) for word in WORD.findall(clause)] for clause in clauses]
    starts = [0, *accumulate(map(len, words[:-1]))]
    return Passage([word for clause in words for word in clause], starts)


def from_prose(text: str, spans: Sequence[Span]) -> Passage:
    """A clause may begin after a space, but not inside brackets, at one, or at closing punctuation."""
    words = [spell(text[start:end]) for start, end in spans]
    # An unmatched bracket, as in "1) ...", encloses nothing.
    change, opened = [0] * (len(words) + 1), []
    for n, word in enumerate(words):
        if word in ("(", "["):
            opened.append(n)
        elif word in (")", "]") and opened:
            change[opened.pop()] += 1
            change[n + 1] -= 1
    candidates = [
        n
        for n, depth in enumerate(accumulate(change[:-1]))
        if n and not depth and spans[n - 1][1] < spans[n][0] and words[n] not in CLOSERS
    ]
    return Passage(words, (0,), candidates)
