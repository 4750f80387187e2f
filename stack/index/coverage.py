"""Whether the library has evidence on a query at all.

It goes by words alone. A cosine means something else under each encoder, and some vector is always nearest.
"""

import math
from collections.abc import Iterable
from statistics import mean

from stack.index.keywords import Conditions, Keywords, asked, matching, phrase, word_pairs, words

BLOCKS_READ = 20
NEARLY_ALL = 0.8
ABSTRACT_SHARE = 0.7  # of what the best block holds of the query
FITTED_SIZES = 6000, 137_000  # the blocks of the two libraries that the rule's numbers were fitted on


class Coverage:
    """One query against the passages' keyword index."""

    def __init__(self, passages: Keywords, text: str, allowed: Conditions) -> None:
        text = asked(text)
        self._passages, self._pairs = passages, word_pairs(text)
        self._weights = {stem: passages.idf(stem) for stem in words(text)}
        self.best_share = self._best_share(allowed)

    def share(self, text: str) -> float:
        """How much of the query a text holds, with each word weighed by its rarity."""
        held = sum(self._weights.get(stem, 0) for stem in words(text))
        return held / sum(self._weights.values()) if held else 0.0

    def is_stated_in(self, text: str) -> bool:
        """One text is evidence enough if it holds nearly all the query. Two words must be side by side."""
        together = len(self._weights) > 2 or set(self._pairs) <= set(word_pairs(text))
        return together and self.share(text) >= NEARLY_ALL

    def _best_share(self, allowed: Conditions) -> float:
        """The most of the query that one block holds, or 0 if the library has no evidence."""
        query = matching(self._passages.rarest(list(self._weights), "text"), "head", "text")
        blocks = [
            self._passages.record(hit) for hit in self._passages.find(allowed.apply(query), BLOCKS_READ)
        ]
        if not blocks:
            return 0.0
        ranked = sorted((self.share(block["text"]), block["article"]) for block in blocks)
        shares = sorted({article: share for share, article in ranked}.values(), reverse=True)
        sentences = (block["text"][block["start"] : block["end"]] for block in blocks)
        covered = self._is_discussed(shares, allowed) or any(map(self.is_stated_in, sentences))
        return shares[0] if covered else 0.0

    def is_near(self, texts: Iterable[str], allowed: Conditions) -> bool:
        """Whether what the filters left is still about the query: nearly as much, or enough by itself."""
        return any(self.share(text) >= self.best_share / 2 for text in texts) or self._best_share(allowed) > 0

    def is_subject_of(self, abstract: str) -> bool:
        """A new article may be the library's only word on a subject, so it can pass without any block."""
        return self.is_stated_in(abstract) or 0 < ABSTRACT_SHARE * self.best_share <= self.share(abstract)

    def _is_discussed(self, shares: list[float], allowed: Conditions) -> bool:
        """A logistic rule. A long query needs a smaller share, and chance matches grow with the library."""
        size = min(max(self._passages.size, FITTED_SIZES[0]), FITTED_SIZES[1])
        odds = 6.8 * math.log((shares[0] + sum(shares[:5]) / 5) / 2 + 0.01)
        odds += 5.8 * math.log(min(len(self._weights), 50)) - 1.6 * math.log(size) + 10.3
        if not -4.4 < odds < 0:  # the word pairs, which are slow to look up, can't change the answer
            return odds >= 0
        found = [len(self._passages.find(allowed.apply(phrase(pair)), 3)) / 3 for pair in self._pairs[:50]]
        return odds + 4.4 * mean(found or shares[:1]) >= 0
