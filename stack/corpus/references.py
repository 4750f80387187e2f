"""An article's reference list: the works in it, and what a link or a printed number points to."""

import re
from collections.abc import Sequence

from lxml import etree

from stack.corpus.identity import DISTINCTIVE, clean_doi, clean_pmid, fold, place_key, title_key, work_id
from stack.corpus.markup import Element, raw_text, squeeze, text_of
from stack.corpus.tables import Work

HREF = "{http://www.w3.org/1999/xlink}href"
MAX_RANGE = 300

_ALTERNATIVES = "citation-alternatives"  # one work, written in several ways
_CITATIONS = frozenset(("element-citation", "mixed-citation", "citation", "nlm-citation", _ALTERNATIVES))
_TITLES = ("article-title", "chapter-title", "part-title", "data-title", "trans-title")
_FIELDS = dict.fromkeys(_TITLES, "title") | {
    tag: tag for tag in ("source", "year", "volume", "fpage", "lpage", "elocation-id", "publisher-name")
}
_LINKS = frozenset(("pub-id", "ext-link", "object-id"))
_YEAR = re.compile(r"(?<![\d/–-])(?:1[6-9]|20)\d\d(?!\d|[–-]\d)")
_PMID = re.compile(r"(?:PMID:? ?|pubmed(?:\.ncbi\.nlm\.nih\.gov)?/)(\d+)")
_UNTIDY_NAMES = re.compile(r"[ |][ |,]")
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
    def __init__(self, parts: list[Element], article: str) -> None:
        self._article = article
        self.works: dict[str, Work] = {}
        self.targets: dict[str, tuple[str, ...]] = {}  # any id that a link may name, to keys of `works`
        self._entries: list[tuple[str, ...]] = []
        self._labels: list[str | None] = []
        self._positions: dict[str, int] = {}
        self._numbered: dict[int, int] | None = None
        for position, ref in enumerate(ref for part in parts for ref in part.iter("ref")):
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
        name = ref.get("id") or f"#{position}"
        keys: list[str] = []
        for citation in citations or (ref,):
            own = citation.get("id")
            key = name if len(citations) < 2 else own or f"{name}#{len(keys)}"
            self.works[key], self._positions[key] = _work(citation, self._article, key), position
            keys.append(key)
            if own:
                self.targets[own] = (key,)
            if citation.tag == _ALTERNATIVES:
                self.targets |= {form.get("id"): (key,) for form in citation if form.get("id")}
        self.targets[name] = entry = tuple(keys)
        self._entries.append(entry)
        self._labels.append(label)


def _work(citation: Element, article: str, name: str) -> Work:
    links = []
    if citation.tag == _ALTERNATIVES:
        links = list(citation.iter(*_LINKS))
        citation = max(citation, key=lambda form: form.tag == "element-citation", default=citation)
    fields, names = _gather(citation, links)
    pmid = doi = None
    for link in links:
        kind = link.get("pub-id-type")
        value = link.text or "" if kind else link.get(HREF) or link.text or ""
        kind = kind or link.get("ext-link-type")
        if kind in ("pmid", "pubmed", "medline"):
            pmid = pmid or clean_pmid(value) or clean_pmid(raw_text(link))
        elif kind == "doi" or "doi.org/" in value:
            doi = doi or clean_doi(value) or clean_doi(raw_text(link))

    field = fields.get
    title, venue, volume = field("title"), field("source"), field("volume")
    pages = field("fpage") or field("elocation-id")
    if pages and "lpage" in fields:
        pages = f"{pages}–{fields['lpage']}"
    printed, date = "", field("year", "")
    if not (title and date and (pmid or doi)):
        printed = etree.tostring(citation, method="text", encoding="unicode", with_tail=False)
        if "10." in printed or "PMID" in printed or "pubmed" in printed or not (title and date):
            printed = squeeze(
                " ".join(citation.itertext()) if citation.tag == "element-citation" else printed
            )
            doi = doi or clean_doi(printed)
            if not pmid and (found := _PMID.search(printed)):
                pmid = clean_pmid(found[1])
    if len(date) != 4 or not date.isdecimal():
        date = found[0] if (found := _YEAR.search(date or printed)) else ""
    year = int(date) if date else None
    people = tuple(names)
    if not title and venue and not volume:  # a book or a report
        title, venue = venue, field("publisher-name")
    elif not title and not venue:
        wording = text_of(citation.find("named-content[@content-type='citation-string']")) or printed
        parsed, title, venue, volume, pages = _untagged(wording[:2000], people)
        people = people or parsed
    key = ""
    if not (pmid or doi):
        key = title_key(title, people, year, pages) or place_key(people, year, volume, pages)
        if not key:  # such as "Ibid." or "Unpublished data", which is no other article's work
            key = letters if len(letters := fold(printed)) >= DISTINCTIVE else f"{article} {name}"
    title = title and title.removesuffix(".")
    return Work(work_id(pmid, doi, key), pmid, doi, title, people, venue, year, (), volume, pages)


def _gather(citation: Element, links: list[Element]) -> tuple[dict[str, str], list[str]]:
    """A citation's fields, and its authors or else its editors. Its ids are added to `links`."""
    fields: dict[str, str] = {}
    authors: list[str] = []
    editors: list[str] = []
    names, group = authors, None
    family = given = None
    for element in citation.iter():
        tag = element.tag
        if tag == "surname":
            family = element.text or raw_text(element)
            names.append(f"{family}, {given}" if given else family)
        elif tag == "given-names":
            if (given := element.text) and family:
                names[-1] = f"{family}, {given}"
                family = given = None
        elif tag == "name" or tag == "string-name" or tag == "collab":
            family = given = None
            if group is not None and element.getparent() is not group:
                names, group = authors, None
            if tag == "collab":
                names.append(raw_text(element).replace(",", "").removesuffix("."))
            elif tag != "name" and not len(element):
                found = _AUTHOR.match(text := text_of(element))
                names.append(_family_first(found) if found else text)
        elif tag in _FIELDS:
            text = raw_text(element) if len(element) else element.text
            if text and not text.isalnum():
                text = squeeze(text)
            if text:
                fields.setdefault(_FIELDS[tag], text)
        elif tag in _LINKS:
            links.append(element)
        elif tag == "person-group":
            is_author = element.get("person-group-type", "author") in ("author", "allauthors", "inventor")
            names, group, family = (authors, None, None) if is_author else (editors, element, None)
    names = authors or editors
    joined = f"|{'|'.join(names)}|"
    if not joined.isprintable() or _UNTIDY_NAMES.search(joined):
        names = [name for name in (squeeze(name).replace(" ,", ",") for name in names) if name]
    return fields, names


def _family_first(author: re.Match[str]) -> str:
    return f"{author[1] or author[4]}, {(author[2] or author[3]).strip()}"


def _untagged(
    text: str, tagged: tuple[str, ...]
) -> tuple[tuple[str, ...], str | None, str | None, str | None, str | None]:
    """Authors, title, venue, volume and pages. Where no title stands out, the whole text serves as one."""
    authors, at = [], 0
    while found := _AUTHOR.match(text, at):
        authors.append(_family_first(found))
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
