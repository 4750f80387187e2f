"""`litstack fetch`, `litstack blocks` and `litstack ingest`."""

import json
from typing import Any

import click

from stack.cluster import ray_session
from stack.corpus.config import FetchConfig
from stack.errors import InputError
from stack.options import config_options, configure, verbose_option, workspace_option
from stack.progress import say
from stack.workspace import Workspace

_PRINTED = ("id", "pmid", "doi", "title", "year", "authors", "venue")


@click.command()
@click.argument("query", required=False)
@click.option("--all", "everything", is_flag=True, help="Mirror all of PMC's open-access bucket, on Ray.")
@click.option("--to", required=True, help="A folder, or an object-store URI.")
@config_options(FetchConfig)
@verbose_option
def fetch(query: str | None, everything: bool, to: str, verbose: bool, **options: Any) -> None:
    """Download the open-access articles that match QUERY, or that a file of PMCIDs names.

    Run it again to resume, or to get what is new.
    """
    from stack.corpus.download import FAILED, FETCHED, PRESENT, describe

    if everything == bool(query and query.strip()):
        raise click.UsageError("Give either a QUERY, a file of PMCIDs, or --all.")
    if not to:
        raise click.UsageError("Give a folder with --to.")
    config, folder = configure(FetchConfig(), options), Workspace(to)
    if query and not everything:
        from stack.corpus.europepmc import fetch_articles

        counts = fetch_articles(query, folder, config)
    else:
        with ray_session(verbose, folder):
            from stack.corpus.mirror import mirror

            counts = mirror(folder, config)
    if not counts.total():
        raise InputError("no open-access article matches. Try a broader query")
    if counts[FAILED] and not counts[FETCHED] + counts[PRESENT]:
        raise InputError(f"no article could be downloaded: {describe(counts)}")
    say(f"articles: {describe(counts)}")
    say("They come from the U.S. National Library of Medicine, and a copy may be out of date.")
    if counts[FETCHED] + counts[PRESENT]:
        say(f"Next: litstack build {folder.name} -w WORKSPACE")


@click.command()
@click.argument("files", nargs=-1, required=True)
def blocks(files: tuple[str, ...]) -> None:
    """Print the citation blocks of JATS FILES, folders or archives as JSON Lines."""
    from stack.corpus.blocks import read_blocks
    from stack.corpus.jats import read_documents
    from stack.corpus.markup import Unusable
    from stack.corpus.sources import iter_xml

    usable, problems = False, []
    for entry in iter_xml(files):
        try:
            if entry.problem:
                raise entry.problem
            documents = read_documents(entry.xml, citing_only=True)
        except Unusable as problem:
            problems.append(f"{entry.name}: {problem}")
            continue
        usable = True
        for document in documents:
            for block in read_blocks(document):
                works = {work.id: work for work in map(document.references.__getitem__, block.references)}
                line = {
                    "article": document.article.id,
                    "section": block.section,
                    "paragraph": block.paragraph,
                    "position": block.position,
                    "sentence": block.text[block.start : block.end],
                    "text": block.text,
                    "narrative": block.narrative,
                    "works": [{name: getattr(work, name) for name in _PRINTED} for work in works.values()],
                }
                click.echo(json.dumps(line, ensure_ascii=False))
    if not usable:
        cause = f" ({problems[0]})" if problems else ""
        raise InputError(
            f"found no JATS article{cause}. Give .xml or .nxml files, or folders or archives of them"
        )
    for problem_line in problems:
        say(f"set aside {problem_line}")


@click.command()
@click.argument("sources", nargs=-1, required=True)
@workspace_option()
@verbose_option
def ingest(sources: tuple[str, ...], workspace: Workspace, verbose: bool) -> None:
    """Parse JATS files, folders and archives into citation blocks and cited works."""
    from stack.corpus.sources import locate

    located = [locate(source) for source in sources]  # a mistyped name fails before Ray starts
    with ray_session(verbose, workspace):
        from stack.corpus.ingest import ingest
        from stack.corpus.report import describe

        say(describe(*ingest(located, workspace), workspace))


COMMANDS = (fetch, blocks, ingest)
