"""`cited` mode: each point gets its claims, the review chooses among them, and each section is closed."""

import itertools
from dataclasses import dataclass, field, replace

from stack.review import roles, themes
from stack.review.claims import group
from stack.review.config import ReviewConfig
from stack.review.evidence import DEPTH, Evidence
from stack.review.recent import main_finding, recent_articles
from stack.review.results import Quotation, Section, quotations
from stack.review.selection import Selection, Slot
from stack.review.sketch import Part, Prompt, Sketch
from stack.review.subject import Subject

TOPIC_DEPTH = 500  # passages retrieved for a topic that is to be divided
BROAD = 8  # a topic of this many terms is a claim, and is not divided
SMALL_LIBRARY = 20_000  # blocks
LONG_POINT_CLAIMS = 40  # with fewer, a long topic is read loosely
LEAST_ACCLAIM = 0.08  # of a work for further reading, beside 1 for the most cited
CITING = 40  # passages that are read for a work to include


@dataclass(eq=False)
class _Draft:
    """A section while it is written, with a subject and a slot for each of its prompts."""

    part: Part
    subjects: list[Subject]
    slots: list[Slot]
    topic: Subject | None = None  # of which it is a theme
    included: list[Quotation] = field(default_factory=list)  # the library's own articles, on request


def cited_sections(
    sketch: Sketch, evidence: Evidence, config: ReviewConfig, tag: roles.Tag
) -> tuple[list[Section], list[str]]:
    """The sections, and notes on requested works that found no place."""
    drafts = (
        _of_sketch(sketch, evidence, config) if sketch.parts else _of_topic(sketch.title, evidence, config)
    )
    slots = [slot for draft in drafts for slot in draft.slots]
    selection = Selection(tag, slots)
    notes = [note for id in config.include if (note := _include(id, drafts, evidence, selection))]
    selection.fill(slots)
    closings = [_open_questions(draft, config) for draft in drafts]
    selection.fill(closings)

    sections, kept = [], []
    listed = {quotation.quoted_from for draft in drafts for quotation in draft.included}
    for draft, closing in zip(drafts, closings, strict=True):
        is_theme = not sketch.parts and len(drafts) > 1
        if is_theme and not (draft.slots[0].chosen or draft.included):
            continue
        kept.append(draft)
        recent = _recent(draft, evidence, config.recent, listed)
        listed |= {quotation.quoted_from for quotation in recent}
        section = draft.part.answered([(s.statements(), _note(s, closing, evidence)) for s in draft.slots])
        questions = tuple(closing.statements())
        sections.append(replace(section, open_questions=questions, recent=(*draft.included, *recent)))
    cited = {work for quotation in quotations(tuple(sections)) for work in quotation.works}
    for place, draft in enumerate(kept):
        most = config.further * (1 if sketch.parts or len(drafts) > 1 else 2)  # an undivided topic has room
        further = _further(draft, evidence, most, cited) if sections[place].statements else ()
        sections[place] = replace(sections[place], further=further)
        cited.update(further)
    return sections or [Section(heading=sketch.title, note=evidence.none_found)], notes


def _of_sketch(sketch: Sketch, evidence: Evidence, config: ReviewConfig) -> list[_Draft]:
    drafts = []
    for part in sketch.parts:
        subjects = [Subject.of(prompt, evidence.idf) for prompt in part.prompts]
        evidence.searcher.prefetch([subject.query for subject in subjects])
        slots = [
            Slot(
                group(evidence.candidates(subject)),
                config.statements,
                _wanted(prompt, config),
                subject.is_short,
            )
            for prompt, subject in zip(part.prompts, subjects, strict=True)
        ]
        drafts.append(_Draft(part, subjects, slots))
    return drafts


def _of_topic(topic: str, evidence: Evidence, config: ReviewConfig) -> list[_Draft]:
    """A topic that is too narrow to divide gets the room of all its themes."""
    subject, wanted = Subject.of(Prompt(topic), evidence.idf), _wanted(Prompt(topic), config)
    is_broad = bool(wanted) and len(subject.terms) < BROAD and config.themes > 1
    claims = group(evidence.candidates(subject, TOPIC_DEPTH if is_broad else DEPTH))
    found = len(Slot(claims, 1, wanted, subject.is_short).eligible())
    # A small library says little on a broad topic, and few sentences hold much of a long one.
    is_small = evidence.searcher.library.blocks < SMALL_LIBRARY
    if (is_broad and is_small and 0 < found < config.statements) or (
        not subject.is_short and found < LONG_POINT_CLAIMS
    ):
        claims = group(evidence.candidates(replace(subject, is_loose=True)))
    claims = [claim for claim in claims if claim.role in (*wanted, "question")]
    divided = (
        themes.divide(claims, subject, config.themes, config.statements, evidence.idf) if is_broad else []
    )
    if not divided:
        slot = Slot(claims, config.themes * config.statements, wanted, subject.is_short)
        return [_Draft(Part(topic), [subject], [slot])]
    prompts = [Prompt(topic), *(Prompt(f"{topic}: {heading}") for heading, _ in divided[1:])]
    return [
        _Draft(
            Part(heading),
            [Subject.of(prompt, evidence.idf)],
            [Slot(held, config.statements, wanted)],
            subject,
        )
        for prompt, (heading, held) in zip(prompts, divided, strict=True)
    ]


def _wanted(prompt: Prompt, config: ReviewConfig) -> frozenset[roles.Role]:
    """The point or its nearest heading may ask for methods, or for open questions only."""
    return roles.wanted(" ".join([prompt.text, *prompt.context[:1]]), config.methods)


def _open_questions(draft: _Draft, config: ReviewConfig) -> Slot:
    claims = [claim for slot in draft.slots for claim in slot.claims]
    asked = sum(slot.size for slot in draft.slots if not slot.accepts)
    return Slot(sorted(claims, key=lambda c: -c.score), asked or config.questions, frozenset(["question"]))


def _further(draft: _Draft, evidence: Evidence, most: int, cited: set[str]) -> tuple[str, ...]:
    """Many works are cited only in sentences that can't stand alone. A reader still needs the main ones."""
    scores = [item for s in draft.subjects for item in evidence.acclaim.get(s.query, {}).items()]
    ranked = (work for work, score in sorted(scores, key=lambda item: -item[1]) if score >= LEAST_ACCLAIM)
    return tuple(work for work in dict.fromkeys(ranked) if work not in cited)[:most]


def _recent(draft: _Draft, evidence: Evidence, most: int, listed: set[str | None]) -> list[Quotation]:
    """The newest article on each of the section's points in turn."""
    asked = [subject for subject, slot in zip(draft.subjects, draft.slots, strict=True) if slot.accepts]
    turns = itertools.zip_longest(*(recent_articles(evidence, s, most, listed, draft.topic) for s in asked))
    found: dict[str | None, Quotation] = {}
    for quotation in filter(None, itertools.chain.from_iterable(turns)):
        found.setdefault(quotation.quoted_from, quotation)
    return list(found.values())[:most]


def _note(slot: Slot, closing: Slot, evidence: Evidence) -> str:
    if slot.chosen or (not slot.accepts and closing.chosen):
        return ""
    if slot.eligible():
        return "No evidence beyond what is quoted for other points."
    if slot.claims and slot.accepts:
        return "No evidence among the findings: the library has only hypotheses or methods on this."
    return evidence.none_found


def _include(id: str, drafts: list[_Draft], evidence: Evidence, selection: Selection) -> str | None:
    """Quotes a sentence that cites the work, or else its abstract, where it fits best. Or says why not."""
    searcher = evidence.searcher
    places = [(d, subject, slot) for d in drafts for subject, slot in zip(d.subjects, d.slots, strict=True)]
    if work := searcher.works([id]).get(id):
        if any(work.id in choice.sentence.quotation.works for *_, slot in places for choice in slot.chosen):
            return None
        retrieved = [
            (member.relevance, slot, claim, member)
            for *_, slot in places
            for claim in slot.claims
            for member in claim.members
        ]
        options = [option for option in retrieved if work.id in option[3].quotation.works]
        if not options:
            citing = searcher.citing(id, CITING, evidence.filters)
            options = [
                (claim.score, slot, claim, claim.best)
                for _, subject, slot in places
                for claim in group(evidence.quotable(citing, subject, on_topic=False))
            ]
        for _, slot, claim, sentence in sorted(options, key=lambda option: -option[0]):
            if not selection.has_used(sentence) and selection.role(sentence) in slot.accepts:
                selection.take(slot, claim, sentence)
                return None
    if article := searcher.articles([id]).get(id):
        text = f"{article.title} {article.abstract}"
        draft, subject, _ = max(places, key=lambda place: place[1].coverage(text))
        if quotation := main_finding(article, subject):
            draft.included.append(quotation)
            return None
    if work or article:
        return f"{id} was to be included, but the library has no finding on it that can be quoted alone."
    return f"{id} was to be included, but the library neither holds nor cites it."
