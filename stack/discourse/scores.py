"""Folds, scores and intervals. A paragraph's clauses aren't independent, so paragraphs are drawn."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stack.discourse.labelled import LABELS, Labelled

Predictions = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} [{self.low:.3f}, {self.high:.3f}]"


def split(
    paragraphs: Sequence[Labelled], folds: int, fold: int, seed: int
) -> tuple[list[Labelled], list[Labelled]]:
    """(those to train on, those to test on). Copies of a paragraph go to one side."""
    distinct = list(dict.fromkeys(paragraph.clauses for paragraph in paragraphs))
    random.Random(seed).shuffle(distinct)
    tested = set(distinct[fold::folds])
    return [p for p in paragraphs if p.clauses not in tested], [p for p in paragraphs if p.clauses in tested]


def confusions(paragraphs: Sequence[Labelled], predictions: Predictions) -> np.ndarray:
    """Counts by paragraph, true label and predicted label."""
    counts = np.zeros((len(paragraphs), len(LABELS), len(LABELS)), int)
    for n, (paragraph, labels) in enumerate(zip(paragraphs, predictions, strict=True)):
        for true, found in zip(paragraph.labels, labels, strict=True):
            counts[n, LABELS.index(true), LABELS.index(found)] += 1
    return counts


def per_label(confusion: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Precision, recall and F1."""
    right, true, found = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    return right / found.clip(1), right / true.clip(1), 2 * right / (true + found).clip(1)


def accuracy_and_f1(confusion: np.ndarray) -> tuple[float, float]:
    """F1 is weighted by each label's share of the clauses, as in the paper."""
    total = confusion.sum()
    return float(confusion.trace() / total), float(per_label(confusion)[2] @ confusion.sum(1) / total)


def estimates(counts: np.ndarray) -> tuple[Estimate, Estimate]:
    """Accuracy and F1 from `confusions`, with a bootstrap over the paragraphs."""
    draw = np.random.default_rng(0)
    samples = [
        accuracy_and_f1(counts[draw.integers(len(counts), size=len(counts))].sum(0)) for _ in range(1000)
    ]
    low, high = np.percentile(samples, [2.5, 97.5], axis=0).tolist()
    accuracy, f1 = map(Estimate, accuracy_and_f1(counts.sum(0)), low, high)
    return accuracy, f1
