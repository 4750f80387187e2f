"""How many queries get "no evidence" from the passages. It loads no model.

    python -m benchmarks.search_coverage WORKSPACE FILE...

A file holds a query a line, as text or as JSON Lines. The rule was fitted on search_inside_topics.txt and on
the odd lines of search_outside_topics.txt, so the even lines are counted apart. The two lists of claims, in
everyday words, were used for nothing else. A model wrote all four.
"""

import json
from pathlib import Path

import click

from stack.index.commands import read_queries
from stack.index.coverage import Coverage
from stack.index.keywords import Conditions, Keywords
from stack.workspace import Workspace


@click.command(help=__doc__)
@click.argument("workspace", type=Workspace)
@click.argument("files", nargs=-1, type=Path)
def main(workspace: Workspace, files: tuple[Path, ...]) -> None:
    passages = Keywords(workspace.local(workspace.require("index")["keywords"]) / "passages")
    for path in files:
        queries = read_queries(str(path)) if path.suffix == ".jsonl" else path.read_text().splitlines()
        refused = [not Coverage(passages, query, Conditions()).best_share for query in queries]
        counts = {"queries": len(queries), "refused": sum(refused), "of_even_lines": sum(refused[1::2])}
        click.echo(json.dumps({"file": path.name} | counts))


if __name__ == "__main__":
    main()
