"""Reads JATS, and the NLM formats before it, as publishers write them. No Ray."""

from dataclasses import dataclass

from stack.corpus.front import Edition, read_front
from stack.corpus.marks import MAX_MARKS
from stack.corpus.markup import Element, Unusable, drop_namespaces, parse
from stack.corpus.prose import Caption, Paragraph, read_captions, read_paragraphs
from stack.corpus.references import ReferenceList
from stack.corpus.tables import Article, Work


@dataclass(frozen=True)
class Document:
    article: Article
    edition: Edition
    references: dict[
        str, Work
    ]  # by the ids that citations name. A work's id is the best that this article gives
    captions: list[Caption]
    paragraphs: list[Paragraph]  # of the body, boxes and appendices


def read_documents(xml: bytes, citing_only: bool = False) -> list[Document]:
    """A file's article, or those in its wrapper. Raises `Unusable`, an InputError, if there is none.

    `citing_only` saves the time of the captions and of the paragraphs that cite nothing.
    """
    root = parse(xml)
    tag = root.tag.rpartition("}")[2]
    articles = [root] if tag == "article" else list(root.iter("{*}article"))
    documents = [document for article in articles if (document := _read(article, citing_only))]
    if not documents:
        raise Unusable("not JATS", f"<{tag}> holds no article with front matter")
    return documents


def _read(article: Element, citing_only: bool) -> Document | None:
    drop_namespaces(article)
    meta = article.find("front/article-meta")
    if meta is None:
        return None
    # Not sub-articles: those are peer reviews, replies and translations.
    parts = list(article.iterchildren("body", "floats-group", "floats-wrap", "back"))
    captions = [] if citing_only else read_captions(parts)
    front, edition = read_front(article, meta)
    references = ReferenceList(parts, front.id)
    paragraphs = read_paragraphs(parts, references, citing_only)
    if any(len(paragraph.citations) > MAX_MARKS for paragraph in paragraphs):
        raise Unusable("too large", f"a paragraph has over {MAX_MARKS:,} citations")
    return Document(front, edition, references.works, captions, paragraphs)
