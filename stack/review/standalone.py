"""Whether a sentence can be read away from its paragraph. The rules err towards refusing: a library has
other sentences, and a reader has no other context.
"""

import re

from stack.review.cues import cue

FEWEST_WORDS, MOST_WORDS = 7, 60
OWN_VOICE = "speaks of its own article"
FLAWS = (
    OWN_VOICE,
    "points to a figure or section",
    "points back",
    "has debris",
    "says only that there is research",
    "has a label of its own article",
)
_OPENING = re.compile(r"[A-Z0-9α-ω“‘\"]|[a-z]+[A-Z0-9-]")  # a capital, or a name such as miR156
_ENDING = re.compile(r"\.[”’\")]?$")
_AFTER_A_CONNECTIVE = re.compile(r" +(?!(?:far|to|of|much|many)\b)|(?<=,) +")  # not "Thus far"


def trim(sentence: str) -> tuple[str, str]:
    """Splits off leading connectives: ("However,", "yields fell.")."""
    start = 0
    while (word := cue("connective").match(sentence, start)) and (
        space := _AFTER_A_CONNECTIVE.match(sentence, word.end())
    ):
        start = space.end()
    return sentence[:start].strip(), sentence[start:]


def flaw(sentence: str, own_voice: bool = False) -> str | None:
    """Why the sentence can't stand alone, even when trimmed. An abstract may speak in its own voice."""
    trimmed, text = trim(sentence)
    if not FEWEST_WORDS <= len(text.split()) <= MOST_WORDS:
        return "is too short or too long"
    balanced = all(text.count(left) == text.count(right) for left, right in ("()", "[]", "“”"))
    if not (balanced and _ENDING.search(text) and (trimmed or _OPENING.match(text))):
        return "is not a whole sentence"
    if own_voice:
        text = cue("own study").sub("we", text)
    return next(
        (name for name in FLAWS if not (own_voice and name == OWN_VOICE) and cue(name).search(text)), None
    )
