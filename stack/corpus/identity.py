"""Ids, and the keys under which two references count as the same work."""

import hashlib
import re
import unicodedata
from urllib.parse import unquote

_DOI = re.compile(r"10\.\d{4,9}/\S+")
_PLAIN_DOI = re.compile(r"10\.\d{4,9}/[\w./-]*\w", re.ASCII)
_DASHES = re.compile("[‐-―−]")
_NOT_ALPHANUMERIC = bytes(code for code in range(128) if not chr(code).isalnum())
_FIRST_PAGE = re.compile(r"[A-Za-z]*\d+")
DISTINCTIVE = 30  # letters. A shorter title ("Rice blast", "Editorial") may well be two works'


def clean_pmid(text: str) -> str | None:
    digits = text.strip().lstrip("0")
    return digits if digits.isascii() and digits.isdigit() and len(digits) < 10 else None


def clean_doi(text: str) -> str | None:
    """The DOI in a text or URL, in lower case, without the punctuation that follows it."""
    if _PLAIN_DOI.fullmatch(text):
        return text.lower()
    if "%" in text:
        text = unquote(text)
    if not (found := _DOI.search(text)):
        return None
    doi = found[0].lower().rstrip(".,;:")
    if doi[-1] in ")]>" and doi.count(doi[-1]) > doi.count("([<"[")]>".index(doi[-1])]):
        doi = doi[:-1].rstrip(".")
    if not doi.isascii():
        doi = _DASHES.sub("-", doi).replace("\u200b", "")
    return None if doi.endswith("/") else doi


def work_id(pmid: str | None, doi: str | None, key: str) -> str:
    if pmid:
        return f"pmid:{pmid}"
    return f"doi:{doi}" if doi else f"title:{hashlib.blake2b(key.encode(), digest_size=8).hexdigest()}"


def pasted_id(text: str) -> str:
    """An id as the corpus writes it, from a PMID, PMCID or DOI, bare, labelled or as a link."""
    text = text.strip()
    if doi := re.search(r"\b10\.\d+/\S+", unquote(text) if "://" in text else text):
        return f"doi:{doi[0].lower()}"
    if pmcid := re.fullmatch(r"(?i)(?:pmcid:? ?|\S*/)?PMC(\d+)/?", text):
        return f"pmcid:PMC{pmcid[1]}"
    pmid = re.fullmatch(r"(?i)(?:pmid:? ?|\S*pubmed\S*/)?(\d+)/?", text)
    return f"pmid:{pmid[1]}" if pmid else text


def title_key(title: str | None, authors: tuple[str, ...], year: int | None, pages: str | None) -> str:
    """Empty where the fields don't tell the work from others."""
    letters = fold(title or "")
    if len(letters) < DISTINCTIVE:
        return f"{letters} {_family(authors)} {year} {_first_page(pages)}" if letters and authors else ""
    return f"{letters} {_family(authors)} {year}"


def place_key(authors: tuple[str, ...], year: int | None, volume: str | None, pages: str | None) -> str:
    """Where the work was printed. It holds when the title is misspelt, translated or left out."""
    if not (authors and year and volume and (page := _first_page(pages))) or page == "1":
        return ""  # authors write "1-12" for any article of a journal that has no page numbers
    return f"{_family(authors)} {year} {volume} {page}"


def fold(text: str) -> str:
    """Letters and digits alone, in lower case and without accents."""
    if text.isascii():
        return text.encode().translate(None, _NOT_ALPHANUMERIC).lower().decode()
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def number(content: bytes) -> int:
    """A 64-bit digest, for columns of keys."""
    return int.from_bytes(hashlib.sha256(content).digest()[:8], "little", signed=True)


def _family(authors: tuple[str, ...]) -> str:
    return fold(authors[0].partition(",")[0]) if authors else ""


def _first_page(pages: str | None) -> str:
    return found[0].lower() if pages and (found := _FIRST_PAGE.match(pages)) else ""
