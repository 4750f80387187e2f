"""Writes a review: quotations with their references, or the paper's decoded mean."""

import functools
import os
from dataclasses import dataclass
from typing import Any

from stack.corpus.tables import Work
from stack.errors import InputError, WorkspaceError
from stack.index.search import Searcher
from stack.review.config import ReviewConfig
from stack.summarizer.model import Summarizer
from stack.workspace import Workspace


@dataclass(frozen=True)
class Statement:
    text: str
    works: tuple[str, ...]
    quoted_from: str | None
    support: int  # retrieved articles that cite the same works


@dataclass(frozen=True)
class Section:
    heading: str
    statements: list[Statement]


@dataclass(frozen=True)
class Review:
    mode: str
    sections: list[Section]
    references: list[Work]

    def markdown(self) -> str:
        numbers = {work.id: number for number, work in enumerate(self.references, 1)}
        lines = ["*Unverified model output.*\n"] if self.mode == "generated" else []
        for section in self.sections:
            lines.append(f"## {section.heading}\n")
            for statement in section.statements:
                cited = [numbers[work] for work in statement.works]
                quoted = f"- “{statement.text}” {cited} (quoted from {statement.quoted_from})"
                lines.append(quoted if statement.quoted_from else statement.text)
        if self.references:
            lines.append("\n## References\n")
        lines += [f"{numbers[w.id]}. {w.title} ({w.year}). {w.id}" for w in self.references]
        return "\n".join(lines)


class Reviewer:
    def __init__(self, workspace: str | os.PathLike[str] | Workspace) -> None:
        self.searcher = Searcher(workspace)

    def review(self, sketch: str, **options: Any) -> Review:
        """A section for each line of the sketch. The options are ReviewConfig's."""
        config = ReviewConfig(**options)
        points = [point for line in sketch.splitlines() if (point := line.strip("#-* "))]
        if not points:
            raise InputError("the sketch is empty. Give a topic, or a line for each point")
        write = self._quote if config.mode == "cited" else self._generate
        sections = [Section(point, write(point, config)) for point in points]
        cited = list(dict.fromkeys(w for section in sections for s in section.statements for w in s.works))
        works = self.searcher.works(cited) if cited else {}
        return Review(config.mode, sections, [works[id] for id in cited])

    def _quote(self, point: str, config: ReviewConfig) -> list[Statement]:
        passages = self.searcher.passages(point, 10 * config.statements)
        statements: list[Statement] = []
        for passage in passages:
            if all(set(passage.works).isdisjoint(earlier.works) for earlier in statements):
                support = {other.article for other in passages if set(other.works) & set(passage.works)}
                statements.append(Statement(passage.sentence, passage.works, passage.article, len(support)))
        return statements[: config.statements]

    def _generate(self, point: str, config: ReviewConfig) -> list[Statement]:
        vectors = self.searcher.encoder.embed([p.text for p in self.searcher.passages(point, config.k)])
        return [Statement(self._summarizer.generate(vectors), (), None, 0)]

    @functools.cached_property
    def _summarizer(self) -> Summarizer:
        workspace, folder = self.searcher.workspace, self.searcher.manifest["summarizer"]
        if folder is None:
            raise WorkspaceError(f"this index has no decoder. Run: litstack build -w {workspace.name}")
        return Summarizer.load(workspace.local(folder))
