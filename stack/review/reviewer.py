"""Writes a review: quotations with their references, or the paper's decoded mean."""

import functools
import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from stack.errors import WorkspaceError
from stack.index.config import Filters
from stack.index.search import Searcher
from stack.review.cited import cited_sections
from stack.review.config import ReviewConfig
from stack.review.evidence import Evidence, quote
from stack.review.results import Library, Review, Section, Statement, quotations
from stack.review.roles import Tag
from stack.review.sketch import Part, Sketch, read_sketch
from stack.review.subject import Subject
from stack.workspace import Workspace

if TYPE_CHECKING:
    from stack.summarizer.model import Summarizer


class Reviewer:
    """`tag` gives sentences their (discourse label, confidence). The default is the workspace's tagger."""

    def __init__(
        self, workspace: str | os.PathLike[str] | Workspace | Searcher, tag: Tag | None = None
    ) -> None:
        self.searcher = (
            Searcher(workspace) if isinstance(workspace, str | os.PathLike | Workspace) else workspace
        )
        self._idf = functools.lru_cache(maxsize=50_000)(self.searcher.idf)
        self._tag = tag or (lambda sentences: self._default_tag(sentences))

    def load(self) -> None:
        """Loads the tagger and the decoder now, which otherwise waits for their first use."""
        self._tag(["Rice grows in water."])
        if self.searcher.manifest["summarizer"]:
            _ = self._summarizer

    def review(self, sketch: str | Sketch, filters: Filters | None = None, **options: Any) -> Review:
        """The review of a topic or a sketch. The options are ReviewConfig's fields."""
        config = ReviewConfig(**options)
        sketch = read_sketch(sketch) if isinstance(sketch, str) else sketch
        evidence = Evidence(self.searcher, self._idf, filters or Filters())
        if config.mode == "generated":
            parts = sketch.parts or (Part(sketch.title),)
            sections, notes = [self._generated(part, evidence, config) for part in parts], list[str]()
        else:
            sections, notes = cited_sections(sketch, evidence, config, self._tag)
        quoted = list(quotations(tuple(sections)))
        cited = dict.fromkeys(work for q in quoted for work in q.works)
        cited |= dict.fromkeys(work for section in sections for work in section.further)
        works = self.searcher.works(sorted(cited, key=lambda work: -evidence.acclaim_of(work)))
        articles = self.searcher.articles(dict.fromkeys(q.quoted_from for q in quoted if q.quoted_from))
        held = self.searcher.library
        return Review(
            title=sketch.title,
            mode=config.mode,
            library=Library(held.articles, held.first_year, held.last_year),
            notes=tuple(notes),
            sections=tuple(sections),
            references=tuple(works.values()),
            articles=tuple(replace(article, abstract=None) for article in articles.values()),
        )

    def _generated(self, part: Part, evidence: Evidence, config: ReviewConfig) -> Section:
        summarizer = self._summarizer
        answers: list[tuple[list[Statement], str]] = []
        for prompt in part.prompts:
            subject = Subject.of(prompt, evidence.idf)
            passages, vectors = self.searcher.nearest(subject.query, config.k, evidence.filters)
            if not passages:
                answers.append(([], evidence.none_found))
                continue
            text = summarizer.generate(vectors, seed=config.seed, temperature=config.temperature)
            answers.append(([Statement(text=text, averaged=tuple(map(quote, passages)))], ""))
        return part.answered(answers)

    @functools.cached_property
    def _default_tag(self) -> Tag:
        from stack.discourse.tagger import Tagger

        return Tagger(self.searcher.workspace).label_sentences

    @functools.cached_property
    def _summarizer(self) -> "Summarizer":
        from stack.summarizer.model import Summarizer

        workspace, folder = self.searcher.workspace, self.searcher.manifest["summarizer"]
        if folder is None:
            raise WorkspaceError(f"this index has no decoder. Run: litstack build -w {workspace.name}")
        return Summarizer.load(workspace.local(folder))
