"""Which panels each clause describes, and the experiments that follow from that.

A paragraph tells one experiment after another, each running from goal and method to result and
implication. So a new one begins where a goal or method follows a finding. Within it, the opening leads up
to the first panel named, and every later sentence describes the panels that were named last.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from stack.corpus.prose import Caption
from stack.discourse.mentions import Mention, mentions
from stack.discourse.results import Clause, Experiment

PARTS = ("goal", "method", "result", "implication", "context")
STOP = re.compile(r"""[.?!]["”’)]*$|\D\.\[?\d[\d,–-]*\]?$""")  # a citation's superscript may follow it


@dataclass
class Sentence:
    clauses: list[Clause] = field(default_factory=list)
    named: list[Mention] = field(default_factory=list)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(mention.name for mention in self.named))

    @property
    def opens(self) -> bool:
        return any(clause.label in ("goal", "method") for clause in self.clauses)

    @property
    def closes(self) -> bool:
        return bool(self.named) or self.clauses[-1].label in ("result", "implication")


def with_figures(text: str, paragraph: Sequence[Clause]) -> list[Clause]:
    """A paragraph's clauses with `figures` filled in."""
    clauses = []
    for run in _runs(_sentences(text, paragraph)):
        first = next((n for n, sentence in enumerate(run) if sentence.named), 0)
        begin = 0 if run[0].opens else first - 1  # of mere background, only the last sentence counts
        names = run[first].names
        for n, sentence in enumerate(run):
            names = sentence.names or names
            clauses += [replace(clause, figures=names if n >= begin else ()) for clause in sentence.clauses]
    return clauses


def experiments(clauses: Sequence[Clause], captions: Sequence[Caption]) -> list[Experiment]:
    described = defaultdict(list)
    for n, clause in enumerate(clauses):
        for name in clause.figures:
            described[name].append(n)
    together = defaultdict(list)
    for name, places in described.items():
        together[tuple(places)].append(name)
    legends = {}
    for caption in reversed(captions):
        label = f"{caption.kind} {caption.label}" if caption.label[:1].isdigit() else caption.label
        if named := list(mentions(label)):
            legends[named[0].figure] = caption.text
    found = []
    for shared, names in together.items():
        parts = _parts([clauses[n] for n in shared])
        figures = (mention.figure for name in names for mention in mentions(name))
        legend = " ".join(dict.fromkeys(legends[figure] for figure in figures if figure in legends))
        found.append(Experiment(figures=tuple(names), caption=legend, clauses=shared, **parts))
    return found


def _sentences(text: str, paragraph: Sequence[Clause]) -> list[Sentence]:
    sentences, owners = [Sentence()], []
    for clause in paragraph:
        sentences[-1].clauses.append(clause)
        owners.append(sentences[-1])
        if _ends_sentence(clause):
            sentences.append(Sentence())
    # The whole paragraph is searched, as given clauses may part "Fig. 2" from its "D".
    starts = [clause.start for clause in paragraph]
    for mention in mentions(text[starts[0] : paragraph[-1].end]):
        owners[bisect_right(starts, starts[0] + mention.start) - 1].named.append(mention)
    return [sentence for sentence in sentences if sentence.clauses]


def _ends_sentence(clause: Clause) -> bool:
    return bool(STOP.search(clause.text[-40:]))


def _runs(sentences: Sequence[Sentence]) -> list[list[Sentence]]:
    runs = [[sentences[0]]]
    for before, sentence in pairwise(sentences):
        if before.closes and sentence.opens:
            runs.append([])
        runs[-1].append(sentence)
    return runs


def _parts(clauses: Sequence[Clause]) -> dict[str, str]:
    """Each part's clauses, with an ellipsis where something lies between two in mid-sentence."""
    kinds: list[str] = []
    for before, clause in zip([None, *clauses], clauses, strict=False):
        others = clause.cites and clause.label == "result" and not any(mentions(clause.text))
        if clause.label == "hypothesis" and before and kinds[-1] == "goal" and not _ends_sentence(before):
            kinds.append("goal")  # "To test / whether X binds Y"
        else:
            kinds.append(clause.label if clause.label in PARTS and not others else "context")
    parts: dict[str, list[str]] = {part: [] for part in PARTS}
    for kind, pairs in groupby(zip(kinds, clauses, strict=True), key=lambda pair: pair[0]):
        run = [clause for _, clause in pairs]
        words = " ".join(clause.text for clause in run).split()
        parts[kind].append(" ".join(words) + ("" if _ends_sentence(run[-1]) else " …"))
    return {part: " ".join(texts) for part, texts in parts.items()}
