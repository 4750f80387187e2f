"""`litstack index` and `litstack search`."""

import json
import os
import re
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from stack.cluster import ray_session
from stack.errors import ConfigError, InputError
from stack.index.config import MAX_QUERY_CHARACTERS, Filters, IndexConfig
from stack.options import config_options, configure, read_text, verbose_option, workspace_option
from stack.progress import progress_bar, say
from stack.workspace import Workspace

if TYPE_CHECKING:
    from stack.corpus.tables import Article, Work
    from stack.index.results import SearchResult


@click.command()
@workspace_option()
@config_options(IndexConfig)
@verbose_option
def index(workspace: Workspace, verbose: bool, **options: Any) -> None:
    """Embed and index the workspace's blocks. Only new ones are embedded."""
    if options.get("gpus") is None and (gpus := os.environ.get("LITSTACK_GPUS")):
        if not gpus.isdecimal():
            raise ConfigError(f"LITSTACK_GPUS is {gpus!r}. Set it to a number of GPUs")
        options["gpus"] = int(gpus)
    config = configure(IndexConfig(), options)
    last = workspace.manifest("index")
    workspace.require("corpus" if config.encoder or last else "summarizer")
    with ray_session(verbose, workspace):
        from stack.corpus.tables import Corpus
        from stack.index.build import build_index

        manifest = build_index(config, Corpus(workspace))
    say(f"index: {'up to date' if manifest == last else manifest['summary']}")


@click.command()
@click.argument("text", required=False)
@workspace_option()
@click.option("--batch", metavar="FILE", help='JSON Lines of {"query": ...}. Prints a line of ids for each.')
@click.option("--limit", type=click.IntRange(1, 500), help="Works to list.  [default: 10, or 20 in a batch]")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@config_options(Filters)
def search(
    text: str | None, workspace: Workspace, batch: str | None, limit: int | None, form: str, **options: Any
) -> None:
    """Find the works that the literature cites for the claim TEXT."""
    if (text is None) == (batch is None):
        raise click.UsageError("Give either TEXT or --batch.")
    filters, queries = configure(Filters(), options), read_queries(batch) if batch else []
    workspace.require("index")
    from stack.index.search import Searcher

    searcher = Searcher(workspace)
    if text is not None:
        result = searcher.search(text, filters, limit or 10)
        click.echo(json.dumps(asdict(result), indent=1) if form == "json" else "\n".join(_lines(result)))
        return
    with progress_bar("search", len(queries), "queries") as bar:
        for query in queries:
            result = searcher.search(query, filters, limit or 20)
            works, articles = [cited.work.id for cited in result.works], [a.id for a in result.first_hand]
            click.echo(json.dumps({"query": query, "works": works, "first_hand": articles}))
            bar.update()


def read_queries(path: str) -> list[str]:
    """The "query" of each line of a JSON Lines file."""
    queries = []
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path)), 1):
        if not line.strip():
            continue
        try:
            query = json.loads(line)["query"]
        except (ValueError, KeyError, TypeError, RecursionError):
            query = None
        if not isinstance(query, str):
            raise InputError(f'line {number} of {path} is not a query. Write each as {{"query": "TEXT"}}')
        if len(query) > MAX_QUERY_CHARACTERS:
            raise InputError(
                f"line {number} of {path} is over {MAX_QUERY_CHARACTERS:,} characters. Shorten it"
            )
        queries.append(query)
    return queries


def _lines(result: "SearchResult") -> Iterator[str]:
    if not result.works and not result.first_hand:
        yield "No evidence: nothing in the library covers this, within the filters given."
        yield "That is judged by words, so try fewer, or those that articles would use."
    if result.unknown_words:
        yield (
            _wrapped(f"No passage or abstract has these words: {', '.join(result.unknown_words)}", "") + "\n"
        )
    if result.works:
        yield "Cited for this\n"
    for number, cited in enumerate(result.works, 1):
        yield _wrapped(_reference(cited.work), f"{number:>3}. ")
        yield f"     Cited for this by {cited.articles} article{'s' * (cited.articles > 1)}."
        for passage in cited.passages:
            source = ", ".join(str(part) for part in (passage.article, passage.year) if part)
            yield _wrapped(f"“{passage.sentence}” ({source})", "     - ")
        yield ""
    if result.first_hand:
        yield "First-hand, from the library's own articles\n"
    for number, article in enumerate(result.first_hand, 1):
        yield _wrapped("RETRACTED: " * article.retracted + _reference(article), f"{number:>3}. ")


def _reference(work: "Work | Article") -> str:
    author = work.authors[0].partition(",")[0] + " et al." * (len(work.authors) > 1) if work.authors else ""
    parts = (f"{author} ({work.year or 'no date'})".strip(), work.title, work.venue)
    return ". ".join(part.rstrip(".") for part in parts if part) + f". {work.id}"


def _wrapped(text: str, mark: str) -> str:
    indents: dict[str, Any] = {"initial_indent": mark, "subsequent_indent": " " * len(mark)}
    return textwrap.fill(text, 110, break_long_words=False, break_on_hyphens=False, **indents)


COMMANDS = (index, search)
