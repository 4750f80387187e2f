"""Reads a sketch, in Markdown or plain text, into headings and points."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from markdown_it import MarkdownIt
from markdown_it.token import Token

from stack.corpus.sentences import sentence_spans
from stack.errors import InputError
from stack.review.config import MAX_SKETCH_CHARACTERS
from stack.review.results import Point, Section, Statement

MAX_POINTS = 60
MAX_POINT_CHARACTERS = 1_000
MAX_NESTING = 8

_PASTED_BULLET = re.compile(
    r"^([ \t]*)(?:[•◦▪‣·●○■\uf0b7\uf0a7][ \t]*|[–—][ \t]+|o\t|\(?[a-z]\)[ \t]+)", re.M
)
_FRONT_MATTER = re.compile(r"\A---\n(?:\w+:.*\n(?:[ \t-].*\n)*)+---\n")
# Markdown would read a line that follows a bullet directly as more of that bullet.
_AFTER_A_LIST = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t].*\n(?=[A-Z]|\*\*)", re.M)
_COMMENT = re.compile(r"<!--.*?-->", re.S)
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "maxNesting": 4 * MAX_NESTING}).disable("code")
_BELOW_HEADINGS = 7  # the rank of a heading that Markdown doesn't mark as one


@dataclass(frozen=True)
class Prompt:
    """What to find evidence for."""

    text: str
    context: tuple[str, ...] = ()  # the bullets and headings above it, nearest first


@dataclass
class Part:
    """A heading and its points. Without points or subheadings, the heading is its own prompt."""

    heading: str
    level: int = 1
    context: tuple[str, ...] = ()
    points: list[Prompt] = field(default_factory=list)
    has_subheadings: bool = False

    @property
    def prompts(self) -> list[Prompt]:
        return self.points or ([] if self.has_subheadings else [Prompt(self.heading, self.context)])

    def answered(self, answers: Sequence[tuple[Sequence[Statement], str]]) -> Section:
        """The section, given (statements, note) for each prompt."""
        section = Section(heading=self.heading, level=self.level)
        if not self.points:
            statements, note = answers[0] if answers else ((), "")
            return replace(section, statements=tuple(statements), note=note)
        return replace(
            section,
            points=tuple(
                Point(point.text, note) for point, (_, note) in zip(self.points, answers, strict=True)
            ),
            statements=tuple(
                replace(s, point=place) for place, (found, _) in enumerate(answers) for s in found
            ),
        )


@dataclass(frozen=True)
class Sketch:
    title: str
    parts: tuple[Part, ...] = ()  # none for a bare topic, which is the title

    @classmethod
    def topic(cls, text: str) -> "Sketch":
        """One topic, however many sentences it has."""
        text = " ".join(_checked(text).split())
        _check_length(text)
        return cls(text)


@dataclass
class _Line:
    text: str
    depth: int  # in lists
    rank: int = 0  # of a heading


def read_sketch(text: str) -> Sketch:
    lines = list(_lines(_checked(text)))
    _find_plain_headings(lines)
    lines = [piece for line in lines for piece in _sentences(line)]
    for line in lines:
        _check_length(line.text)
    if len(lines) <= 1:
        return Sketch.topic(lines[0].text if lines else "")

    ranks = [line.rank for line in lines if line.rank]
    title = lines.pop(0).text if lines[0].rank and all(lines[0].rank < rank for rank in ranks[1:]) else ""
    outermost = (title,) if title else ()
    parts: list[Part] = []
    headings: list[tuple[int, Part]] = []
    bullets: list[_Line] = []
    for line in lines:
        if line.rank:
            headings, bullets = [(rank, part) for rank, part in headings if rank < line.rank], []
            context = (*(part.heading for _, part in reversed(headings)), *outermost)
            if headings:
                headings[-1][1].has_subheadings = True
            parts.append(Part(line.text, len(headings) + 1, context))
            headings.append((line.rank, parts[-1]))
            continue
        if not parts:
            parts.append(Part(title))
        bullets = [bullet for bullet in bullets if 0 < bullet.depth < line.depth]
        above = (*(b.text for b in reversed(bullets)), *(part.heading for _, part in reversed(headings)))
        parts[-1].points.append(Prompt(line.text, (*above, *outermost)))
        bullets.append(line)
    if (points := sum(max(1, len(part.prompts)) for part in parts)) > MAX_POINTS:
        raise InputError(f"the sketch has {points} points, and the limit is {MAX_POINTS}. Review it in parts")
    return Sketch(title, tuple(parts))


def _checked(text: str) -> str:
    if len(text) > MAX_SKETCH_CHARACTERS:
        size = f"{len(text):,} characters, and the limit is {MAX_SKETCH_CHARACTERS:,}"
        raise InputError(f"the sketch has {size}. Review it in parts")
    if "\0" in text:
        raise InputError("the sketch is not plain text. Save it as UTF-8 text or Markdown")
    if not any(character.isalnum() for character in text):
        raise InputError("the sketch is empty. Give a topic, or headings with a line for each point")
    return "\n".join(re.sub("[\ud800-\udfff\ufeff\u200b]", "", text).replace("\xa0", " ").splitlines())


def _check_length(point: str) -> None:
    if len(point) > MAX_POINT_CHARACTERS:
        raise InputError(
            f"the point “{point[:40]}…” is over {MAX_POINT_CHARACTERS:,} characters. Split it into sentences"
        )


def _lines(text: str) -> Iterator[_Line]:
    text = _COMMENT.sub("", _FRONT_MATTER.sub("", text + "\n"))
    text = re.sub(r"(?m)^(#{1,6})(?=[^\W\d])", r"\1 ", _PASTED_BULLET.sub(r"\1- ", text))
    text = _AFTER_A_LIST.sub("\\g<0>\n", text)
    depth = rank = 0
    for token in _MARKDOWN.parse(text):
        if token.type.startswith("list_item"):
            depth += token.nesting
        elif token.type.startswith("heading"):
            rank = int(token.tag[1]) if token.nesting > 0 else 0
        elif token.type == "fence":
            yield from (_Line(line.strip(), depth) for line in token.content.splitlines() if line.strip())
        elif token.type == "inline":
            yield from _inline_lines(token, depth, rank)
        if depth > MAX_NESTING or token.level > 3 * MAX_NESTING:
            raise InputError(f"the sketch's lists are nested over {MAX_NESTING} deep. Flatten them")


def _inline_lines(token: Token, depth: int, rank: int) -> Iterator[_Line]:
    """A paragraph's lines are separate points, unless one only wraps the sentence before it."""
    pieces = ("\n" if t.type.endswith("break") else t.content for t in token.children or ())
    bold = {" ".join(text.split()) for text in re.findall(r"(?m)^\*\*([^*\n]+)\*\*:?$", token.content)}
    lines: list[str] = []
    last = ""
    for line in "".join(pieces).split("\n"):
        line = " ".join(line.split())
        unfinished = len(last) >= 50 and last[-1] not in ".?!:"
        if unfinished and (line[:1].islower() or line.endswith(".") or depth):
            lines[-1] += f" {line}"
        elif any(character.isalnum() for character in line):
            lines.append(line)
        last = line if lines else ""
    for line in lines:
        yield _Line(line, depth, rank or (_BELOW_HEADINGS if not depth and line.rstrip(":") in bold else 0))


def _find_plain_headings(lines: list[_Line]) -> None:
    """A short line with no full stop heads what follows it: a deeper list, or whole sentences."""
    marked = any(0 < line.rank < _BELOW_HEADINGS for line in lines)
    for line, below in itertools.pairwise(lines):
        short = len(line.text.split()) <= 12 and line.text[-1] not in ".?!"
        if line.rank or below.rank or not short or (line.depth and (marked or line.depth > 1)):
            continue
        prose = not line.depth and not marked and line.text[0].isupper() and below.text.endswith(".")
        if below.depth > line.depth or prose or (not line.depth and line.text.endswith(":")):
            line.rank = _BELOW_HEADINGS + 1 + line.depth
    if not marked and len(lines) > 2 and lines[1].rank and not lines[0].depth and lines[0].text[-1] != ".":
        lines[0].rank = 1  # the line above the first heading is the title


def _sentences(line: _Line) -> list[_Line]:
    """A bullet is one point, and in a paragraph each sentence is."""
    if line.rank or line.depth:
        return [_Line(line.text.rstrip(":") if line.rank else line.text, line.depth, line.rank)]
    return [_Line(line.text[start:end], 0) for start, end in sentence_spans(line.text)]
