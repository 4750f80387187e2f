"""The reference list of a review, and the marks that point into it.

citeproc-py neither tells Li 2020a from Li 2020b nor collapses 3, 4, 5, so the two styles are set here.
For a journal's own style, give the CSL-JSON export to pandoc or Zotero.
"""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

from stack.corpus.tables import Article, Work
from stack.errors import InputError
from stack.review.results import Review

Style = Literal["numbered", "author-year"]

_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")


def one_line(text: str | None) -> str:
    """Without line breaks, which start a new record in most formats, and without what XML forbids."""
    return " ".join(_UNPRINTABLE.sub("", text or "").split())


@dataclass
class Reference:
    """A cited work or a quoted article. A paper that is both is listed once."""

    id: str
    title: str
    authors: list[str]
    venue: str
    year: int | None
    pmid: str
    doi: str
    retracted: bool
    volume: str = ""
    pages: str = ""
    pmcid: str = ""
    number: int = 0
    key: str = ""  # for BibTeX and \cite
    letter: str = ""  # tells apart the works of one author and year

    @classmethod
    def of(cls, record: Work | Article) -> "Reference":
        authors = [name for author in record.authors if (name := one_line(author).strip(", "))]
        pmid = record.pmid if re.fullmatch("[0-9]+", record.pmid or "") else ""
        title, venue, doi = one_line(record.title), one_line(record.venue), one_line(record.doi)
        reference = cls(
            one_line(record.id), title, authors, venue, record.year, pmid or "", doi, record.retracted
        )
        if isinstance(record, Work):
            reference.volume, reference.pages = one_line(record.volume), one_line(record.pages)
        return reference

    @property
    def names(self) -> str:
        families = [author.partition(",")[0] for author in self.authors]
        if len(families) > 2:
            return f"{families[0]} et al."
        return " and ".join(families) or " ".join((self.title or self.venue or self.id).split()[:4])

    @property
    def date(self) -> str:
        return f"{self.year}{self.letter}" if self.year else f"n.d.{'-' * bool(self.letter)}{self.letter}"

    @property
    def links(self) -> dict[str, str]:
        links = {f"PMID {self.pmid}": f"https://pubmed.ncbi.nlm.nih.gov/{self.pmid}/"} if self.pmid else {}
        return links | ({f"doi:{self.doi}": f"https://doi.org/{quote(self.doi)}"} if self.doi else {})

    def passage_link(self, sentence: str) -> str | None:
        """The full text, with a text fragment that makes a browser scroll to the sentence."""
        if self.pmcid:
            # Citation marks were cut at commas and brackets, so only a run of plain words is sure to match.
            run = max(re.findall(r"\w+(?: \w+){0,7}", sentence), key=len, default="")
            return f"https://pmc.ncbi.nlm.nih.gov/articles/{self.pmcid}/#:~:text={quote(run)}"
        return next(reversed(self.links.values()), None)


class Citations:
    """Lists the papers behind the printed quotations, in the style's order."""

    def __init__(self, review: Review, style: Style) -> None:
        self.style = style
        self._by_id = {work.id: Reference.of(work) for work in review.references}
        aliases = {alias: work.id for work in review.references for alias in work.aliases}
        for article in review.articles:
            reference = self._by_id.get(aliases.get(article.id, article.id)) or Reference.of(article)
            if re.fullmatch("PMC[0-9]+", article.pmcid or ""):
                reference.pmcid = article.pmcid or ""
            reference.retracted |= article.retracted
            self._by_id[article.id] = reference

        self.listed = list({id(r): r for r in map(self.__getitem__, _printed_ids(review))}.values())
        if style == "author-year":
            self.listed.sort(key=lambda r: (_ascii(r.names).lower(), r.year or 0, r.title))
        namesakes, keys = defaultdict(list), defaultdict(list)
        for number, reference in enumerate(self.listed, 1):
            reference.number = number
            namesakes[reference.names, reference.year].append(reference)
            family = re.sub("[^A-Za-z]", "", _ascii(reference.names.split()[0] if reference.names else ""))
            keys[f"{family.lower() or 'work'}{reference.year or 0}"].append(reference)
        for key, group in keys.items():
            for place, reference in enumerate(group):
                reference.key = key + (_letters(place) if len(group) > 1 else "")
        for group in namesakes.values():
            for place, reference in enumerate(group):
                reference.letter = _letters(place) if len(group) > 1 and style == "author-year" else ""

    def __getitem__(self, id: str) -> Reference:
        if id not in self._by_id:
            raise InputError(f"the text points to {one_line(id)}, which the review doesn't list. Add it")
        return self._by_id[id]

    def mark(self, references: Iterable[Reference]) -> str:
        """`[1, 3–5]`, or `(Li et al. 2020a; Xu 2006)`."""
        ordered = sorted({r.number: r for r in references}.items())
        if self.style == "author-year":
            return f"({'; '.join(f'{r.names} {r.date}' for _, r in ordered)})"
        parts = []
        for _, run in itertools.groupby(enumerate(ordered), lambda item: item[1][0] - item[0]):
            numbers = [str(number) for _, (number, _) in run]
            parts += [f"{numbers[0]}–{numbers[-1]}"] if len(numbers) > 2 else numbers
        return f"[{', '.join(parts)}]"


def _printed_ids(review: Review) -> Iterable[str]:
    for section in review.sections:
        body = sorted(section.statements, key=lambda s: -1 if s.point is None else s.point)
        statements = (*body, *section.open_questions)
        for quotation in (q for s in statements for q in (s, *s.contrary, *s.averaged)):
            yield from filter(None, (*quotation.works, quotation.quoted_from))
        yield from section.further
        for quotation in section.recent:
            yield from filter(None, (*quotation.works, quotation.quoted_from))


def _ascii(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def _letters(place: int) -> str:
    """a to z, then aa, ab and so on."""
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("a") + place % 26)
