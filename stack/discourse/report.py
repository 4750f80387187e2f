"""The paper's Table 2 and Figure 4, with scores by label and confusion matrices."""

import io
from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.figure import Figure

from stack.discourse.config import TaggerConfig
from stack.discourse.labelled import LABELS, Labelled
from stack.discourse.runs import Run
from stack.discourse.scores import accuracy_and_f1, confusions, estimates, per_label, split
from stack.workspace import Workspace

PARTS = 5
ROWS = {
    "crf": ("CRF", "-"),
    "none": ("SciDT", "None"),
    "simple": ("SciDT", "Simple"),
    "recurrent": ("SciDT", "Recurrent"),
    "transformer": ("Transformer", "Two heads"),
}


def write_report(
    runs: Sequence[Run],
    config: TaggerConfig,
    paragraphs: Sequence[Labelled],
    test: Sequence[Labelled],
    workspace: Workspace,
    folder: str,
) -> tuple[str, str]:
    """Returns the table, and the kept model's scores in a few words."""
    results = {(run.model, run.fold): workspace.read_json(run.result) for run in runs}
    tested = [split(paragraphs, config.folds, n, config.seed)[1] for n in range(config.folds)]
    lines, briefs, matrices = [], [], {}
    if tested:
        clauses = sum(len(paragraph.labels) for paragraph in paragraphs)
        lines.append(
            f"{config.folds}-fold cross-validation, {len(paragraphs):,} paragraphs, {clauses:,} clauses"
        )
        lines.append(f"{'Model':<13}{'Attention':<11}{'Accuracy':<16}{'F-score':<16}Pooled F-score [95%]")
        for row in sorted(config.rows, key=list(ROWS).index):
            counts = [confusions(fold, results[row, n]["labels"]) for n, fold in enumerate(tested)]
            scores = np.array([accuracy_and_f1(fold.sum(0)) for fold in counts])
            spreads = "".join(f"{column.mean():.3f} ± {column.std(ddof=1):.3f}   " for column in scores.T)
            lines.append(
                f"{ROWS[row][0]:<13}{ROWS[row][1]:<11}{spreads}{estimates(np.concatenate(counts))[1]}"
            )
            matrices[row] = np.concatenate(counts).sum(0)
        lines.append("Mean ± standard deviation over the folds. The F-score is weighted by label.")
        briefs.append(f"F1 {accuracy_and_f1(matrices[config.model])[1]:.3f} in {config.folds} folds")
        if "crf" in matrices:
            sources = sorted({results["crf", n]["parts_of_speech"] for n in range(config.folds)})
            lines.append(f"The CRF's parts of speech came from {' and '.join(sources)}.")
    if test:
        on_test = confusions(test, results[config.model, None]["labels"])
        accuracy, f1 = estimates(on_test)
        lines.append(f"Final model on {on_test.sum():,} test clauses: accuracy {accuracy}, F-score {f1}")
        briefs.append(f"F1 {f1.value:.3f} on the test file")
        matrices["test"] = on_test.sum(0)
    table = "".join(f"{line}\n" for line in lines)
    by_label = [
        (row, label, *(f"{score[n]:.3f}" for score in per_label(matrix)), matrix[n].sum())
        for row, matrix in matrices.items()
        for n, label in enumerate(LABELS)
    ]
    confused = [
        (row, label, *matrix[n]) for row, matrix in matrices.items() for n, label in enumerate(LABELS)
    ]
    files = {
        "table.txt": table.encode(),
        "labels.tsv": _tsv([("model", "label", "precision", "recall", "f1", "clauses"), *by_label]),
        "confusion.tsv": _tsv([("model", "true", *LABELS), *confused]),
        "positions.png": _plot(label_positions(paragraphs)),
    }
    for name, content in files.items():
        with workspace.create(f"{folder}/{name}") as file:
            file.write(content)
    return table, ", ".join(briefs)


def label_positions(paragraphs: Sequence[Labelled]) -> np.ndarray:
    """p(position | label). A clause that lies across two fifths of its paragraph counts partly in each."""
    counts = np.zeros((len(LABELS), PARTS))
    for paragraph in paragraphs:
        size = len(paragraph.labels)
        labels = np.repeat([LABELS.index(label) for label in paragraph.labels], PARTS)
        np.add.at(counts, (labels, np.arange(size * PARTS) // size), 1)
    return counts / counts.sum(1, keepdims=True).clip(1)


def _plot(positions: np.ndarray) -> bytes:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for label, shares, marker in zip(LABELS, positions, "osD^vPXx", strict=True):
        if label != "none" and shares.any():
            axes.plot(range(1, PARTS + 1), shares, marker=marker, label=label)
    axes.set(
        xlabel="Fifth of the paragraph",
        ylabel="p(position | label)",
        xticks=range(1, PARTS + 1),
        ylim=(0, None),
    )
    figure.legend(loc="outside right upper", frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return image.getvalue()


def _tsv(rows: Iterable[Sequence[object]]) -> bytes:
    return "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()
