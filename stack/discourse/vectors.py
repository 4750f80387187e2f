"""From a word to rows of a table: an encoder's word pieces, or a file of word vectors."""

import io
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from transformers import PreTrainedTokenizerBase

from stack.discourse.words import spell
from stack.errors import InputError
from stack.workspace import resolve

Lookup = Callable[[str], list[int]]


def piece_lookup(tokenizer: PreTrainedTokenizerBase) -> Lookup:
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()

    @lru_cache(maxsize=1 << 17)
    def pieces(word: str) -> list[int]:
        # Byte-level vocabularies mark a word's start with the space, and the others drop it.
        return backend.encode(f" {word}", add_special_tokens=False).ids or [tokenizer.unk_token_id]

    return pieces


def word_lookup(words: list[str]) -> Lookup:
    """An unknown word has no rows, and so a vector of zeros."""
    rows = {word: [n] for n, word in enumerate(words)}
    return lambda word: rows.get(word, [])


def read_vectors(location: str, most: int) -> tuple[list[str], np.ndarray]:
    """The first `most` distinct words. These files list frequent words first, so "the" beats "The"."""
    filesystem, path = resolve(location)
    vectors: dict[str, np.ndarray] = {}
    try:
        with io.BufferedReader(filesystem.open_input_stream(path)) as file:
            for word, vector in _binary(file) if path.removesuffix(".gz").endswith(".bin") else _text(file):
                vectors.setdefault(spell(word.decode("utf-8-sig", errors="replace")), vector)
                if len(vectors) == most:
                    break
        table = np.stack(list(vectors.values()))
        if not table.size or not np.isfinite(table).all():
            raise ValueError("its vectors are empty or not finite")
    except (ValueError, OSError) as error:
        raise InputError(
            f"can't read word vectors from {location} after {len(vectors):,} words ({str(error)[:200]}). "
            "Give a word2vec .bin, or text with a word and its numbers on each line"
        ) from None
    return list(vectors), table


def _binary(file: io.BufferedReader) -> Iterator[tuple[bytes, np.ndarray]]:
    count, width = map(int, file.readline(100).split())
    for _ in range(count):
        word = b"".join(iter(lambda: file.read(1) or b" ", b" "))
        yield word.strip(), np.frombuffer(file.read(4 * width), "<f4", count=width)


def _text(file: io.BufferedReader) -> Iterator[tuple[bytes, np.ndarray]]:
    for number, line in enumerate(file):
        fields = line.split()
        if fields and (number or len(fields) > 2):  # word2vec's first line is the table's shape
            yield fields[0], np.array(fields[1:], np.float32)
