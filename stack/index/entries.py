"""What is indexed. Passages, articles and works all become entries of one shape."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from stack.corpus.tables import Corpus

Kind = Literal["passages", "articles", "works"]
EMBEDDED: tuple[Kind, ...] = ("passages", "articles")
Record = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    record: Record  # what a search gets back
    head: str  # the citing sentence, or the title
    text: str  # the block, or the title and abstract
    embedded: str
    year: int | None = None
    tags: list[str] = field(default_factory=list)  # matched whole, by look-ups and filters


def text_key(text: str) -> int:
    """A text's id in the vector store, in FAISS and in the keyword index. FAISS keeps -1 for itself."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1


def plain(name: str) -> str:
    """One spelling for "CC BY", "cc-by" and "CC_BY"."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).lower()))


def sources(corpus: Corpus, kind: Kind) -> list[str]:
    return corpus.work_shards if kind == "works" else corpus.shards


def entries(corpus: Corpus, kind: Kind, source: str) -> Iterator[Entry]:
    if kind == "works":
        for work in corpus.works(source).to_pylist():
            title = work["title"] or ""
            yield Entry(work, title, "", title, tags=_tags(work))
        return
    articles = {article["id"]: article for article in corpus.articles(source).to_pylist()}
    tags = {id: _tags(article) for id, article in articles.items()}
    if kind == "articles":
        for id, article in articles.items():
            text = " ".join(filter(None, (article["title"], article["abstract"])))
            yield Entry(article, article["title"] or "", text, text, article["year"], tags[id])
        return
    for block in corpus.blocks(source).to_pylist():
        article, works = articles[block["article"]], list(dict.fromkeys(block["works"]))
        record = {name: block[name] for name in ("article", "paragraph", "position", "text", "start", "end")}
        record |= {"section": block["section"] or "", "works": works, "narrative": bool(block["narrative"])}
        record |= {"title": article["title"], "year": article["year"]}
        sentence = block["text"][block["start"] : block["end"]]
        cited = [f"cites {work}" for work in works] + [f"works {len(works)}"]
        yield Entry(record, sentence, block["text"], sentence, article["year"], tags[article["id"]] + cited)


def ids_of(record: Record) -> list[str]:
    """Every id under which a work or an article is known."""
    tagged = (f"{name}:{record[name]}" for name in ("pmid", "pmcid", "doi") if record.get(name))
    return list(dict.fromkeys([record["id"], *(record.get("aliases") or ()), *tagged]))


def _tags(record: Record) -> list[str]:
    tags = [f"id {id.lower()}" for id in ids_of(record)]
    tags += [f"{name} {plain(record[name])}" for name in ("type", "licence") if record.get(name)]
    return tags + ["retracted"] * bool(record["retracted"])
