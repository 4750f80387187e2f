"""Text that pdfLaTeX and BibTeX take as text."""

import functools
import unicodedata

from pylatexenc.latexencode import get_builtin_uni2latex_dict

# The parts of pylatexenc's table that need no package beyond amssymb: Latin, Greek, punctuation, arrows and
# everyday mathematics. A test compiles each of these characters.
SAFE_RANGES = (
    (0x20, 0x148),
    (0x14A, 0x17F),
    (0x391, 0x3CE),
    (0x2000, 0x20AC),
    (0x2122, 0x2122),
    (0x2190, 0x2195),
    (0x2200, 0x221E),
    (0x2227, 0x222B),
    (0x223C, 0x223C),
    (0x2243, 0x2245),
    (0x2248, 0x2248),
    (0x2260, 0x2277),
    (0x2A7D, 0x2A7E),
)
# The table turns " into a closing quote and < into mathematics, which bibliography readers don't undo.
_OURS = {'"': r"\textquotedbl", "<": r"\textless", ">": r"\textgreater", "`": r"\textasciigrave"}


def escape(text: str) -> str:
    """A character that pdfLaTeX lacks loses its accent, or else is shown by its code point."""
    escaped = "".join(command(character) or _approximate(character) for character in text)
    return escaped.replace("--", "-{}-").replace("--", "-{}-").replace(",,", ",{},")


@functools.lru_cache(maxsize=4096)
def command(character: str) -> str | None:
    """The character as LaTeX, if pdfLaTeX has it."""
    code = ord(character)
    latex = _OURS.get(character) or get_builtin_uni2latex_dict().get(code)
    if latex is None:
        return character if character.isascii() else None
    if not any(first <= code <= last for first, last in SAFE_RANGES):
        return None
    return latex if latex == f"\\{character}" else f"{{{latex}}}"


def _approximate(character: str) -> str:
    parts = [command(p) for p in unicodedata.normalize("NFKD", character) if not unicodedata.combining(p)]
    return "".join(filter(None, parts)) if all(parts) else f"{{[U+{ord(character):04X}]}}"
