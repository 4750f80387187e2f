"""Tokenises blocks, and fits them to the encoder. No PyTorch, so data tasks start quickly."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tokenizers import Tokenizer


class Cut(NamedTuple):
    """Token ids, between the start and end tokens."""

    block: list[int]
    sentence: list[int]
    lost: Literal["nothing", "context", "sentence"]


@dataclass(frozen=True)
class Cutter:
    tokenizer: Tokenizer
    start: int
    end: int
    max_tokens: int
    positions: int  # the encoder's own limit, up to which a citing sentence may exceed max_tokens
    keep_sentence: bool

    def cut(self, texts: Sequence[str], spans: Sequence[tuple[int, int]], whole: Sequence[bool]) -> list[Cut]:
        """`spans` are the citing sentences. A block that isn't wanted `whole` is that sentence alone."""
        self.tokenizer.encode_special_tokens = True  # lost when a tokenizer is sent to a worker
        shown = [
            (text, start, end) if context else (text[start:end], 0, end - start)
            for text, (start, end), context in zip(texts, spans, whole, strict=True)
        ]
        encoded = self.tokenizer.encode_batch([text for text, *_ in shown], add_special_tokens=False)
        cuts = []
        for tokens, (_, start, end) in zip(encoded, shown, strict=True):
            offsets = tokens.offsets
            first = bisect_right(offsets, start, key=lambda offset: offset[1])
            last = bisect_left(offsets, end, key=lambda offset: offset[0])
            cuts.append(self._fit(tokens.ids, first, last))
        return cuts

    def _fit(self, ids: list[int], first: int, last: int) -> Cut:
        most = self.positions - 2
        low, room = 0, min(self.max_tokens - 2, most)
        if self.keep_sentence:
            room = min(max(room, last - first), most)
            spare = max(room - (last - first), 0)
            low = max(min(first - spare // 2, len(ids) - room), 0)  # as much before as after, if there is
        return Cut(
            [self.start, *ids[low : low + room], self.end],
            [self.start, *ids[first:last][:most], self.end],
            "sentence" if low + room < last else "context" if room < len(ids) else "nothing",
        )
