"""Takes the citation marks out of a paragraph, and leaves prose that can be quoted.

A mark that is an aside goes, with its brackets and cues: "(see [3] for a review)". A mark that is part of
the grammar becomes its authors' names: "as shown by [3]" reads "as shown by Smith et al."

While the rules run, each mark is one character that XML can't hold, a surrogate, whose code numbers it.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from stack.corpus.prose import Paragraph
from stack.corpus.sentences import SHORTENED, is_abbreviation
from stack.corpus.tables import Work

_FIRST, MAX_MARKS = 0xD800, 2047
_CODES = r"\ud800-\udfff"
_M = f"[{_CODES}]"
_ASIDE = "\x01"  # stands before marks whose brackets are gone
_MARK = re.compile(_M)
_JOIN = r"(?:[ ,;‐‑‒–—−~\x01-]|and |& |to )"
_RUN = rf"{_M}(?:{_JOIN}{{0,8}}+{_M})*+"
_RUNS = re.compile(f"({_RUN})")
# Brackets that hold marks alone, and (below) brackets that hold marks and words.
_BARE = re.compile(rf"[(\[][ ,;\x01]*+({_RUN})[ ,;.]*+[)\]]")
_NESTED = r"\([^()]{0,200}+\)|\[[^\[\]]{0,200}+\]"
_BRACKETS = re.compile(
    rf"([(\[])((?:[^()\[\]{_CODES}]++|\([^(){_CODES}]{{0,200}}+\)){{0,20}}+"
    rf"{_M}(?:[^()\[\]]++|{_NESTED}){{0,200}}+)([)\]])"
)

_YEAR = r"(?:1[6-9]|20)\d\d[a-z]?"
_NAME = r"(?:(?:van|von|de[nrl]?|d[aiou]s?|l[ae]|[ae]l|ter)[ -]){0,2}(?:d['’])?[^\W\d_a-z][\w'’‐-]{0,40}+"
_AUTHORS = rf"{_NAME}(?: {_NAME}){{0,2}}(?:,? et\.? al\b\.?| (?:and|&) {_NAME}(?: {_NAME})?)?"
_DATED = re.compile(rf"(.*?[^\W\d].*?)[ ,]*[(\[]?(?:{_YEAR}|n\.d\.|in press)(?!\w).*")
_PLAINLY_DATED = re.compile(rf"([^\d()\[\]]+[^\d()\[\], ]),? (?:{_YEAR}|\({_YEAR}\))")
_YEAR_ALONE = re.compile(_YEAR)
_AUTHORS_BEFORE = re.compile(rf"(?<![\w'’‐-])({_AUTHORS})[ ,]*$")
_MORE_YEARS = re.compile(rf"(?:[,;] ?(?:{_YEAR}|[a-h])(?= ?[,;)\]]))+")
_UNLINKED = re.compile(rf"{_AUTHORS}(?:,|(?<=al\.)|(?<=al)) ?{_YEAR}(?:, ?{_YEAR})*")
_UNLINKED_ASIDE = re.compile(
    rf"\((?:(?:(?:e\.g\.|see),? )?{_UNLINKED.pattern}(?:[;,] {_UNLINKED.pattern})*"
    rf"|(?:(?<= al\. \()|(?<= al \()|(?<= al \. \()|(?<= al\., \()){_YEAR})\)"
)
_LOOKS_DATED = re.compile(r"\)(?:(?<=\d{4}\))|(?<=\d{4}[a-z]\)))")
# What says nothing once the marks beside it are gone.
_CUES = re.compile(
    r"(?:[\W_]|(?:see|also|e\.? ?g|i\.? ?e|c\.?f|viz|for|an?|the|recent(?:ly)?|reviews?|reviewed|"
    r"overview|in|by|refs?|references?|and|or|but|examples?|instance|cited|there(?:in)?|within|"
    r"details?|detailed|more|further|as|such|among|others?|etc|respectively|sensu|from|of|discussion|"
    r"discussed|summari[sz]ed|summary|described|reported|comprehensive|extensively|compare|please|refer|"
    r"to|according|after|following|(?:pp?|pages?|chapter|ch)\.? ?\d+(?:[–-]\d+)?)\b)*+",
    re.IGNORECASE,
)
_OBJECT_OF = re.compile(
    r"(?:\b(?:by|in|of|from|see|see also|following|unlike|as per|cf\.|"
    r"(?:according|similar(?:ly)?|refer(?:s|red|ring)?|contra(?:ry|st)|compar(?:ed|able)|identical|due) to|"
    r"(?:(?:dis)?agree(?:s|d|ment)?|(?:in)?consistent|line|accord(?:ance)?|compar(?:ed|ison)|contrasts?)"
    r" with|based on)(?:,? (?:e\.g\.|for example|for instance),?)?"
    r"(?P<word> (?:the )?(?:refs?\b\.?|references?))?"
    r"|(?P<ref>(?:^| )refs?\b\.?))$",
    re.IGNORECASE,
)
_LAST_WORDS = {  # of the pattern above, as a quick test
    *("by", "in", "of", "from", "see", "also", "following", "unlike", "per", "cf", "to", "with", "on"),
    *("e.g", "example", "instance", "ref", "refs", "reference", "references"),
}
_TELLING = {  # words before a mark that some rule looks for
    *_LAST_WORDS,
    *SHORTENED,
    *("while", "whereas", "although", "but", "however", "recently", "that", "as"),
    *("colleagues", "coworkers", "co-workers", "collaborators", *"abcdefghijklmnopqrstuvwxyz"),
}
_ORDINARY_AFTER = re.compile(r"[.,;](?: |$)| \w")
# Verbs that take authors as their subject.
_REPORTS = re.compile(
    r",? (?:(?:also|have|has|had|further|first|\w+ly) )?(?:found|show(?:s|ed|n)?|made|did|gave|took|wrote|"
    r"(?:report|suggest|present|develop|conduct|perform|confirm|reveal|explain|employ|record|detect|claim|"
    r"establish|discuss|review|consider|design|obtain|assess|test|point|highlight|document)(?:s|ed)|"
    r"(?:observ|propos|demonstrat|describ|conclud|indicat|not|argu|investigat|examin|evaluat|introduc|"
    r"analy[sz]|compar|provid|us|determin|explor|defin|measur|notic|achiev|isolat|estimat|stat)e[sd]|"
    r"(?:stud|identif|appl)ie[sd])\b"
)
_UNTIDY = re.compile(r",\.|\.[A-Z][a-z]")
_BEFORE_A_SUBJECT = re.compile(r"(?:^|[,;:]|\b(?:while|whereas|although|but|however|recently|that|as))$")
_AFTER_A_NAME = re.compile(r"(?:\bal\b ?\.?|\b(?:colleagues|co-?workers|collaborators))[ ,]*$")


class Anchor(NamedTuple):
    """Where marks stood: just after `text[offset - 1]`."""

    offset: int
    references: tuple[str, ...]
    narrative: bool


_Mark = tuple[tuple[str, ...], str]  # its references, and their authors if the mark itself printed them


def strip_marks(paragraph: Paragraph, works: Mapping[str, Work]) -> tuple[str, list[Anchor]]:
    """The clean text. Where "et al." ends a sentence it has both stops, so that the end can be found."""
    text, marks = _encode(paragraph, works)
    text = _BRACKETS.sub(_prune_brackets, _BARE.sub(_unwrap, text))
    rest = iter(_RUNS.split(text))
    clean = next(rest)
    done, length, anchors = [], 0, []
    for run, after in zip(rest, rest, strict=True):
        if len(run) == 1:
            cited = [marks[ord(run) - _FIRST]]
            references = cited[0][0]
        else:
            cited = [marks[ord(code) - _FIRST] for code in _MARK.findall(run)]
            references = tuple([key for keys, _ in cited for key in keys])
        if len(clean) > 400:  # the rules look back no further than is kept
            done.append(clean[:-100])
            length, clean = length + len(clean) - 100, clean[-100:]
        stem = clean.rstrip(_ASIDE + " ")
        word = stem[stem.rfind(" ") + 1 :]
        ordinary = word.islower() and word[-1] not in ".,;:?!([" and word.lstrip("(") not in _TELLING
        if ordinary and _ORDINARY_AFTER.match(after) and (clean[-1] == _ASIDE or not cited[0][1]):
            clean, narrative = stem, False  # most marks, to which no rule below would apply
        else:
            clean, after, narrative = _rewrite(clean, run, cited, after, works)
        anchors.append(Anchor(length + len(clean), references, narrative))
        clean += after
    return "".join([*done, clean]), anchors


def _encode(paragraph: Paragraph, works: Mapping[str, Work]) -> tuple[str, list[_Mark]]:
    text, at = paragraph.text, 0
    pieces: list[str] = []
    marks: list[_Mark] = []
    for start, end, references in paragraph.citations:
        gap, label = text[at:start], text[start:end]
        code, names, at = chr(_FIRST + len(marks)), "", end
        if (len(label) > 3 and label[-1] != "]") or not label.strip("[]").isdigit():
            if plain := _PLAINLY_DATED.fullmatch(label):
                names = plain[1]
            else:
                gap, code, names = _read_label(gap, label, code, works[references[0]] if references else None)
            if text[end : end + 1] in ",;" and (more := _MORE_YEARS.match(text, end)):
                at = more.end()
        elif len(label) > 1 and not label.isdigit():
            code = "[" * (label[0] == "[") + code + "]" * (label[-1] == "]")
        pieces += (gap, code)
        marks.append((references, names))
    pieces.append(text[at:])
    text = "".join(pieces)
    if _LOOKS_DATED.search(text):  # citations that the publisher didn't link
        text = _UNLINKED_ASIDE.sub(_ASIDE + chr(_FIRST + len(marks)), text)
        marks.append(((), ""))
    return text, marks


def _read_label(gap: str, label: str, code: str, work: Work | None) -> tuple[str, str, str]:
    """The text before a link, its code amid any punctuation that it holds for the text, and its names."""
    core, names = label.lstrip("([").rstrip(";,: "), ""
    lead = label[: len(label) - len(label.lstrip("(["))]
    if _YEAR_ALONE.match(core):
        if not lead:
            gap, names = _take_authors(gap, work)
    elif dated := _DATED.fullmatch(core[:300]):
        names = dated[1]
    elif len(core) > 3 and core[0].isalpha() and not core.lower().startswith("ref"):
        names = core.rstrip(")]")
    unclosed = core.count("(") + core.count("[") - core.count(")") - core.count("]")
    if unclosed > 0 and names:
        gap, names, lead = f"{gap}{lead}{names} ", "", "("
    return gap, lead + code + ")" * -unclosed + label[len(label.rstrip(";,: ")) :], names


def _take_authors(gap: str, work: Work | None) -> tuple[str, str]:
    """Splits off the names before a link that covers only the year: "(Smith et al., " and "2010"."""
    start = max(gap.rfind("("), gap.rfind("["), gap.rfind(";"), len(gap) - 100) + 1
    if len(gap) - start < 3:
        return gap, ""
    at = gap.find(work.authors[0].partition(",")[0], start) if work and work.authors else -1
    if at < 0 or gap[start:at].strip():
        found = _AUTHORS_BEFORE.search(gap, start)
        starts = [n for n in (at, found.start() if found else -1) if n >= 0]
        if not starts:
            return gap, ""
        at = min(starts)
    return gap[:at], gap[at:].rstrip(", ")


def _unwrap(match: re.Match[str]) -> str:
    return _ASIDE + match[1]


def _prune_brackets(match: re.Match[str]) -> str:
    """Of brackets that hold marks and words, keeps the parts that say something."""
    opening, inside, closing = match.groups()
    kept, moved = [], ""
    for part in inside.split(";"):
        words = _RUNS.sub(" ", part)
        if _CUES.fullmatch(_UNLINKED.sub("", words)):
            moved += "".join(_MARK.findall(part))
        else:
            kept.append(_RUNS.sub(_unwrap, part))
    rest = f"{opening}{';'.join(kept).strip()}{closing}" if kept else ""
    return rest + (_ASIDE + moved if moved else "")


def _rewrite(
    before: str, run: str, cited: list[_Mark], after: str, works: Mapping[str, Work]
) -> tuple[str, str, bool]:
    """The text on both sides of a run of marks once it is gone, and whether the sentence names the works."""
    aside = before.endswith(_ASIDE)
    before = before.rstrip(_ASIDE)
    stem = before.rstrip()
    spaced = stem != before or not stem
    word = stem[stem.rfind(" ") + 1 :]
    stopped = word.endswith((".", "?", "!")) and not is_abbreviation(word[:-1].lstrip("("))

    if cited[0][1] and not aside and not (stopped and after[:1] in ("", ".")):
        unbracketed = cited[: len(_MARK.findall(run.partition(_ASIDE)[0]))]
        space = " " if before[-1:].isalnum() else ""
        return before + space + _names(unbracketed, works), _apart(after), True
    if word.lower().lstrip("(").rstrip(".,") in _LAST_WORDS and (governed := _OBJECT_OF.search(stem[-50:])):
        dropped = len(governed["word"] or governed["ref"] or "")
        return f"{stem[: len(stem) - dropped]} {_names(cited, works)}".lstrip(), _apart(after), True
    if after[:1] == ")" and word in ("and", "with", "or", "&", "also"):
        return f"{stem} {_names(cited, works)}", after, True

    family = _family(cited, works)
    named = family in f"{stem[-len(family) - 40 :]} " or bool(
        word[:2] in ("al", "co", ".") and _AFTER_A_NAME.search(stem[-20:])
    )
    if named:
        if word.endswith(",") and _REPORTS.match(after):
            stem = stem[:-1]
    elif spaced and after[1:2].islower() and _is_subject(stem, stopped, after):
        names = _names(cited, works)
        return f"{stem} {names[0].upper()}{names[1:]}".lstrip(), after, True
    return *_close_up(stem, after, spaced, stopped), named


def _close_up(stem: str, after: str, spaced: bool, stopped: bool) -> tuple[str, str]:
    """Mends the spaces and punctuation where marks are simply gone."""
    if not stem:
        return "", after.lstrip(" .,;:")
    last, following = stem[-1], after.lstrip()[:1]
    if last in "([":
        return stem, after.lstrip(" ,;:")
    if not following or following not in ".,;:)]?!":
        return stem, _apart(after) if spaced or stopped or last in ",;" else after
    if _UNTIDY.match(after := after.lstrip()):
        after = after[1:] if after[0] == "," else f". {after[1:]}"
    if stopped and following == ".":
        return stem, after[1:]
    if last in ",;:":
        return stem[:-1], after
    if following == "." and last != "." and is_abbreviation(stem[stem.rfind(" ") + 1 :]):
        return f"{stem}.", after
    return stem, after


def _is_subject(stem: str, stopped: bool, after: str) -> bool:
    if stopped or not stem:
        return after[0] == " " and after[1:].partition(" ")[0].islower()
    return bool(_REPORTS.match(after) and after[0] == " " and _BEFORE_A_SUBJECT.search(stem[-12:]))


def _apart(after: str) -> str:
    return f" {after}" if after[:1].isalnum() or after[:1] == "(" else after


def _family(cited: list[_Mark], works: Mapping[str, Work]) -> str:
    """The first cited author's family name, or a text that no paragraph holds."""
    references, names = cited[0]
    if names or not references or not (authors := works[references[0]].authors):
        return "\0"
    return f"{authors[0].partition(',')[0]} "


def _names(cited: list[_Mark], works: Mapping[str, Work]) -> str:
    if cited[0][1]:
        return _join([names for _, names in cited if names])
    keys = [key for references, _ in cited for key in references]
    names = []
    for key in keys:
        families = [author.partition(",")[0] for author in works[key].authors[:3]]
        if families:
            names.append(f"{families[0]} et al." if len(families) > 2 else " and ".join(families))
    if len(set(names)) > 3:
        return f"{names[0]} and others"
    return _join(names) if names else "earlier work"


def _join(names: list[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last
