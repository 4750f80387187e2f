"""Finds the texts that have no vector yet, and embeds them a part at a time. No Ray."""

import functools
import hashlib
import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from stack.config import fingerprint
from stack.corpus.tables import Corpus
from stack.index.entries import Kind, entries, text_key
from stack.index.vectors import PART_SIZE, is_among, read_keys, write_part
from stack.workspace import Workspace

if TYPE_CHECKING:
    from stack.summarizer.encoder import Encoder

Source = tuple[Kind, str]


@dataclass(frozen=True)
class Missing:
    """The first place of each text that has no vector."""

    sources: Sequence[Source]
    source: np.ndarray
    row: np.ndarray


def store_encoder(workspace: Workspace, name: str) -> str:
    """Copies a model into the workspace, under a name that changes when its vectors would."""
    from stack.summarizer.encoder import Encoder

    with tempfile.TemporaryDirectory() as scratch:
        Encoder(name).save(Path(scratch))
        folder = f"index/encoders/{_identity(Path(scratch))}"
        if not workspace.read_json(f"{folder}/source.json"):
            workspace.upload(Path(scratch), folder)
            workspace.write_json(f"{folder}/source.json", {"name": name})
    return folder


def source_keys(corpus: Corpus, source: Source) -> np.ndarray:
    return np.array([text_key(entry.embedded) for entry in entries(corpus, *source)], np.int64)


def find_missing(
    workspace: Workspace, parts: Sequence[str], sources: Sequence[Source], keys: Sequence[np.ndarray]
) -> Missing:
    stored = np.sort(np.concatenate([np.empty(0, np.int64), *(read_keys(workspace, part) for part in parts)]))
    distinct, first = np.unique(np.concatenate(keys), return_index=True)
    places = np.sort(first[~is_among(distinct, stored)])
    starts = np.cumsum([0, *map(len, keys)])
    source = np.searchsorted(starts, places, side="right") - 1
    return Missing(sources, source, places - starts[source])


def embed_part(corpus: Corpus, encoder: str, missing: Missing, start: int, folder: str) -> int:
    """Embeds a part's worth of the missing texts, from `start` on."""
    source, row = missing.source[start : start + PART_SIZE], missing.row[start : start + PART_SIZE]
    texts: list[str] = []
    for number in np.unique(source):
        its_texts = [entry.embedded for entry in entries(corpus, *missing.sources[number])]
        texts += [its_texts[at] for at in row[source == number]]
    keys = [text_key(text) for text in texts]
    vectors = _encoder(corpus.workspace.local(encoder)).embed(texts)
    write_part(corpus.workspace, f"{folder}/{fingerprint(keys)}.arrow", np.array(keys, np.int64), vectors)
    return len(texts)


def _identity(model: Path) -> str:
    digests = []
    for path in [*sorted(model.glob("*.safetensors")), model / "tokenizer.json"]:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    config = json.loads((model / "config.json").read_bytes())
    return fingerprint(digests, config | {"transformers_version": None})


@functools.lru_cache(maxsize=1)
def _encoder(folder: Path) -> "Encoder":
    from stack.summarizer.encoder import Encoder  # only the workers that embed pay for importing torch

    return Encoder(folder)
