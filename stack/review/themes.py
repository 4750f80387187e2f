"""Divides a bare topic into an overview and themes.

A theme is a noun phrase that several articles use in the same connection, and that titles use too. It holds
the claims that use the phrase. So its heading is in the literature's own words, and fits every statement.
"""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stack.index.keywords import words
from stack.review.claims import Claim
from stack.review.cues import word_list
from stack.review.subject import OUTLINE_WORDS, SYMBOLS, Subject, organisms_in

OVERVIEW = "Overview"
WEAKEST = 0.04  # of the topic's best score, for a claim that helps to make a theme
FEWEST_ARTICLES = 3
_VAGUE = OUTLINE_WORDS | frozenset(words(word_list("vague")))
_HEADS = frozenset(words(word_list("head of a phrase")))
_BREAKS = (_VAGUE - _HEADS) | {"."}
_TOKEN = re.compile(r"\w[\w+/’'‐-]*|[^\w\s]")
_NO_NOUN = re.compile(r"(?:[^e]ed|ly|ous|ive|ic|[^ivmc]al|ical|ble|ful|ar|[^lt]ant|ize|ise|[^dl]ing)$|^\d")

Key = tuple[str, ...]  # a phrase's stems


@dataclass
class _Phrase:
    key: Key
    spelling: str
    appeal: float  # as a heading
    users: dict[Claim, float]  # by how far each is about the phrase


def divide(
    claims: Sequence[Claim], subject: Subject, most: int, size: int, idf: Callable[[str], float]
) -> list[tuple[str, list[Claim]]]:
    """(heading, claims), the overview first. Empty if the claims share no theme."""
    findings = [claim for claim in claims if claim.role != "question"]
    findings = [claim for claim in findings if claim.score >= WEAKEST * findings[0].score]
    free = set(sorted(findings, key=lambda claim: -claim.in_general().score)[min(2, size) :])
    phrases = _phrases(findings, claims, subject, idf)
    themes: list[tuple[str, list[Claim]]] = []
    while phrases and len(themes) < most - 1:
        phrase = max(phrases, key=lambda phrase: _worth(phrase, free, size))
        if not _worth(phrase, free, size):
            break
        held = [claim for claim in phrase.users if claim in free or claim.role == "question"]
        name = SYMBOLS.get(phrase.spelling, phrase.spelling)
        themes.append((name[0].upper() + name[1:] if name.split()[0].islower() else name, held))
        free -= set(held)
        phrases = [other for other in phrases if set(other.key).isdisjoint(set(phrase.key) - _HEADS)]
    if not themes:
        return []
    themed = {claim for _, held in themes for claim in held}
    return [(OVERVIEW, [claim.in_general() for claim in claims if claim not in themed]), *themes]


def _worth(phrase: _Phrase, free: set[Claim], size: int) -> float:
    """More, the better, the more and the more alike its claims are."""
    claims = [claim for claim in phrase.users if claim in free]
    scores = sorted(
        {
            claim.best.article.id: phrase.users[claim] * claim.score**0.7 for claim in reversed(claims)
        }.values(),
        reverse=True,
    )
    if len(scores) < FEWEST_ARTICLES or sum(map(phrase.users.__getitem__, claims)) < 2:
        return 0.0
    vectors = np.stack([claim.best.vector for claim in claims])
    alike = ((vectors @ vectors.T).sum() - len(claims)) / (len(claims) * (len(claims) - 1))
    return (sum(scores[:size]) + sum(scores[size:]) / 3) * max(0.02, float(alike)) ** 0.5 * phrase.appeal


def _phrases(
    findings: Sequence[Claim], claims: Sequence[Claim], subject: Subject, idf: Callable[[str], float]
) -> list[_Phrase]:
    kinds, known = {organism.kind for organism in subject.organisms}, _VAGUE | set(words(subject.query))
    spellings: dict[Key, Counter[str]] = defaultdict(Counter)
    for claim in findings:
        for key, spelling in _noun_phrases(_spelt_out(claim), _BREAKS | known):
            spellings[key][spelling] += 1
    runs = {claim: _run(_stems(_spelt_out(claim))) for claim in claims}
    titles = _run(_stems(". ".join({title for claim in findings for title in claim.best.titles})))
    initials, phrases = "".join(word[0] for word in re.findall(r"\w+", subject.point.upper())), []
    for key, spelt in spellings.items():
        spelling = spelt.most_common(1)[0][0]
        if spelt.total() < 2 or not (titled := titles.count(_run(key))):
            continue
        restates = set(words(spelling)) <= known or (subject.terms and subject.coverage(spelling) >= 0.5)
        restates = restates or (spelling.isupper() and spelling in initials)  # "NUE"
        is_a_place = spelling.istitle() and spelling.replace(" ", "").isalpha()
        if not (restates or is_a_place or kinds & {organism.kind for organism in organisms_in(spelling)}):
            # One word must be a rare one to say anything: "linalool", but not "disease".
            appeal = 1.0 if len(key) > 1 else min(1.0, (idf(spelling) - 3.5) / 2)
            users = {claim: _dwells(claim, spelling) for claim in claims if _run(key) in runs[claim]}
            phrases.append(_Phrase(key, spelling, appeal * min(titled, 4) ** 0.5, users))
    return [phrase for phrase in phrases if phrase.appeal > 0]


def _dwells(claim: Claim, phrase: str) -> float:
    """Less where the phrase is one item of a list, as cold is in "salt, drought and cold"."""
    last, first = re.escape(phrase.split()[-1]), re.escape(phrase.split()[0])
    listed = re.search(rf"(?i)(?:\w,| and| or) {first}|{last},? (?:and|or) ", _spelt_out(claim))
    return 0.35 if listed else 1.0


def _spelt_out(claim: Claim) -> str:
    """The sentence, with long forms for its abbreviations."""
    quotation = claim.best.quotation
    text = quotation.text
    for short, long in quotation.abbreviations:
        text = re.sub(rf"\b{short}s?\b", long.replace("\\", ""), text)
    return text


def _noun_phrases(text: str, openers: frozenset[str]) -> Iterator[tuple[Key, str]]:
    """Runs of up to three content words that follow an opener, and end like a noun phrase."""
    tokens, stems = ["", *_TOKEN.findall(text), ""], [".", *_stems(text), "."]
    for end in range(2, len(tokens)):
        if stems[end] not in _BREAKS or _NO_NOUN.search(tokens[end - 1]):
            continue
        for start in range(end - 1, max(0, end - 4), -1):
            if stems[start] in _BREAKS:
                break
            is_an_epithet = tokens[start - 1] == "." or (start > 2 and tokens[start - 1].istitle())
            if stems[start - 1] in openers and not is_an_epithet:
                phrase = " ".join(tokens[start:end])
                yield (
                    tuple(stems[start:end]),
                    phrase.lower() if start == 1 and phrase[1:].islower() else phrase,
                )


def _stems(text: str) -> list[str]:
    return [_stem(token) for token in _TOKEN.findall(text)]


@functools.lru_cache(maxsize=50_000)
def _stem(token: str) -> str:
    """A full stop for a stop word or a mark, at which a phrase ends."""
    return "".join(words("locus" if token == "loci" else token)) or "."


def _run(stems: Sequence[str]) -> str:
    """For finding one run of stems in another."""
    return f" {' '.join(stems)} "
