"""Reads the word lists beside this file: cues.txt and organisms.txt."""

import functools
import re
from importlib import resources

_NOT_WITHIN_A_WORD = r"(?!(?<=\w)\w)"


@functools.cache
def lists(file: str) -> dict[str, list[str]]:
    """The lines under each `== name`, without blank lines and comments."""
    found: dict[str, list[str]] = {}
    for line in resources.files(__package__).joinpath(file).read_text("utf-8").splitlines():
        if line.startswith("== "):
            current = found[line[3:]] = []
        elif line and not line.startswith("#"):
            current.append(line)
    return found


@functools.cache
def cue(name: str) -> re.Pattern[str]:
    """Matches any line of that list in cues.txt, in any case, and as whole words."""
    return re.compile(
        f"{_NOT_WITHIN_A_WORD}(?:{'|'.join(lists('cues.txt')[name])}){_NOT_WITHIN_A_WORD}", re.I
    )


def word_list(name: str) -> str:
    return " ".join(lists("cues.txt")[name])
