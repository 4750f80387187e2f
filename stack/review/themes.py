"""Divides a bare topic into themes: clusters of its claims, each headed by the phrases that set it apart."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from stack.index.keywords import words
from stack.review.claims import Claim
from stack.review.cues import word_list
from stack.review.subject import OUTLINE_WORDS, Subject, organisms_in

CONSIDERED = 100  # of the best claims
CLAIMS_FOR_A_THEME = 5  # on average; fewer make headings that mean little
OVERVIEW = "Overview"
_VAGUE = OUTLINE_WORDS | frozenset(words(word_list("vague")))
_HEADS = frozenset(words(word_list("head of a phrase")))
_BEFORE_A_NOUN = frozenset(["", *word_list("before a noun").split()])
_TOKEN = re.compile(r"\w[\w+/’'‐-]*|[^\w\s]")
_NO_NOUN = re.compile(r"(?:[^e]ed|ly|ous|ive|ic|[^ivmc]al|ical|ble|ful|ar|[^lt]ant|ize|ise)$|^\d")

Key = tuple[str, ...]  # a phrase's stems


def divide(
    claims: Sequence[Claim], subject: Subject, most: int, size: int, idf: Callable[[str], float]
) -> list[tuple[str, list[Claim]]]:
    """(heading, claims), the most agreed on first. Too few claims make one theme with no heading."""
    findings = [claim for claim in claims if claim.role != "question"][:CONSIDERED]
    count = min(most + 2, len(findings) // CLAIMS_FOR_A_THEME)  # two spare clusters take the strays
    if min(most, count) < 2:
        return [("", list(claims))]
    vectors = np.stack([claim.best.vector for claim in findings])
    labels = fcluster(linkage(vectors, "ward"), count, "maxclust")
    clusters = [[findings[row] for row in np.flatnonzero(labels == label)] for label in dict.fromkeys(labels)]
    clusters.sort(key=lambda cluster: -sum(claim.score for claim in cluster[: 2 * size]))

    spellings: dict[Key, Counter[str]] = defaultdict(Counter)
    for member in (member for claim in findings for member in claim.members):
        for key, phrase in _phrases(member.quotation.text, subject):
            spellings[key][phrase] += 1
    stems = {claim: " ".join(["", *_stems(claim.best.quotation.text), ""]) for claim in claims}
    # A phrase that nobody puts in a title makes a poor heading.
    titles = " ".join(["", *_stems(". ".join({c.best.article.title or "" for c in findings})), ""])
    runs = {key: f" {' '.join(key)} " for key, spelt in spellings.items() if spelt.total() > 1}
    users = {key: {c for c in claims if run in stems[c]} for key, run in runs.items() if run in titles}
    appeal = {
        key: min(1.0, idf(spellings[key].most_common(1)[0][0]) / 4) ** 2 if len(key) == 1 else 1.5
        for key in users
    }

    themes: list[tuple[str, list[Claim]]] = []
    for cluster in clusters:
        if len(themes) < most - 1 and (keys := _keys(cluster, users, appeal, set(findings))):
            held = [claim for claim in cluster if any(claim in users[key] for key in keys)]
            questions = [c for c in claims if c.role == "question" and c in users[keys[0]]]
            heading = " and ".join(_spelling(spellings[key], held) for key in keys)
            heading = heading[0].upper() + heading[1:] if heading.split()[0].islower() else heading
            themes.append((heading, held + questions))
            users = {key: its for key, its in users.items() if not _overlaps(key, keys)}
    if not themes:
        return [("", list(claims))]
    themed = {claim for _, held in themes for claim in held}
    rest = sorted((claim for claim in claims if claim not in themed), key=lambda claim: -claim.generality)
    return [(OVERVIEW, rest), *themes]


def _keys(
    cluster: list[Claim], users: dict[Key, set[Claim]], appeal: dict[Key, float], findings: set[Claim]
) -> list[Key]:
    """One or two phrases that several of the cluster's articles use, and other clusters seldom."""

    def worth(key: Key) -> float:
        inside = [claim for claim in cluster if claim in users[key]]
        if len({claim.best.article.id for claim in inside}) < 2:
            return 0.0
        own = len(users[key].intersection(cluster)) / len(users[key] & findings)
        return sum(claim.score**0.5 for claim in inside) * own * appeal[key]

    first = max(users, key=worth, default=None)
    if first is None or not worth(first):
        return []
    others = [key for key in users if not _overlaps(key, [first])]
    second = max(others, key=worth, default=None)
    return [first, second] if second and worth(second) >= worth(first) * 0.7 else [first]


def _overlaps(key: Key, keys: list[Key]) -> bool:
    return any(set(key) & set(other) for other in keys)


def _spelling(spellings: Counter[str], claims: list[Claim]) -> str:
    phrase = spellings.most_common(1)[0][0]
    explained = dict(pair for claim in claims for pair in claim.best.quotation.abbreviations)
    return explained.get(phrase.removesuffix("s"), phrase)


@functools.lru_cache(maxsize=50_000)
def _stem(token: str) -> str:
    """A full stop for a stop word or a mark, at which a phrase ends."""
    return "".join(words(token)) or "."


def _stems(text: str) -> list[str]:
    return [_stem(token) for token in _TOKEN.findall(text)]


def _phrases(text: str, subject: Subject) -> Iterator[tuple[Key, str]]:
    """Runs of up to three content words that stand where a noun phrase would, and add to the topic."""
    tokens, stems = ["", *_TOKEN.findall(text), ""], [".", *_stems(text), "."]
    kinds, known = {o.kind for o in subject.organisms}, _VAGUE | set(words(subject.query))
    for end in range(2, len(tokens)):
        if stems[end] != "." or _NO_NOUN.search(tokens[end - 1]):
            continue
        for start in range(end - 1, max(0, end - 4), -1):
            key, phrase = tuple(stems[start:end]), " ".join(tokens[start:end])
            if key[0] == "." or (key[0] in _VAGUE - _HEADS) or key[-1] in _VAGUE - _HEADS:
                break
            if start == 1 and phrase[1:].islower():
                phrase = phrase[0].lower() + phrase[1:]
            opens = tokens[start - 1].lower() in _BEFORE_A_NOUN or stems[start - 1] in _VAGUE
            is_a_place_or_person = phrase.istitle() and phrase.replace(" ", "").isalpha()
            restates = (
                set(words(phrase)) <= known
                or subject.coverage(phrase) >= subject.enough * bool(subject.terms) > 0
            )
            if opens and not (
                restates or is_a_place_or_person or kinds & {o.kind for o in organisms_in(phrase)}
            ):
                yield key, phrase
