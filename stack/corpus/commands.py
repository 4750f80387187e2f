"""`litstack blocks` and `litstack ingest`."""

import json

import click

from stack.cluster import ray_session
from stack.options import verbose_option, workspace_option
from stack.progress import say
from stack.workspace import Workspace


@click.command()
@click.argument("files", nargs=-1, required=True)
def blocks(files: tuple[str, ...]) -> None:
    """Print the citation blocks of JATS FILES as JSON Lines."""
    from stack.corpus.jats import read_article
    from stack.corpus.sources import find_files, read_documents

    for path in find_files(files):
        for _, xml in read_documents(path):
            _, rows, works = read_article(xml)
            for row in rows:
                row["sentence"] = row["text"][row["start"] : row["end"]]
                row["works"] = [vars(works[id]) for id in row["works"]]
                click.echo(json.dumps(row, ensure_ascii=False))


@click.command()
@click.argument("sources", nargs=-1, required=True)
@workspace_option()
@verbose_option
def ingest(sources: tuple[str, ...], workspace: Workspace, verbose: bool) -> None:
    """Parse JATS files, folders and archives into citation blocks and cited works."""
    with ray_session(verbose):
        from stack.corpus.ingest import ingest

        say(f"corpus: {ingest(sources, workspace)['summary']}")


COMMANDS = (blocks, ingest)
