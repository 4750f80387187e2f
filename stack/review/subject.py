"""What a point is about, and whether a passage is about that too.

Encoders place "calcium in rice" right beside "calcium in finger millet", so the subject is checked by
name: organisms from a list, and everything else by the point's rarer words.
"""

import functools
import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from stack.index.config import Filters
from stack.index.keywords import asked, word_pairs, words
from stack.review.cues import lists, word_list
from stack.review.sketch import Prompt

OUTLINE_WORDS = frozenset(words(word_list("outline")))
SYMBOLS = dict(line.split(maxsplit=1) for line in lists("cues.txt")["symbol"])
_SYNONYMS = SYMBOLS | dict(line.split(maxsplit=1) for line in lists("cues.txt")["synonym"])
_WORD = re.compile(r"\w+(?:[-‐]free\b)?")
_HYPHENATED = re.compile(r"\b\w+[-‐]\w+")
_GENE_PREFIX = re.compile(r"\b[A-Z][a-z](?=[A-Z])")
RARE = 4.0  # the idf of a word that is in one block of 55
VAGUE_POINT = 3  # stems; more name a subject even if each is common
SHORT_POINT = 6  # stems; a longer point is searched for without its headings

Pair = tuple[str, str]


@dataclass(frozen=True)
class Organism:
    kind: str
    names: tuple[str, ...]

    def covers(self, other: "Organism") -> bool:
        return self == other or other.names[0].endswith(f" {self.names[0]}")


@functools.cache
def _organisms() -> dict[str, Organism]:
    """By each name, in lower case, and by each gene prefix."""
    known: dict[str, Organism] = {}
    for kind, lines in lists("organisms.txt").items():
        for names in (line.split("|") for line in lines):
            organism = Organism(kind, tuple(name for name in names if not name.endswith("*")))
            known |= {n if n.endswith("*") else " ".join(_tokens(n.lower())): organism for n in names}
    return known


def _tokens(text: str) -> list[str]:
    return _WORD.findall(text)


@functools.cache
def _openers() -> frozenset[str]:
    firsts = {name.split()[0] for name in _organisms()}
    return frozenset(first + plural for first in firsts for plural in ("", "s", "es"))


@functools.lru_cache(maxsize=4096)
def organisms_in(text: str) -> frozenset[Organism]:
    """By the longest name at each place, so "wild rice" doesn't count as rice too."""
    known, openers, tokens, done = _organisms(), _openers(), _tokens(text), 0
    found = {known[prefix] for letters in _GENE_PREFIX.findall(text) if (prefix := f"{letters}*") in known}
    for start in [place for place, token in enumerate(tokens) if token.lower() in openers]:
        if start < done:
            continue
        token = tokens[start]
        for length in (3, 2, 1):
            name = " ".join(tokens[start : start + length]).lower()
            organism = known.get(name) or known.get(name[:-1] * (name[-1] == "s"))
            organism = organism or known.get(name.removesuffix("es"))
            is_acronym = length == 1 and token.isupper() and len(token) < 6  # CAT is an enzyme, BLAST a tool
            if organism and (not is_acronym or token in organism.names):
                found.add(organism)
                done = start + length
                break
    return frozenset(found)


@functools.lru_cache(maxsize=4096)
def _held(text: str) -> frozenset[str]:
    """The text's stems, with those of the other names for what it mentions."""
    names = (name for organism in organisms_in(text) for name in organism.names)
    joined = (re.sub("[-‐]", "", word) for word in _HYPHENATED.findall(text))  # "deep-water", "deepwater"
    return frozenset().union(*map(_senses, {*_tokens(text), *joined, *names}))


@functools.lru_cache(maxsize=4096)
def _pairs(text: str) -> frozenset[Pair]:
    return frozenset(word_pairs(text))


@functools.lru_cache(maxsize=100_000)
def _senses(word: str) -> list[str]:
    return _subject_stems(word) + words(_SYNONYMS.get(word) or _SYNONYMS.get(word.lower(), ""))


@dataclass(frozen=True)
class Subject:
    point: str
    query: str  # the point, with its headings and its organism
    organisms: frozenset[Organism]
    terms: dict[str, float]  # the point's own stems by rarity, but for its host, which `fit` checks
    setting: dict[str, float]  # those of the headings above it
    key: str  # its rarest term that they don't have, if that is rare
    shorts: dict[str, str] = field(default_factory=dict)  # how articles abbreviate its phrases
    is_loose: bool = False  # whether its host and a part of the point will do

    @classmethod
    def of(cls, prompt: Prompt, idf: Callable[[str], float]) -> "Subject":
        """A heading such as "Introduction" names no subject, and takes the one above it."""
        texts = [text for text in (prompt.text, *prompt.context) if weigh(text, idf)] or [prompt.text]
        organisms: set[Organism] = set()
        for text in texts:  # the nearest mention of each kind decides
            kinds = {organism.kind for organism in organisms}
            organisms |= {organism for organism in organisms_in(text) if organism.kind not in kinds}
        organisms -= {a for a in organisms for b in organisms if a != b and a.covers(b)}
        context = [text for text in texts[1:] if not _conflicts(organisms_in(text), organisms)]

        kind = _host_kind(organisms)
        hosts = {stem for o in organisms if o.kind == kind for stem in words(" ".join(o.names))}
        terms, setting = weigh(asked(texts[0]), idf), weigh(asked(" ".join(context)), idf)
        query = " ".join([texts[0], *(context[:3] if len(terms) < SHORT_POINT else ())])
        query = " ".join([query, *sorted(o.names[0] for o in organisms - organisms_in(query))])
        spaced = " ".join(["", *_tokens(query.lower()), ""])
        query = " ".join([query, *(s for s, name in SYMBOLS.items() if f" {name} " in spaced and len(s) > 1)])
        rare = [stem for stem, w in terms.items() if w >= RARE and stem not in setting and stem not in hosts]
        key = max(rare, key=terms.__getitem__, default="")
        setting = {stem: w for stem, w in setting.items() if stem not in terms and stem not in hosts}
        terms = {stem: weight for stem, weight in terms.items() if stem not in hosts}
        return cls(texts[0], query, frozenset(organisms), terms, setting, key)

    @property
    def enough(self) -> float:
        """The coverage that a sentence needs: most of a short point, and less of a long one."""
        count = max(1, len(self.terms))
        return min(0.65, 1.2 / count**0.5, 3 / count) * (0.6 if self.is_loose else 1.0)

    @property
    def is_generic(self) -> bool:
        """Whether the point means little without its headings, as "yield losses" does."""
        return len(self.terms) <= VAGUE_POINT and max(self.terms.values(), default=0.0) < RARE

    def narrow(self, filters: Filters) -> Filters:
        """Asks the index for the subject's host by name, so that better-studied ones don't crowd it out."""
        names = [name for o in dict.fromkeys(_organisms().values()) if self._is_host(o) for name in o.names]
        return replace(filters, require=(*filters.require, "|".join(names[:50]))) if names else filters

    def fit(self, sentence: str, surroundings: Iterable[str]) -> float:
        """1 if the sentence names the subject's host, 0 if it is about another organism, and else a half.

        The surroundings come nearest first, and the first that names any host decides.
        """
        named = organisms_in(sentence)
        if _conflicts(named, self.organisms):
            return 0.0
        if not self._host_kind or any(map(self._is_host, named)):
            return 1.0
        for text in () if self.is_loose else surroundings:
            if hosts := [o for o in organisms_in(text) if o.kind == self._host_kind]:
                return 0.5 * all(map(self._is_host, hosts))
        return 0.0

    def admits(self, title: str) -> bool:
        """Whether a work with this title is worth naming under the point."""
        return not _conflicts(organisms_in(title), self.organisms) and self.coverage(title) >= self.enough / 2

    def coverage(self, *texts: str) -> float:
        """The share of the point's terms that the texts hold."""
        return self._share(self.terms, *texts)

    @property
    def is_short(self) -> bool:
        """Whether each of its terms counts."""
        return len(self.terms) <= SHORT_POINT

    def misses(self, text: str) -> bool:
        """Whether the text lacks the key term of a short point, without which it is another point."""
        return bool(self.key) and self.is_short and not self.is_loose and not self._share({self.key: 1}, text)

    def phrases_in(self, texts: Sequence[str]) -> set[Pair]:
        """The point's pairs of words that the texts treat as one term, such as "genomic selection"."""
        pairs = [pair for pair in word_pairs(self.point) if self.terms.keys() >= set(pair)]
        both = {pair: [text for text in texts if _held(text) >= set(pair)] for pair in pairs}
        together = {pair: sum(pair in _pairs(text) for text in its) for pair, its in both.items()}
        return {pair for pair in pairs if together[pair] >= max(3, len(both[pair]) / 4)}

    def has_phrases(self, phrases: set[Pair], *texts: str) -> bool:
        return phrases <= frozenset().union(*map(_pairs, self._with_longs(texts)))

    def in_setting(self, *texts: str) -> float:
        return self._share(self.setting, *texts)

    def aboutness(self, title: str) -> float:
        """How far a title announces the point, in its setting and of its host."""
        host = not self._host_kind or any(map(self._is_host, organisms_in(title)))
        covered = (2 * self.coverage(title) + self.in_setting(title) * bool(self.setting)) / (
            2 + bool(self.setting)
        )
        return min(1.0, covered / min(1.0, 1.5 * self.enough)) * (1.0 if host else 0.6)

    def _share(self, weights: dict[str, float], *texts: str) -> float:
        if not weights:
            return 1.0
        held = {stem for text in self._with_longs(texts) for stem in _held(text).intersection(weights)}
        return math.fsum(weights[stem] for stem in held) / math.fsum(weights.values())

    def _with_longs(self, texts: Sequence[str]) -> list[str]:
        used = (short for short in self.shorts if any(re.search(rf"\b{short}s?\b", text) for text in texts))
        return [*texts, *map(self.shorts.__getitem__, used)]

    @functools.cached_property
    def _host_kind(self) -> str | None:
        return _host_kind(self.organisms)

    def _is_host(self, organism: Organism) -> bool:
        return organism.kind == self._host_kind and any(wanted.covers(organism) for wanted in self.organisms)


def _host_kind(organisms: Iterable[Organism]) -> str | None:
    """Authors seldom say that they mean humans, so a passage isn't required to."""
    kinds = {organism.kind for organism in organisms if organism.names[0] != "human"}
    return next((kind for kind in ("plant", "invertebrate", "vertebrate") if kind in kinds), None)


def _conflicts(named: Collection[Organism], wanted: Collection[Organism]) -> bool:
    """Whether, of some kind, only other organisms are named."""
    agreeing = {n.kind for n in named for w in wanted if w.covers(n)}
    rivals = {n.kind for n in named for w in wanted if n.kind == w.kind and not n.covers(w)}
    return bool(rivals - agreeing)


def weigh(text: str, idf: Callable[[str], float]) -> dict[str, float]:
    """The text's stems, by rarity. Numbers, and words that only outline a text, are left out."""
    return {stem: idf(token) for token in _tokens(text) for stem in _subject_stems(token)}


@functools.lru_cache(maxsize=50_000)
def _subject_stems(token: str) -> list[str]:
    if token.endswith(("-free", "‐free")):  # "gluten-free" is no mention of gluten
        return [f"{token[:-5].lower()}-free"]
    return [stem for stem in words(token) if stem not in OUTLINE_WORDS and not stem.isdigit()]
