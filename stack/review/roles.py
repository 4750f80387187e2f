"""Keeps findings apart from methods and from guesses: by plain cues first, and then by the tagger."""

from collections.abc import Callable, Sequence
from typing import Literal

from stack.review.cues import cue

Role = Literal["finding", "method", "question"]
Tag = Callable[[list[str]], Sequence[tuple[str, float]]]  # sentences to (label, confidence)

SURE = 0.8  # the tagger learned from Results sections, and below this it is often wrong on citing sentences
_ROLES: dict[str, Role] = {
    "method": "method",
    "goal": "method",
    "hypothesis": "question",
    "problem": "question",
}


def by_cues(sentence: str, section: str = "") -> Role:
    if cue("gap").search(sentence) or cue("guess").search(cue("afterthought").split(sentence)[0]):
        return "question"
    return "method" if cue("methods section").search(section) or cue("method").search(sentence) else "finding"


def wanted(prompt: str, methods: bool) -> frozenset[Role]:
    """What a point's statements may be."""
    if cue("asks for questions").search(prompt):
        return frozenset()  # its section's open questions answer it
    return frozenset(
        ("finding", "method") if methods or cue("asks for methods").search(prompt) else ("finding",)
    )


def by_tagger(sentences: list[str], tag: Tag) -> list[Role]:
    """For sentences that the cues took for findings."""
    labels = tag(sentences) if sentences else ()
    return [_ROLES.get(label, "finding") if confidence >= SURE else "finding" for label, confidence in labels]
