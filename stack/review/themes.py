"""Divides a bare topic into themes.

A theme is a noun phrase that separate claims share, and it holds just the claims that use the phrase. So
its heading is in the literature's own words, and is true of every statement below it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from stack.index.keywords import words
from stack.review.claims import Claim
from stack.review.cues import word_list
from stack.review.subject import OUTLINE_WORDS, Subject, organisms_in

OVERVIEW = "Overview"
FEWEST_CLAIMS = 2
CONSIDERED = 80  # of the best claims
_VAGUE = OUTLINE_WORDS | frozenset(words(word_list("vague")))
_HEADS = frozenset(words(word_list("head of a phrase")))
_TOKEN = re.compile(r"\w[\w+/’'‐-]*|[^\w\s]")
_NO_NOUN = re.compile(r"(?:[^e]ed|ly|ous|ive|ic|[^ivmc]al|ical|ble|ful|ar|[^t]ant|ize|ise)$|^\d")
_BEFORE_A_NOUN = frozenset(["", *word_list("before a noun").split()])

Key = tuple[str, ...]


def divide(
    claims: Sequence[Claim], subject: Subject, most: int, size: int, idf: Callable[[str], float]
) -> list[tuple[str, list[Claim]]]:
    """(heading, claims), the overview first. Too few claims make one theme with no heading."""
    findings = [claim for claim in claims if claim.role != "question"][:CONSIDERED]
    holders: dict[Key, dict[Claim, None]] = defaultdict(dict)
    spellings: dict[Key, Counter[str]] = defaultdict(Counter)
    for claim in findings:
        for member in claim.members:
            for key, phrase in _phrases(member.quotation.text, subject):
                spellings[key][phrase] += 1
    stems = {claim: " ".join(["", *_stems(claim.best.quotation.text), ""]) for claim in claims}
    for key, spelt in spellings.items():
        if spelt.total() > 1:
            holders[key] = {claim: None for claim in claims if f" {' '.join(key)} " in stems[claim]}

    themes: list[tuple[str, list[Claim]]] = []
    free = set(findings[min(2, size) :])  # the very best open the review, whatever their theme

    def worth(key: Key) -> float:
        held = [claim for claim in holders[key] if claim in free]
        scores = list({claim.best.article.id: claim.score for claim in reversed(held)}.values())[-size:]
        rarity = max(map(idf, spellings[key].most_common(1)[0][0].split()))
        return (
            sum(scores)
            * min(rarity, 5)
            * (1.5 if len(key) > 1 else 1)
            * (len(scores) >= min(size, FEWEST_CLAIMS))
        )

    while len(themes) < most - 1 and holders and worth(key := max(holders, key=worth)):
        phrase = spellings[key].most_common(1)[0][0]
        held = [claim for claim in holders[key] if claim in free or claim.role == "question"]
        themes.append((phrase[0].upper() + phrase[1:] if phrase.split()[0].islower() else phrase, held))
        free -= set(held)
        holders = {other: its for other, its in holders.items() if set(other).isdisjoint(set(key) - _HEADS)}
    themed = {claim for _, held in themes for claim in held}
    return [(OVERVIEW if themes else "", [claim for claim in claims if claim not in themed]), *themes]


def _stems(text: str) -> list[str]:
    return ["".join(words(token)) or "." for token in _TOKEN.findall(text)]


def _phrases(text: str, subject: Subject) -> Iterator[tuple[Key, str]]:
    """Runs of up to three content words that stand where a noun phrase would, and add to the topic."""
    tokens, stems = ["", *_TOKEN.findall(text), ""], [".", *_stems(text), "."]
    for end in range(2, len(tokens)):
        if stems[end] != "." or _NO_NOUN.search(tokens[end - 1]):
            continue
        for start in range(end - 1, max(0, end - 4), -1):
            key, phrase = tuple(stems[start:end]), " ".join(tokens[start:end])
            if key[0] == "." or (key[0] in _VAGUE and start < end - 1) or key[-1] in _VAGUE - _HEADS:
                break
            new = set(words(phrase)) - _VAGUE - subject.terms.keys()
            hosts = {organism.kind for organism in organisms_in(phrase)} & {o.kind for o in subject.organisms}
            if (
                new
                and not hosts
                and (tokens[start - 1].lower() in _BEFORE_A_NOUN or stems[start - 1] in _VAGUE)
            ):
                yield key, phrase[0].lower() + phrase[1:] if start == 1 and phrase[1:].islower() else phrase
