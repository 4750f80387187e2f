"""Whether one sentence disputes another.

"X raises Y" and "X doesn't raise Y" embed almost alike, so left alone each would count as support for
the other. A sentence is read as effects: a cause, a direction, and what is affected.
"""

import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from stack.index.keywords import words
from stack.review.cues import cue, word_list
from stack.review.subject import SYMBOLS

SAME = 0.6  # the share of stems at which two phrases name the same thing
_FILLER = frozenset(words(word_list("filler")))
_TOKEN = re.compile(r"(?i:no[ -]till\w*)|[\w’'+-]+|[,()]")


@dataclass(frozen=True)
class _Effect:
    cause: frozenset[str]
    direction: str  # "up", "down" or "none"
    affected: tuple[str, ...]
    reversed: bool


def disputes(a: str, b: str) -> bool:
    """For two sentences that are already known to be about the same thing."""
    if bool(cue("doubt").search(a)) != bool(cue("doubt").search(b)):
        return _alike(_stems(a), _stems(b))
    pairs = [
        (x.direction, y.direction)
        for x in _effects(a)
        for y in _effects(b)
        if x.reversed == y.reversed
        and _same_outcome(x.affected, y.affected)
        and _same_cause(x.cause, y.cause)
    ]
    return all(x != y for x, y in pairs) if pairs else _denies(a, b) or _denies(b, a)


def _denies(denial: str, other: str) -> bool:
    """Whether `other` asserts, with no negation of its own, the words around the negation in `denial`."""
    if cue("negation").search(other) or bool(cue("reversed cause").search(denial)) != bool(
        cue("reversed cause").search(other)
    ):
        return False
    for clause in _clauses(denial):
        if negation := cue("negation").search(clause):
            before, after = _stems(clause[: negation.start()]), _stems(clause[negation.end() :], most=4)
            if (
                len(after) > 1
                and _share(before, _stems(other)) >= SAME
                and _share(after, _stems(other)) > 0.7
            ):
                return True
    return False


@functools.lru_cache(maxsize=4096)
def _effects(sentence: str) -> tuple[_Effect, ...]:
    effects = []
    subject: list[str] = []  # a clause with none of its own has that of the one before
    for clause in _clauses(sentence):
        tokens = _TOKEN.findall(clause)
        verbs = [place for place in range(len(tokens)) if _direction(tokens, place)]
        if verbs and _stems(" ".join(tokens[: verbs[0]])):
            subject = tokens[: verbs[0]]
        agents = [
            word
            for place, token in enumerate(tokens)
            if cue("before a cause").fullmatch(token)
            for word in _noun_phrase(tokens[place + 1 :])
        ]
        for place in verbs:
            after = tokens[place + 1 :]
            affected = list(_noun_phrase(after[1:] if after[:1] in (["of"], ["in"], ["on"]) else after))
            cause = " ".join(subject + agents if place else agents or subject)
            if not _stems(" ".join(affected)) or (place and cue("passive").search(" ".join(tokens[:place]))):
                affected, cause = subject, " ".join(agents)
            is_reversed = bool(cue("reversed cause").search(cause))
            what = tuple(_ordered(" ".join(affected))[:4])
            effects.append(_Effect(_stems(cause) - set(what), _direction(tokens, place), what, is_reversed))
    return tuple(effects)


def _clauses(sentence: str) -> list[str]:
    return cue("new clause").split(cue("preamble").sub("", sentence))


def _direction(tokens: list[str], place: int) -> str:
    word, before = tokens[place], tokens[max(0, place - 3) : place + 1]
    direction = "up" if cue("up").fullmatch(word) else "down" if cue("down").fullmatch(word) else ""
    if not direction and not cue("effect").fullmatch(word):
        return ""
    return "none" if cue("negation").search(" ".join([*before, ""])) else direction


def _noun_phrase(tokens: Iterable[str]) -> Iterator[str]:
    """The words up to the next preposition, verb of change or mark."""
    for token in tokens:
        if token not in ("the", "a", "an", "and", "of", "(", ")") and (
            not words(token) or _direction([token], 0)
        ):
            return
        yield token


def _same_outcome(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    """The shorter phrase's last word is its head: "oxide emission" is not "oxide reductase"."""
    shorter, longer = sorted((a, b), key=len)
    return bool(shorter) and shorter[-1] in longer and _alike(frozenset(a), frozenset(b))


def _same_cause(a: frozenset[str], b: frozenset[str]) -> bool:
    """Two genes of a family may well differ, so a name with a digit has to be in both."""
    return _alike(a, b) and not any(character.isdigit() for stem in a ^ b for character in stem)


def _stems(text: str, most: int | None = None) -> frozenset[str]:
    return frozenset(_ordered(text)[:most])


def _ordered(text: str) -> list[str]:
    spelt_out = re.sub(r"\w+", lambda word: SYMBOLS.get(word[0], word[0]), text)
    return [stem for stem in words(spelt_out) if stem not in _FILLER and not stem.isdigit()]


def _share(part: frozenset[str], whole: frozenset[str]) -> float:
    return len(part & whole) / len(part) if part else 0.0


def _alike(a: frozenset[str], b: frozenset[str]) -> bool:
    smaller, larger = sorted((_share(a, b), _share(b, a)))
    return larger >= SAME and smaller >= SAME / 3
