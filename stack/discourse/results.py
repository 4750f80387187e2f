"""What the tagger returns. No PyTorch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Word:
    """`clause.text[start:end]`. A clause's attention sums to one."""

    start: int
    end: int
    attention: float


@dataclass(frozen=True)
class Clause:
    paragraph: int
    section: str | None
    start: int  # `tagged.text[start:end]` is the clause
    end: int
    text: str
    label: str
    confidence: float
    figures: tuple[str, ...]  # the panels and tables that it describes, named in it or not
    cites: tuple[str, ...]  # work ids; in plain text, "mark:" and the mark as printed
    words: tuple[Word, ...]


@dataclass(frozen=True)
class Experiment:
    """What an article says of one panel or table, or of several that it only describes together."""

    figures: tuple[str, ...]
    caption: str
    goal: str
    method: str
    result: str
    implication: str
    context: str  # facts, hypotheses, problems, and results that are credited to a cited work
    clauses: tuple[int, ...]  # places in `tagged.clauses`


@dataclass(frozen=True)
class Tagged:
    article: str | None  # an article's id, or a text file's name
    title: str | None
    text: str  # the input; for JATS, the chosen paragraphs with a blank line between them
    clauses: tuple[Clause, ...]
    experiments: tuple[Experiment, ...]
