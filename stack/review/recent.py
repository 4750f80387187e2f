"""The library's own newest articles on a subject, which nobody cites yet, each with its main finding."""

from collections.abc import Container

from stack.corpus.sentences import sentence_spans
from stack.corpus.tables import Article
from stack.index.keywords import words
from stack.review import roles, standalone
from stack.review.abbreviations import Glossary
from stack.review.cues import cue
from stack.review.evidence import Evidence
from stack.review.results import Quotation
from stack.review.subject import Subject

CONSIDERED = 12  # of the nearest articles, the newest are taken


def recent_articles(
    evidence: Evidence, subject: Subject, most: int, listed: Container[str | None], topic: Subject | None
) -> list[Quotation]:
    """An article under a theme must be about the whole `topic` too, and not only the theme's words."""
    if not most:
        return []
    found = evidence.searcher.first_hand(subject.query, CONSIDERED, subject.narrow(evidence.filters))
    quotations = []
    for article in sorted(found, key=lambda article: -(article.year or 0)):
        if article.id not in listed and all(_is_about(article, one) for one in (subject, topic) if one):
            finding = main_finding(article, subject)
            if finding and subject.coverage(finding.text) >= subject.enough * 0.7:
                quotations.append(finding)
        if len(quotations) == most:
            break
    return quotations


def main_finding(article: Article, subject: Subject) -> Quotation | None:
    """The sentence of the abstract that reports a result, and is nearest the title and the subject."""
    abstract, title = article.abstract or "", set(words(article.title or ""))
    glossary, spans = Glossary([(article.id, f"{article.title}. {abstract}")]), sentence_spans(abstract)
    scored = []
    for place, (start, end) in enumerate(spans):
        label = cue("abstract label").match(abstract, start, end)
        sentence = abstract[label.end() if label else start : end]
        announced = bool(cue("announces a finding").search(sentence))
        reports = announced or (place > 1 and cue("outcome").search(sentence))
        if not reports or cue("no finding").search(sentence) or standalone.flaw(sentence, own_voice=True):
            continue
        trimmed, text = standalone.trim(sentence)
        abbreviations = glossary.explain(text, article.id, f"{subject.query} {article.title}")
        if abbreviations is not None and roles.by_cues(text) == "finding":
            score = (
                announced / 2
                + 2 * len(title & set(words(text))) / (len(title) or 1)
                + 2 * subject.coverage(text)
            )
            quotation = Quotation(
                text=text,
                quoted_from=article.id,
                trimmed=trimmed,
                passage=abstract,
                section="Abstract",
                abbreviations=abbreviations,
            )
            scored.append((score - 0.2 * len(abbreviations), quotation))
    return max(scored, key=lambda pair: pair[0])[1] if scored else None


def _is_about(article: Article, subject: Subject) -> bool:
    """The abstract covers the point and its headings, and the title at least one of the two."""
    title, abstract = article.title or "", article.abstract or ""
    in_title = max(subject.coverage(title), subject.in_setting(title) * bool(subject.setting))
    return (
        bool(subject.fit(title, [abstract]))
        and in_title >= 0.7 * subject.enough
        and subject.coverage(title, abstract) >= subject.enough
        and subject.in_setting(title, abstract) >= 0.5
        and not subject.misses(f"{title} {abstract}")
    )
