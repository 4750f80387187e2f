"""Tags text, given clauses and articles."""

import os
import re
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from stack.corpus.sentences import sentence_spans
from stack.discourse.config import SHIPPED
from stack.discourse.experiments import experiments, with_figures
from stack.discourse.inputs import Block, Input, clauses_input, jats_input, text_input
from stack.discourse.labelled import LABELS
from stack.discourse.models import load_network
from stack.discourse.network import Network, Reading
from stack.discourse.parses import ParseSplitter
from stack.discourse.results import Clause, Tagged, Word
from stack.discourse.transformer import Transformer
from stack.discourse.words import WORD, Passage, Span, from_clauses, from_prose, word_spans
from stack.errors import ConfigError
from stack.models import best_device
from stack.workspace import Workspace

# "To test this, / we ...". SciDT drops that comma, so the network has seen few of them.
PURPOSE = re.compile(r"(?:\w+, )?(?:in order )?to\s.{4,400}?,\s+(?=we\s)", re.IGNORECASE | re.DOTALL)
# "..., / suggesting that ...". SciDT's automatic parse cuts it now before the verb, and now after.
INFERENCE = re.compile(
    r",\s+((?:thus |further |\w+ly )?(?:suggest|indicat|imply|demonstrat|confirm|show|reveal)ing (?:that )?)"
)


class Tagger:
    """The workspace's tagger if it has one, else the shipped one. Threads may share it.

    `splitter` finds the clauses in raw text: the network itself, or a Stanza constituency parse.
    """

    def __init__(
        self,
        workspace: Workspace | str | os.PathLike[str] | None = None,
        splitter: Literal["model", "stanza"] = "model",
    ) -> None:
        if splitter not in ("model", "stanza"):
            raise ConfigError(f"the splitter must be model or stanza, not {splitter!r}")
        self._parser = ParseSplitter() if splitter == "stanza" else None
        self._lock = threading.Lock()
        place = None if workspace is None else Workspace(workspace)
        manifest = place.manifest("tagger") if place else None
        self.network = _load(place.local(manifest["folder"]) if place and manifest else SHIPPED)
        self._shipped: Network | None = None

    def tag(self, text: str) -> Tagged:
        return self.tag_many([text_input(text)])[0]

    def tag_clauses(self, paragraphs: Sequence[Sequence[str]]) -> Tagged:
        return self.tag_many([clauses_input(paragraphs)])[0]

    def tag_jats(self, xml: bytes, section: str | None = None) -> Tagged:
        """The Results, or the body if there are none. `section` is part of another title, or "all"."""
        return self.tag_many([jats_input(xml, section)])[0]

    def tag_many(self, inputs: Sequence[Input]) -> list[Tagged]:
        """Tags the inputs' paragraphs in shared batches. stack.discourse.inputs makes them."""
        prepared = [self._prepare(one.text, block) for one in inputs for block in one.blocks]
        readings = zip(prepared, self._read([passage for passage, _ in prepared]), strict=True)
        results = []
        for one in inputs:
            clauses = []
            for number, (block, ((_, spans), reading)) in enumerate(zip(one.blocks, readings, strict=False)):
                clauses += with_figures(one.text, _clauses(one.text, number, block, spans, reading))
            found = experiments(clauses, one.captions)
            results.append(Tagged(one.article, one.title, one.text, tuple(clauses), tuple(found)))
        return results

    def label_sentences(self, sentences: Sequence[str]) -> list[tuple[str, float]]:
        """(label, confidence) for each sentence alone. Its clauses vote, by their length."""
        passages = [from_prose(sentence, word_spans(sentence)) for sentence in sentences]
        readings = iter(self._read([passage for passage in passages if passage.words]))
        labels = []
        for passage in passages:
            if passage.words:
                reading = next(readings)
                labels.append(_best(np.average(reading.labels_CL, axis=0, weights=reading.passage.lengths)))
            else:
                labels.append(("none", 1.0))
        return labels

    def _prepare(self, whole: str, block: Block) -> tuple[Passage, list[Span]]:
        text = whole[block.start : block.end]
        if block.clauses is not None:
            spans = [word.span() for start, end in block.clauses for word in WORD.finditer(text, start, end)]
            return from_clauses([text[start:end] for start, end in block.clauses]), spans
        spans = word_spans(text, (edge for citation in block.citations for edge in citation[:2]))
        passage, places = from_prose(text, spans), [start for start, _ in spans]
        # A citation's own full stops end no sentence, and no clause begins within it.
        cited = {
            n
            for start, end, _ in block.citations
            for n in range(bisect_right(places, start), bisect_left(places, end))
        }
        sentences = sentence_spans(text)
        starts = {0, *(bisect_left(places, start) for start, _ in sentences)} - cited
        candidates = [n for n in passage.candidates if n not in cited]
        purposes = filter(None, (PURPOSE.match(text, start, end) for start, end in sentences))
        starts |= {bisect_left(places, purpose.end()) for purpose in purposes}.intersection(candidates)
        inferences = [[bisect_left(places, edge) for edge in m.span(1)] for m in INFERENCE.finditer(text)]
        starts |= {first for first, _ in inferences}.intersection(candidates)
        joined = {n for first, end in inferences for n in range(first + 1, end + 1)}
        candidates = [n for n in candidates if n not in joined]
        if self._parser:
            with self._lock:
                parsed = {bisect_left(places, start) for start in self._parser.starts(text, sentences)}
            starts, candidates = starts | parsed.intersection(candidates), []
        return replace(passage, starts=sorted(starts), candidates=candidates), spans

    def _read(self, passages: Sequence[Passage]) -> list[Reading]:
        with self._lock:
            if not isinstance(self.network, Transformer) and any(p.candidates for p in passages):
                # The paper's model only labels, so the shipped one finds its clauses.
                self._shipped = self._shipped or _load(SHIPPED)
                passages = [reading.passage for reading in self._shipped.read(passages)]
            return self.network.read(passages)


def _load(folder: Path) -> Network:
    return load_network(folder).to(best_device())


def _best(probabilities_L: np.ndarray) -> tuple[str, float]:
    return LABELS[probabilities_L.argmax()], round(float(probabilities_L.max()), 3)


def _clauses(text: str, number: int, block: Block, spans: Sequence[Span], reading: Reading) -> list[Clause]:
    firsts = reading.passage.starts
    starts = [spans[first][0] for first in firsts]
    cites: list[list[str]] = [[] for _ in firsts]
    for citation in block.citations:
        cites[max(0, bisect_right(starts, citation.start) - 1)] += citation.references
    attention = reading.attention_N.tolist()
    clauses = []
    for n, (first, length) in enumerate(zip(firsts, reading.passage.lengths, strict=True)):
        start, end = block.start + starts[n], block.start + spans[first + length - 1][1]
        words = tuple(
            Word(spans[w][0] - starts[n], spans[w][1] - starts[n], round(attention[w], 4))
            for w in range(first, first + length)
        )
        label, confidence = _best(reading.labels_CL[n])
        works = tuple(dict.fromkeys(cites[n]))
        clauses.append(
            Clause(number, block.section, start, end, text[start:end], label, confidence, (), works, words)
        )
    return clauses
