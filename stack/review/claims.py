"""Groups the sentences that say the same into claims, and weighs each claim."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.cluster.hierarchy import DisjointSet, fcluster, linkage
from scipy.spatial.distance import squareform

from stack.corpus.tables import Article
from stack.review import roles
from stack.review.cues import cue
from stack.review.disputes import disputes
from stack.review.evidence import Candidate
from stack.review.results import Statement

SAME = 0.52  # mean similarity within a claim
RELATED = 0.25  # from here up, a sentence lends some weight to a claim
RIVAL = 0.15  # and from here up, it may be read as disputing it
SHARED_WORK = 0.12  # what citing the same work adds to similarity
OTHER_NAMES = 0.2  # what naming only different genes or cultivars takes from it
ACCLAIM = 0.4  # the power by which it counts that the point's passages cite the claim's works
MOST_CONTRARY = 2
_NAME = re.compile(r"\b(?![A-Z]{1,2}\d[A-Z]?\b)[a-zA-Z]{2,}-?\d[\w;.-]*\b")  # SUB1A or IR64, but not CH4
_FIGURE = re.compile(r"(?<![\w.-])(?!(?:19|20)\d\d\b)\d")


@dataclass(eq=False)
class Claim:
    members: list[Candidate]  # one for each article, nearest the mean first
    role: roles.Role
    rivals: list[Candidate]  # related sentences, among which some may dispute it
    author_groups: int
    agreement: float  # independent articles that say it or something near, counted by degree
    score: float

    @property
    def best(self) -> Candidate:
        return self.members[0]

    @property
    def relevance(self) -> float:
        return max(member.relevance for member in self.members)

    def in_general(self) -> "Claim":
        """Scored for an overview, which wants what many say rather than one gene or one study."""
        particular = _names(self.best) or " et al" in self.best.quotation.text
        return replace(self, score=self.score * self.agreement**0.5 * (0.25 if particular else 1.0))

    def contrary(self, chosen: Candidate) -> list[Candidate]:
        against = (r for r in self.rivals if r.article.id != chosen.article.id and _disputes(chosen, r))
        return _one_for_each_article(against)[:MOST_CONTRARY]

    def statement(self, chosen: Candidate, contrary: Sequence[Candidate]) -> Statement:
        return Statement(
            **vars(chosen.quotation),
            support=len(self.members),
            author_groups=self.author_groups,
            cited_works=len({work for member in self.members for work in member.quotation.works}),
            alternatives=tuple(member.quotation for member in self.members if member is not chosen),
            contrary=tuple(candidate.quotation for candidate in contrary),
        )


def similarity(a: Candidate, b: Candidate) -> float:
    return float(_similarities([a, b])[0, 1])


def group(candidates: Sequence[Candidate]) -> list[Claim]:
    """Claims, best first. A guess never counts as support for a finding."""
    claims = []
    for role in ("finding", "method", "question"):
        if peers := [candidate for candidate in candidates if candidate.role == role]:
            similar = _similarities(peers)
            for rows in _clusters(similar):
                claims += _claims(peers, rows, similar)
    return sorted(claims, key=lambda claim: -claim.score)


def author_groups(articles: Sequence[Article]) -> int:
    """Articles that share an author, by family name and initial, are one group."""
    groups = DisjointSet(range(len(articles)))
    first_seen: dict[str, int] = {}
    for place, article in enumerate(articles):
        for author in article.authors:
            family, _, given = author.casefold().partition(",")
            name = f"{family} {given.strip()[:1]}"
            groups.merge(place, first_seen.setdefault(name, place))
    return int(groups.n_subsets)


def _similarities(candidates: Sequence[Candidate]) -> np.ndarray:
    vectors = np.stack([candidate.vector for candidate in candidates])
    terms = _matrix([candidate.terms for candidate in candidates])
    works = _matrix([dict.fromkeys(candidate.quotation.works, 1.0) for candidate in candidates])
    names = _matrix([dict.fromkeys(_names(candidate), 1.0) for candidate in candidates])
    differ = np.outer(names.any(axis=1), names.any(axis=1)) & (names @ names.T == 0)
    similar = (vectors @ vectors.T + terms @ terms.T) / 2
    return similar + SHARED_WORK * (works @ works.T > 0) - OTHER_NAMES * differ


def _names(candidate: Candidate) -> list[str]:
    return [name.lower().removeprefix("os") for name in _NAME.findall(candidate.quotation.text)]


def _matrix(rows: Sequence[dict[str, float]]) -> np.ndarray:
    columns = {key: place for place, key in enumerate(dict.fromkeys(key for row in rows for key in row))}
    matrix = np.zeros((len(rows), len(columns)), np.float32)
    for place, row in enumerate(rows):
        matrix[place, [columns[key] for key in row]] = list(row.values())
    return matrix


def _clusters(similar: np.ndarray) -> list[list[int]]:
    if len(similar) == 1:
        return [[0]]
    tree = linkage(squareform((2 - similar).astype(float), checks=False), "average")
    labels = fcluster(tree, 2 - SAME, "distance")
    return [np.flatnonzero(labels == label).tolist() for label in dict.fromkeys(labels)]


def _claims(peers: Sequence[Candidate], rows: list[int], similar: np.ndarray) -> list[Claim]:
    """One claim for each side, where a cluster holds a disagreement."""
    vectors = np.stack([peers[row].vector for row in rows])
    # Two sentences are equally near their mean, and then the more relevant one goes first.
    nearness = dict(zip(rows, (vectors @ vectors.mean(axis=0)).round(3).tolist(), strict=True))
    rows = sorted(rows, key=lambda row: -nearness[row])
    against = [row for row in rows[1:] if _disputes(peers[rows[0]], peers[row])]
    members = _one_for_each_article(peers[row] for row in rows if row not in against)
    related = [row for row in np.argsort(-similar[rows[0]], kind="stable") if similar[rows[0], row] >= RIVAL]
    rivals = [peers[row] for row in related if peers[row].role == "finding" and peers[row] not in members]
    groups = author_groups([member.article for member in members])
    nearest = _one_for_each_article(peers[row] for row in related if row not in against)
    degrees = [(similar[rows[0], peers.index(peer)] - RELATED) / (SAME - RELATED) for peer in nearest]
    agreement = max(1.0, float(np.clip(degrees, 0, 1).sum()) * groups / len(members))
    claim = Claim(members, members[0].role, rivals, groups, agreement, _score(members, agreement))
    return [claim, *(_claims(peers, against, similar) if against else ())]


def _score(members: Sequence[Candidate], agreement: float) -> float:
    """Agreement alone favours truisms, so it counts by its logarithm, beside relevance and detail."""
    best = members[0]
    relevance = (best.relevance + max(member.relevance for member in members)) / 2
    text = best.quotation.text
    if best.role == "question":
        detail = 1.0 if cue("gap").search(text) else 0.5
    else:
        detail = 1.5 if _names(best) or _FIGURE.search(text) else 0.6 if cue("truism").search(text) else 1.0
    return (
        relevance
        * detail
        * (1 + 0.4 * math.log(agreement))
        * max(a for member in members for a in member.acclaim.values()) ** ACCLAIM
    )


def _disputes(a: Candidate, b: Candidate) -> bool:
    return disputes(a.quotation.text, b.quotation.text)


def _one_for_each_article(candidates: Iterable[Candidate]) -> list[Candidate]:
    first: dict[str, Candidate] = {}
    for candidate in candidates:
        first.setdefault(candidate.article.id, candidate)
    return list(first.values())
