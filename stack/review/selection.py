"""Chooses a review's statements from its points' claims, so that nothing is said twice or by one voice."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from stack.review import roles
from stack.review.claims import Claim, similarity
from stack.review.evidence import Candidate, overlap
from stack.review.results import Statement

REPEATS = 0.42  # a sentence this similar to an earlier one of its point repeats it
SAME_WORDS = 0.5  # between points, whose vectors have different origins, only words are compared
FRESH = 1.0  # in votes: what a sentence adds that nobody else says
FEW = 5  # statements that are reordered among themselves
# Of a point's best relevance: a short answer beats a padded one. No sentence covers a long point, so there
# relevance says less.
WEAKEST, WEAKEST_FOR_A_LONG_POINT = 0.22, 0.08


@dataclass(eq=False)
class Choice:
    claim: Claim
    sentence: Candidate
    contrary: list[Candidate]


@dataclass(eq=False)
class Slot:
    """A place in the review to fill: a point, a theme, or a section's open questions."""

    claims: list[Claim]  # best first
    size: int
    accepts: frozenset[roles.Role]
    is_short: bool = True
    chosen: list[Choice] = field(default_factory=list)

    def eligible(self) -> list[Claim]:
        floor = WEAKEST if self.is_short else WEAKEST_FOR_A_LONG_POINT
        floor *= max((claim.relevance for claim in self.claims), default=0)
        return [claim for claim in self.claims if claim.role in self.accepts and claim.relevance >= floor]

    def ranked(self) -> list[Claim]:
        """By score, and by how much they add, for their length, of what the point's articles keep saying."""
        covered = {pair for choice in self.chosen for pair in choice.sentence.wording}

        def worth(claim: Claim) -> float:
            added = sum(votes for pair, votes in claim.best.wording.items() if pair not in covered)
            return claim.score**0.7 * (FRESH + added) / (len(claim.best.quotation.text.split()) + 5)

        return sorted(self.eligible(), key=worth, reverse=True)

    def statements(self) -> list[Statement]:
        """The best few first. Among each few, a choice follows the one that it is most like."""
        ordered = self.chosen[:1]
        for start in range(1, len(self.chosen), FEW):
            rest = self.chosen[start : start + FEW]
            while rest:
                ordered.append(max(rest, key=lambda c: similarity(c.sentence, ordered[-1].sentence)))
                rest.remove(ordered[-1])
        return [choice.claim.statement(choice.sentence, choice.contrary) for choice in ordered]


def _is_outnumbered(claim: Claim, sentence: Candidate, slot: Slot) -> bool:
    """The larger side of a dispute is the statement, and the smaller its contrary evidence."""
    against = set(claim.contrary(sentence))
    return any(
        len(o.members) > len(claim.members) and against.intersection(o.members) for o in slot.eligible()
    )


class Selection:
    def __init__(self, tag: roles.Tag, slots: Sequence[Slot]) -> None:
        self._tag = tag
        self._tagged: dict[str, roles.Role] = {}
        statements = sum(min(slot.size, len(slot.claims)) for slot in slots)
        articles = {member.article.id for slot in slots for claim in slot.claims for member in claim.members}
        self._most_from_one = max(2, statements // 8, min(4, statements // max(1, len(articles))))
        self._quoted: Counter[str] = Counter()
        self._said: list[Candidate] = []
        self._spent: set[str] = set()  # sentences that are quoted, or stand behind a quoted one

    def fill(self, slots: Sequence[Slot]) -> None:
        """The slots take turns, so an early point doesn't use up the evidence of a later one."""
        self._label([claim.best for slot in slots for claim in slot.ranked()[: slot.size]])
        for _ in range(max((slot.size for slot in slots), default=0)):
            for slot in slots:
                if len(slot.chosen) < slot.size and (found := self._next(slot)):
                    self.take(slot, *found)

    def take(self, slot: Slot, claim: Claim, sentence: Candidate) -> None:
        contrary = [c for c in claim.contrary(sentence) if c.quotation.text not in self._spent]
        slot.chosen.append(Choice(claim, sentence, contrary))
        self._quoted[sentence.article.id] += 1
        self._said += [sentence, *contrary]
        self._spent |= {candidate.quotation.text for candidate in (*claim.members, *contrary)}

    def has_used(self, sentence: Candidate) -> bool:
        return any(sentence.quotation.text == said.quotation.text for said in self._said)

    def role(self, sentence: Candidate) -> roles.Role:
        self._label([sentence])
        return self._tagged[sentence.quotation.text] if sentence.role == "finding" else sentence.role

    def _label(self, sentences: Iterable[Candidate]) -> None:
        """The tagger is the slow part, so it sees only the shortlist, and each sentence once."""
        texts = sorted({s.quotation.text for s in sentences if s.role == "finding"} - self._tagged.keys())
        self._tagged.update(zip(texts, roles.by_tagger(texts, self._tag), strict=True))

    def _next(self, slot: Slot) -> tuple[Claim, Candidate] | None:
        here = Counter(choice.sentence.article.id for choice in slot.chosen)
        for claim in slot.ranked():
            if any(member.quotation.text in self._spent for member in claim.members):
                continue
            has_room = (
                member
                for member in claim.members
                if self._quoted[member.article.id] < self._most_from_one
                and here[member.article.id] < max(1, slot.size // 3, self._most_from_one - 2)
            )
            if (sentence := next(has_room, None)) and not self._repeats(sentence, slot):
                if claim.role == "finding":
                    claim.role = self.role(sentence)
                if claim.role in slot.accepts and not _is_outnumbered(claim, sentence, slot):
                    return claim, sentence
        return None

    def _repeats(self, sentence: Candidate, slot: Slot) -> bool:
        return any(similarity(sentence, choice.sentence) >= REPEATS for choice in slot.chosen) or any(
            overlap(sentence.terms, said.terms) >= SAME_WORDS for said in self._said
        )
