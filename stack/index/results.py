"""What a search returns."""

from dataclasses import dataclass, field

from stack.corpus.tables import Article, Work


@dataclass(frozen=True)
class Passage:
    """A citing sentence, which is `text[start:end]` of its block, and the article that it stands in."""

    article: str
    title: str | None
    year: int | None
    section: str
    paragraph: int
    position: int
    sentence: str
    text: str
    start: int
    end: int
    works: tuple[str, ...]
    narrative: bool = False  # the sentence names a work that it cites: "Smith et al. showed"
    score: float = 0.0  # orders the passages of one query; higher is better


@dataclass(frozen=True)
class CitedWork:
    work: Work
    score: float
    articles: int  # of the retrieved passages' articles, how many cite the work there
    passages: list[Passage]  # the best ones, each from another article


@dataclass(frozen=True)
class SearchResult:
    """With no works and nothing first-hand, the library has no evidence on the query."""

    query: str
    works: list[CitedWork]
    first_hand: list[Article]
    unknown_words: list[str] = field(default_factory=list)  # the query's, that no block or abstract holds


@dataclass(frozen=True)
class Library:
    articles: int
    blocks: int
    first_year: int | None
    last_year: int | None
