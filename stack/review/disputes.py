"""Whether one sentence disputes another.

"X raises Y" and "X doesn't raise Y" embed almost alike, so left alone each would count as support for
the other. A sentence is read as claims: a cause, a direction, and what is affected.
"""

import functools
import re
from dataclasses import dataclass
from typing import Literal

from stack.index.keywords import words
from stack.review.cues import cue

_FILLER = frozenset(
    words("significantly greatly markedly plant level content study shown found reported trial also")
)


@dataclass(frozen=True)
class _Claim:
    cause: frozenset[str]
    direction: Literal["up", "down", "none", "denied"]
    affected: frozenset[str]
    reversed: bool


def disputes(a: str, b: str) -> bool:
    """For two sentences that are already known to be about the same thing."""
    if bool(cue("doubt").search(a)) != bool(cue("doubt").search(b)):
        return _overlap(_stems(a), _stems(b)) >= 0.6
    if _denies(a, b) or _denies(b, a):
        return True
    pairs = [
        (x.direction, y.direction)
        for x in _claims(a)
        for y in _claims(b)
        if "denied" not in (x.direction, y.direction)
        and x.reversed == y.reversed
        and _overlap(x.cause, y.cause) >= 0.6
        and _overlap(x.affected, y.affected) >= 0.6
    ]
    return bool(pairs) and all(x != y for x, y in pairs)


def _denies(denial: str, other: str) -> bool:
    """Whether `other` asserts, with no negation of its own, the words that `denial` negates."""
    if any(claim.direction in ("none", "denied") for claim in _claims(other)):
        return False
    return any(
        claim.direction == "denied"
        and claim.reversed == bool(cue("reversed cause").search(other))
        and _share(claim.cause, _stems(other)) >= 0.6
        and _share(claim.affected, _stems(other)) >= 0.7
        for claim in _claims(denial)
    )


@functools.lru_cache(maxsize=4096)
def _claims(sentence: str) -> tuple[_Claim, ...]:
    claims, subject = [], ""
    for clause in cue("new clause").split(cue("preamble").sub("", sentence).lower().replace("not only", "")):
        tokens = re.findall(r"[\w’'-]+", clause)
        for place, token in enumerate(tokens):
            negated = bool(cue("negation").fullmatch(token))
            if not (negated or _direction(token)) or not (place or subject):
                continue
            subject = " ".join(tokens[:place]) if _stems(" ".join(tokens[:place])) else subject
            rest = tokens[place + 1 :]
            direction: Literal["up", "down", "none", "denied"] = _direction(token) or "denied"
            if negated:
                verbs = [t for t in tokens[place : place + 4] if _direction(t) or cue("effect").fullmatch(t)]
                direction, rest = "none" if verbs else "denied", [t for t in rest if t not in verbs]
            cause, affected = subject, " ".join(rest)
            if {"is", "are", "was", "were", "been"} & set(tokens[max(0, place - 2) : place]) and "by" in rest[
                :3
            ]:
                cause, affected = affected, cause
            first = frozenset([stem for stem in words(affected) if stem not in _FILLER][:3])
            claims.append(_Claim(_stems(cause), direction, first, bool(cue("reversed cause").search(cause))))
            break
    return tuple(claims)


def _direction(word: str) -> Literal["up", "down"] | None:
    return "up" if cue("up").fullmatch(word) else "down" if cue("down").fullmatch(word) else None


def _stems(text: str) -> frozenset[str]:
    return frozenset(words(text)) - _FILLER


def _share(part: frozenset[str], whole: frozenset[str]) -> float:
    return len(part & whole) / len(part) if part else 0.0


def _overlap(a: frozenset[str], b: frozenset[str]) -> float:
    return max(_share(a, b), _share(b, a)) if min(_share(a, b), _share(b, a)) >= 0.3 else 0.0
