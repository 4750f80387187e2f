"""Reads JATS, and the NLM formats before it, as publishers write them. No Ray."""

from dataclasses import dataclass

from lxml import etree

from stack.corpus.front import Edition, read_front
from stack.corpus.marks import MAX_MARKS
from stack.corpus.markup import Element, Unusable, drop_namespaces, parse
from stack.corpus.prose import Caption, Paragraph, read_paragraphs, take_captions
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
    paragraphs: list[Paragraph]  # of the body, then of its boxes and appendices


def read_documents(xml: bytes) -> list[Document]:
    """A file's article, or those in its wrapper. Raises `Unusable`, an InputError, if there is none."""
    root = parse(xml)
    tag = root.tag.rpartition("}")[2]
    articles = [root] if tag == "article" else list(root.iter("{*}article"))
    documents = [document for article in articles if (document := _read(article))]
    if not documents:
        raise Unusable("not JATS", f"<{tag}> holds no article with front matter")
    return documents


def _read(article: Element) -> Document | None:
    drop_namespaces(article)
    meta = article.find("front/article-meta")
    if meta is None:
        return None
    etree.strip_elements(article, "sub-article", "response")  # peer reviews, replies and translations
    references = ReferenceList(article)
    captions = take_captions(article)
    front, edition = read_front(article, meta)
    paragraphs = [
        paragraph
        for part in ("body", "floats-group", "floats-wrap", "back/app-group")
        for parent in article.iterfind(part)
        for paragraph in read_paragraphs(parent, references)
    ]
    if any(len(paragraph.citations) > MAX_MARKS for paragraph in paragraphs):
        raise Unusable("too large", f"a paragraph has over {MAX_MARKS:,} citations")
    return Document(front, edition, references.works, captions, paragraphs)
