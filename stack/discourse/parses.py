"""Stanza's part: the paper's clause splitter, and parts of speech for the CRF. Stanza is optional."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from stack.discourse.words import Span
from stack.errors import ModelError

TOKEN = re.compile(r"\w+(?:[-‐./]\w+)*|\S")
CLAUSES = ("S", "SINV", "SQ")
LONGEST_SENTENCE = 300  # tokens; a longer one is a list, and stays whole


def load_pipeline(processors: str) -> Any:
    """From the folder that STANZA_RESOURCES_DIR names, or Stanza's own. It never goes online."""
    try:
        import stanza
    except ImportError:
        raise ModelError("Stanza is not installed. Run: pip install stanza") from None
    from stanza.pipeline.core import PipelineRequirementsException

    try:
        return stanza.Pipeline(
            "en", processors=processors, tokenize_pretokenized=True, download_method=None, verbose=False
        )
    except (OSError, ValueError, PipelineRequirementsException):
        raise ModelError(
            "Stanza's English models are missing. "
            f"""Run: python -c "import stanza; stanza.download('en', processors='{processors}')\""""
        ) from None


class ParseSplitter:
    """Parts main from subordinate clauses by a constituency parse."""

    def __init__(self) -> None:
        self.pipeline = load_pipeline("tokenize,pos,constituency")

    def starts(self, text: str, sentences: Sequence[Span]) -> list[int]:
        """Where in the text clauses begin, other than at the start of a sentence."""
        tokens = [list(TOKEN.finditer(text, start, end)) for start, end in sentences]
        tokens = [sentence for sentence in tokens if len(sentence) <= LONGEST_SENTENCE]
        if not tokens:
            return []
        parsed = self.pipeline([[token[0] for token in sentence] for sentence in tokens]).sentences
        return [
            sentence[n].start()
            for sentence, parse in zip(tokens, parsed, strict=True)
            for n in clause_starts(parse.constituency)
        ]


def clause_starts(tree: Any) -> list[int]:
    """The leaves, after the first, at which a Penn Treebank tree's clauses begin."""
    leaves = tree.leaf_labels()
    is_word = [any(map(str.isalnum, leaf)) and leaf not in ("-LRB-", "-RRB-") for leaf in leaves]
    starts = [0]
    for edge in sorted({edge for span in _subordinate(tree, 0, "ROOT") for edge in span}):
        while edge < len(leaves) and not is_word[edge]:  # punctuation stays with the clause before it
            edge += 1
        # A lone "However" or "and" is no clause, and joins what follows.
        if sum(is_word[starts[-1] : edge]) > 1 and sum(is_word[edge:]) > 1:
            starts.append(edge)
    return starts[1:]


def _subordinate(node: Any, start: int, parent: str) -> Iterator[Span]:
    label = node.label.split("-")[0] if node.label else "ROOT"
    if label == "PRN" or node.is_preterminal():
        return
    # An S under SBAR or a preposition belongs with the word that introduces it.
    if label == "SBAR" or (label in CLAUSES and parent in (*CLAUSES, "VP") and _has_verb(node)):
        yield start, start + len(node.leaf_labels())
    for child in node.children:
        yield from _subordinate(child, start, label)
        start += len(child.leaf_labels())


def _has_verb(node: Any) -> bool:
    return any(child.label.startswith(("VP", "S")) for child in node.children)
