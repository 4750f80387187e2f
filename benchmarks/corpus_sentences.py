"""Sentence boundaries against CRAFT's gold sentences, beside three libraries.

python -m benchmarks.corpus_sentences craft/sentences.jsonl
"""

import argparse
import json
import time
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

import blingfire
import nupunkt
from nltk.tokenize.punkt import PunktSentenceTokenizer

from stack.corpus.sentences import sentence_spans

SPLITTERS: dict[str, Callable[[str], list[str]]] = {
    "litstack": lambda text: [text[start:end] for start, end in sentence_spans(text)],
    "nupunkt": nupunkt.sent_tokenize,
    "blingfire": lambda text: blingfire.text_to_sentences(text).split("\n"),
    "Punkt, untrained": PunktSentenceTokenizer().tokenize,
}


def boundaries(sentences: list[str]) -> set[int]:
    """Counted in characters other than spaces. A paragraph's end is given, so it doesn't count."""
    return set(accumulate(len("".join(sentence.split())) for sentence in sentences[:-1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", type=Path, help="JSON Lines with `text` and `sentences`")
    with parser.parse_args().gold.open(encoding="utf-8") as lines:
        paragraphs = [json.loads(line) for line in lines]
    gold = [boundaries(paragraph["sentences"]) for paragraph in paragraphs]
    megabytes = sum(len(paragraph["text"]) for paragraph in paragraphs) / 1e6
    for name, split in SPLITTERS.items():
        split("Load the model. Then time it.")
        start = time.process_time()
        answers = [split(paragraph["text"]) for paragraph in paragraphs]
        speed = megabytes / (time.process_time() - start)
        found = list(map(boundaries, answers))
        right = sum(len(ours & theirs) for ours, theirs in zip(found, gold, strict=True))
        precision, recall = right / sum(map(len, found)), right / sum(map(len, gold))
        f1 = 2 * precision * recall / (precision + recall)
        print(f"{name:<17} F1 {f1:.3f}  precision {precision:.3f}  recall {recall:.3f}  {speed:.0f} MB/s")


if __name__ == "__main__":
    main()
