"""Whether the library has evidence on a query at all."""

from collections.abc import Mapping, Sequence

from stack.index.keywords import words


def is_covered(weights: Mapping[str, float], texts: Sequence[str]) -> bool:
    """Whether some text holds enough of the query's stems, each weighed by its rarity."""
    if not weights or not texts:
        return False
    held = max(sum(weights.get(stem, 0) for stem in words(text)) for text in texts)
    return held / sum(weights.values()) >= min(0.7, 1.1 / len(weights) ** 0.5)
