"""An article's reference list: the works in it, and what a link or a printed number points to."""

import re
from collections.abc import Sequence

from stack.corpus.identity import clean_doi, clean_pmid, fold, place_key, title_key, work_id
from stack.corpus.markup import Element, raw_text, squeeze, text_of
from stack.corpus.tables import Work

HREF = "{http://www.w3.org/1999/xlink}href"
MAX_RANGE = 300

_CITATIONS = frozenset(("element-citation", "mixed-citation", "citation", "nlm-citation"))
_TITLES = ("article-title", "chapter-title", "part-title", "data-title", "trans-title")
_FIELDS = (*_TITLES, "source", "year", "volume", "fpage", "lpage", "elocation-id", "publisher-name")
_READ = ("surname", "given-names", "person-group", "collab", "pub-id", "ext-link", "object-id", *_FIELDS)
_YEAR = re.compile(r"(?<![\d/–-])(?:1[6-9]|20)\d\d(?!\d|[–-]\d)")
_PMID = re.compile(r"(?:PMID:? ?|pubmed(?:\.ncbi\.nlm\.nih\.gov)?/)(\d+)")
_NUMBER = re.compile(r"\d{1,6}")

# For references that are one untagged string.
_FAMILY = (
    r"(?:(?:van|von|de[nrl]?|d[aiou]s?|l[ae]|[ae]l|ter) ){0,2}[^\W\d_a-z][\w'’‐-]+(?: [A-Z][a-z][\w-]*){0,2}"
)
_INITIALS = r"(?:[A-ZÀ-Þ](?![^\W\dA-Z])\.?[ ‐-]{0,2}){1,4}"
_AUTHOR = re.compile(
    rf"[ ,;.]*(?:and |& )?(?:({_FAMILY}) ?,? ({_INITIALS})(?<![‐-])(?![^\W\dA-Z])"
    rf"|((?:[A-Z]\.[ -]?){{1,3}})({_FAMILY}))"
)
_AFTER_AUTHORS = re.compile(r"[ ,;.:]*(?:et al\b)?[ ,;.:]*(?:\(?(?:1[6-9]|20)\d\d[a-z]?\)?[ ,;.:]+)?")
_TITLE = re.compile(r"[“\"‘](.{10,400}?)[.,]?[”\"’][ .,]|(.{10,400}?(?:[^A-Z ]{3}|[A-Z]{3}))[.?] (?=[A-Z])")
_VENUE = re.compile(r" ?([^\d(;]{3,120}?)[ ,.]*(?:[\d(;]|$)")
_PLACE = re.compile(r"(\d{1,4}) ?(?:\([^()]{1,12}\))? ?[:,] ?(e?\d+(?:[–-]\d+)?)")


class ReferenceList:
    def __init__(self, article: Element) -> None:
        self.works: dict[str, Work] = {}
        self.targets: dict[str, tuple[str, ...]] = {}  # any id that a link may name, to keys of `works`
        self._entries: list[tuple[str, ...]] = []
        self._labels: list[str | None] = []
        self._positions: dict[str, int] = {}
        self._numbered: dict[int, int] | None = None
        for position, ref in enumerate(article.iter("ref")):
            self._add(ref, position)

    def numbered(self, numbers: Sequence[int], anchor: str, printed: int) -> tuple[str, ...]:
        """The references printed as `numbers`, given that the reference `anchor` is printed as `printed`."""
        if self._numbered is None:
            found = ((_NUMBER.search(label or ""), position) for position, label in enumerate(self._labels))
            self._numbered = {int(match[0]): position for match, position in found if match}
        at = self._positions[anchor]
        if self._numbered.get(printed) == at:
            positions = [self._numbered.get(number, -1) for number in numbers]
        else:
            positions = [at + number - printed for number in numbers]
        return tuple(key for n in positions if 0 <= n < len(self._entries) for key in self._entries[n])

    def between(self, first: str, last: str) -> tuple[str, ...]:
        """The references that the list has between two others."""
        entries = self._entries[self._positions[first] + 1 : self._positions[last]]
        return tuple(key for entry in entries for key in entry) if len(entries) <= MAX_RANGE else ()

    def _add(self, ref: Element, position: int) -> None:
        label, citations = None, []
        for child in ref:
            tag = child.tag
            if tag in _CITATIONS:
                citations.append(child)
            elif tag == "label":
                label = raw_text(child)
            elif tag == "citation-alternatives":  # one work, written in several ways
                citations.append(child)
        name = ref.get("id") or f"#{position}"
        keys = []
        for n, citation in enumerate(citations or [ref]):
            own = citation.get("id")
            key = name if len(citations) < 2 else own or f"{name}#{n}"
            self.works[key] = _work(citation)
            self._positions[key] = position
            keys.append(key)
            if own:
                self.targets[own] = (key,)
            if citation.tag == "citation-alternatives":
                self.targets |= {form.get("id"): (key,) for form in citation if form.get("id")}
        self.targets[name] = entry = tuple(keys)
        self._entries.append(entry)
        self._labels.append(label)


def _work(citation: Element) -> Work:
    fields: dict[str, str] = {}
    authors: list[str] = []
    editors: list[str] = []
    names, group = authors, None
    pmid = doi = None
    source = citation
    if citation.tag == "citation-alternatives":
        source = max(citation, key=lambda form: form.tag == "element-citation", default=citation)
        ids = [link for form in citation if form is not source for link in form.iter("pub-id", "ext-link")]
    else:
        ids = []
    for element in source.iter(_READ):
        tag = element.tag
        if tag == "surname":
            if group is not None and group not in element.iterancestors("person-group"):
                names, group = authors, None
            names.append(element.text or raw_text(element))
        elif tag == "given-names":
            if names and (given := element.text) and ", " not in names[-1]:
                names[-1] += f", {given}"
        elif tag == "person-group":
            is_author = element.get("person-group-type", "author") in ("author", "allauthors", "inventor")
            names, group = (authors, None) if is_author else (editors, element)
        elif tag == "collab":
            names.append(raw_text(element).replace(",", ""))
        elif tag in ("pub-id", "ext-link", "object-id"):
            ids.append(element)
        elif tag not in fields:
            fields[tag] = squeeze(raw_text(element))
    for element in ids:
        kind = element.get("pub-id-type") or element.get("ext-link-type")
        value = element.get(HREF) or raw_text(element)
        if kind in ("pmid", "pubmed", "medline"):
            pmid = pmid or clean_pmid(value) or clean_pmid(raw_text(element))
        elif kind == "doi" or "doi.org/" in value:
            doi = doi or clean_doi(value) or clean_doi(raw_text(element))

    title = next((fields[tag] for tag in _TITLES if fields.get(tag)), None)
    venue, volume = fields.get("source") or None, fields.get("volume") or None
    pages = fields.get("fpage") or fields.get("elocation-id") or None
    if pages and fields.get("lpage"):
        pages += f"–{fields['lpage']}"
    printed = ""
    if not (title and (pmid or doi)):
        printed = squeeze(
            " ".join(source.itertext()) if source.tag == "element-citation" else raw_text(source)
        )
        doi = doi or clean_doi(printed)
        if not pmid and (found := _PMID.search(printed)):
            pmid = clean_pmid(found[1])
    found = _YEAR.search(fields.get("year") or printed)
    year = int(found[0]) if found else None
    people = tuple(filter(None, map(squeeze, authors or editors)))
    if not title and venue and not volume:  # a book or a report
        title, venue = venue, fields.get("publisher-name") or None
    elif not title and not venue:
        wording = text_of(source.find("named-content[@content-type='citation-string']")) or printed
        parsed, title, venue, volume, pages = _untagged(wording[:2000], people)
        people = people or parsed
    key = ""
    if not (pmid or doi):
        key = title_key(title, people, year, pages) or place_key(people, year, volume, pages) or fold(printed)
    title = title and title.removesuffix(".")
    return Work(work_id(pmid, doi, key), pmid, doi, title, people, venue, year, (), volume, pages)


def _untagged(
    text: str, tagged: tuple[str, ...]
) -> tuple[tuple[str, ...], str | None, str | None, str | None, str | None]:
    """Authors, title, venue, volume and pages. Where no title stands out, the whole text serves as one."""
    authors, at = [], 0
    while found := _AUTHOR.match(text, at):
        authors.append(f"{found[1] or found[4]}, {(found[2] or found[3]).strip()}")
        at = found.end()
    if not authors and tagged and text.startswith(tagged[0]):
        at = len(tagged[0])
    if not at:
        return (), text or None, None, None, None
    if gap := _AFTER_AUTHORS.match(text, at):
        at = gap.end()
    if not (title := _TITLE.match(text, at)):
        return tuple(authors), text[at:] or text, None, None, None
    venue, place = _VENUE.match(text, title.end()), _PLACE.search(text, title.end())
    volume, pages = place.groups() if place else (None, None)
    return tuple(authors), title[1] or title[2], venue[1] if venue else None, volume, pages
