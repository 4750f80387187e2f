"""Training examples, varied so that a network also meets ordinary prose and lone sentences."""

import random
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from stack.discourse.labelled import LABELS, Labelled
from stack.discourse.network import Reading
from stack.discourse.words import Passage, from_clauses

OPENERS = {
    *("to", "in", "as", "when", "since", "because", "although", "though", "while", "whereas", "if"),
    *("after", "before", "once", "using", "given", "having", "based", "consistent", "upon", "following"),
    *("taken", "compared", "for", "by", "despite"),
}
CONTINUERS = {
    *("that", "whether", "which", "who", "where", "how", "if", "when", "to", "by", "of", "with", "than"),
    *("and", "or", "as", "using", "is", "are", "was", "were"),
}


def example(paragraph: Labelled) -> Reading:
    passage = from_clauses(paragraph.clauses)
    starts_N = np.zeros(len(passage.words), np.float32)
    starts_N[list(passage.starts)] = 1
    labels_CL = np.eye(len(LABELS), dtype=np.float32)[[LABELS.index(label) for label in paragraph.labels]]
    return Reading(passage, labels_CL, starts_N, np.empty(0))


def varied(paragraph: Labelled) -> list[Reading]:
    """Half the paragraphs get their commas back, and half give a lone sentence too: the same in each fold."""
    draw = random.Random("".join(paragraph.clauses))
    whole = example(draw.choice([paragraph, with_commas(paragraph)]))
    return draw.choice([[whole], [whole, lone_sentence(whole, draw)]])


def with_commas(paragraph: Labelled) -> Labelled:
    """Puts back the comma that SciDT drops after a sentence's opening clause ("To test this, we")."""
    clauses, opening = list(paragraph.clauses), False
    for n, (clause, following) in enumerate(pairwise(paragraph.clauses)):
        if n == 0 or paragraph.clauses[n - 1].endswith("."):
            # The opener may come after "Next ," or "However ,".
            words = clause.lower().split()
            opening = words[0] in OPENERS or (words[1:2] == [","] and bool(OPENERS & {*words[2:3]}))
            opening = opening and "," not in words[2:] and "we" not in words
        if opening and clause[-1] in ".,;:":
            opening = False
        elif opening and following.split()[0].lower() not in CONTINUERS:
            clauses[n], opening = f"{clause} ,", False
    return Labelled(tuple(clauses), paragraph.labels)


def lone_sentence(whole: Reading, draw: random.Random) -> Reading:
    """One of the paragraph's sentences, with the labels that it has in context."""
    words, starts = whole.passage.words, [*whole.passage.starts, len(whole.passage.words)]
    edges = [0, *(n for n in range(1, len(starts) - 1) if words[starts[n] - 1] == "."), len(starts) - 1]
    first, last = draw.choice(list(pairwise(edges)))
    start, end = starts[first], starts[last]
    passage = Passage(words[start:end], [n - start for n in starts[first:last]])
    return Reading(passage, whole.labels_CL[first:last], whole.starts_N[start:end], np.empty(0))


def batches(examples: Sequence[Reading], size: int, draw: random.Random) -> list[list[Reading]]:
    """An epoch. Paragraphs of like length share a batch, so that little of it is padding."""
    shuffled = draw.sample(examples, len(examples))
    epoch = []
    for start in range(0, len(shuffled), 8 * size):
        pool = sorted(shuffled[start : start + 8 * size], key=lambda one: len(one.passage.words))
        epoch += [pool[n : n + size] for n in range(0, len(pool), size)]
    return draw.sample(epoch, len(epoch))
