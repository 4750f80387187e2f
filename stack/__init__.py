"""litstack: cited literature reviews and tagged experiments from PubMed Central.

Names are imported on first use, so that a command loads only the libraries that it needs.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Filters": "stack.index.config",
    "LitstackError": "stack.errors",
    "Reviewer": "stack.review.reviewer",
    "Searcher": "stack.index.search",
    "Tagger": "stack.discourse.tagger",
    "Workspace": "stack.workspace",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stack' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
