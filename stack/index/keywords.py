"""The keyword index, in tantivy. It also holds each entry's record, compressed, and applies the filters.

Queries are built from terms and never parsed, so no text is syntax.
"""

import itertools
import json
import math
import tempfile
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import tantivy
from tantivy import Filter, Occur, Query

from stack.index.config import Filters
from stack.index.entries import Entry, Record, plain, text_key
from stack.index.everyday import without_everyday_words
from stack.workspace import Workspace

POSTINGS = 200_000  # the search for candidates reads the rarest words' lists, up to about this length
STOP_WORDS = """a about after all also among an and any are as at be because been being between both but by
can could did do does during each et for from had has have how however if in into is it its may might more
most of on or other our over s several should so some such than that the their them then there these they this
those through thus to under was we were what when where whether which while who why will with within would"""


def _analyzer(*more: Filter) -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    for step in (Filter.lowercase(), Filter.ascii_fold(), *more, Filter.stemmer("english")):
        builder = builder.filter(step)
    return builder.build()


# The index keeps every word, so that a required phrase such as "vitamin A" matches as written.
_EVERY_WORD = _analyzer()
_CONTENT_WORDS = _analyzer(Filter.custom_stopword(STOP_WORDS.split()))
_AS_TYPED = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).build()
SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field("head", tokenizer_name="words", index_option="freq")
    .add_text_field("text", tokenizer_name="words")
    .add_text_field("tag", tokenizer_name="raw", index_option="basic")
    .add_integer_field("key", indexed=True, fast=True)
    .add_integer_field("year", fast=True)
    .add_bytes_field("record", stored=True)
    .build()
)


def words(text: str) -> list[str]:
    """The distinct stems of a text, in order, without stop words."""
    return list(dict.fromkeys(_CONTENT_WORDS.analyze(_normal(text))))


def spellings(text: str) -> dict[str, str]:
    """Each of a text's `words`, with a way in which the text spells it."""
    return {stem: word for word in _AS_TYPED.analyze(_normal(text)) for stem in words(word)}


def asked(query: str) -> str:
    """A query without its everyday words, unless they are all that it has."""
    return subject if words(subject := without_everyday_words(query)) else query


def word_pairs(text: str) -> list[tuple[str, str]]:
    """The distinct pairs of a text's `words` that stand side by side."""
    content, pairs = set(words(text)), itertools.pairwise(_EVERY_WORD.analyze(_normal(text)))
    return [pair for pair in dict.fromkeys(pairs) if content.issuperset(pair)]


def write_segments(workspace: Workspace, folder: str, entries: Iterable[Entry]) -> dict:
    """Adds a worker's share to an index folder. Returns what `write_catalogue` needs to know of it."""
    with tempfile.TemporaryDirectory() as scratch:
        index = tantivy.Index(SCHEMA, scratch)
        index.register_tokenizer("words", _EVERY_WORD)
        writer = index.writer(heap_size=500_000_000, num_threads=1)
        for entry in entries:
            document = tantivy.Document(head=_normal(entry.head), text=_normal(entry.text), tag=entry.tags)
            document.add_integer("key", text_key(entry.embedded))
            document.add_bytes("record", json.dumps(entry.record, ensure_ascii=False).encode())
            if entry.year is not None:
                document.add_integer("year", entry.year)
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        catalogue = json.loads(Path(scratch, "meta.json").read_bytes())
        for path in [Path(scratch, "meta.json"), *Path(scratch).glob(".*")]:
            path.unlink()
        workspace.upload(Path(scratch), folder)
    return catalogue


def write_catalogue(workspace: Workspace, folder: str, shares: Sequence[dict]) -> None:
    """Makes one index of the workers' shares. A segment stands alone, so this only has to list them."""
    segments = [segment for share in shares for segment in share["segments"]]
    listed = {segment["segment_id"].replace("-", "") for segment in segments}
    for name in workspace.names(folder):
        if name.partition(".")[0] not in listed:  # left by a task that died
            workspace.remove(f"{folder}/{name}")
    workspace.write_json(f"{folder}/meta.json", shares[0] | {"segments": segments})


@dataclass(frozen=True)
class Hit:
    key: int
    score: float
    address: tantivy.DocAddress


class Keywords:
    def __init__(self, folder: Path) -> None:
        # Opening takes a lock file in the folder, and a workspace may be read-only.
        with tempfile.TemporaryDirectory() as links:
            for path in folder.iterdir():
                Path(links, path.name).symlink_to(path)
            index = tantivy.Index.open(links)
            index.config_reader("manual")
            self._searcher = index.searcher()
        self.size: int = self._searcher.num_docs

    def frequency(self, field: str, term: str) -> int:
        return self._searcher.doc_freq(field, term)

    def idf(self, stem: str, field: str = "text") -> float:
        holding = self.frequency(field, stem)
        return math.log(1 + (self.size - holding + 0.5) / (holding + 0.5))

    def count(self, query: Query) -> int:
        return self._searcher.search(query, 1).count  # type: ignore[attr-defined]

    def find(self, query: Query, limit: int) -> list[Hit]:
        found = self._searcher.search(query, max(1, min(limit, self.size)), count=False).hits
        keys = self._searcher.fast_field_values("key", [address for _, address in found])
        return [Hit(int(key or 0), *hit) for key, hit in zip(keys, found, strict=True)]

    def record(self, hit: Hit) -> Record:
        return json.loads(self._searcher.doc(hit.address)["record"][0])

    def rarest(self, stems: Sequence[str], field: str) -> list[str]:
        """The stems worth looking up. Common ones add little, and their lists grow with the library."""
        chosen: list[str] = []
        postings = 0
        for frequency, stem in sorted((self.frequency(field, stem), stem) for stem in stems):
            postings += frequency
            if frequency and (postings <= POSTINGS or len(chosen) < 3):
                chosen.append(stem)
        return chosen


def matching(stems: Iterable[str], *fields: str) -> Query:
    """Entries with any of the stems, scored by BM25."""
    terms = (Query.term_query(SCHEMA, field, stem, "freq") for stem in stems for field in fields)
    return Query.boolean_query([(Occur.Should, term) for term in terms])


def phrase(stems: Sequence[str]) -> Query:
    return Query.phrase_query(SCHEMA, "text", [*stems]) if len(stems) > 1 else matching(stems, "text")


def tagged(tags: Iterable[str]) -> Query:
    return Query.term_set_query(SCHEMA, "tag", list(tags))


def keyed(keys: Iterable[int]) -> Query:
    return Query.term_set_query(SCHEMA, "key", list(keys))


@dataclass(frozen=True)
class Conditions:
    """Filters, as queries that add nothing to a score."""

    musts: tuple[Query, ...] = ()
    must_nots: tuple[Query, ...] = ()

    def apply(self, query: Query, scored_by: Query | None = None) -> Query:
        clauses = [(Occur.Must, query if scored_by is None else Query.const_score_query(query, 0))]
        clauses += [(Occur.Must, Query.const_score_query(must, 0)) for must in self.musts]
        clauses += [(Occur.MustNot, must_not) for must_not in self.must_nots]
        return Query.boolean_query(clauses + ([(Occur.Should, scored_by)] if scored_by else []))


def conditions(filters: Filters, articles: Sequence[str], works: Sequence[str]) -> Conditions:
    """`articles` and `works` are the ids to leave out."""
    musts = [
        _any_of(phrase(_EVERY_WORD.analyze(_normal(one))) for one in term.split("|"))
        for term in filters.require
    ]
    if filters.from_year is not None or filters.to_year is not None:
        years = filters.from_year, filters.to_year
        musts.append(Query.range_query(SCHEMA, "year", tantivy.FieldType.Integer, *years))
    for name, values in (("type", filters.types), ("licence", filters.licences)):
        if values:
            musts.append(_any_of(_tag(f"{name} {plain(value)}") for value in values))
    must_nots = [] if filters.retracted else [_tag("retracted")]
    if articles:
        must_nots.append(tagged(f"id {id.lower()}" for id in articles))
    # A passage goes when all n of its works do. The few that cite more than five are dropped after retrieval.
    cited = [(Occur.Should, _tag(f"cites {id}")) for id in works]
    for n in range(1, min(len(works), 5) + 1):
        must_nots.append(_tag(f"works {n}").and_must_match(Query.boolean_query(cited, n)))
    return Conditions(tuple(musts), tuple(must_nots))


def _tag(tag: str) -> Query:
    return Query.term_query(SCHEMA, "tag", tag, "basic")


def _any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _normal(text: str) -> str:
    """One form for "CO₂" and "CO2", and for an accent typed apart from its letter."""
    return unicodedata.normalize("NFKC", text)
