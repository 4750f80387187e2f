"""What an ingest tells its user."""

from stack.workspace import Manifest, Workspace


def summarize(counts: Manifest) -> str:
    summary = "{articles:,} articles, {blocks:,} blocks, {works:,} works".format_map(counts)
    aside = sum(counts["set_aside"].values())
    return f"{summary}, {aside:,} set aside" if aside else summary


def describe(manifest: Manifest, parsed: int, workspace: Workspace) -> str:
    aside = sum(manifest["set_aside"].values())
    rows = [
        (manifest["files"], f"files, {parsed:,} of them parsed in this run"),
        (aside, "set aside"),
        *((count, f"  {reason}") for reason, count in manifest["set_aside"].items()),
        (manifest["repeated"], "repeats or replaced versions"),
        (
            manifest["articles"],
            "articles ({retracted:,} retracted, {without_citations:,} without citations)".format_map(
                manifest
            ),
        ),
        (manifest["citations"], "citations"),
        (manifest["blocks"], "blocks"),
        (manifest["works"], "works"),
    ]
    lines = [f"corpus: {manifest['summary']}", *(f"{count:>12,} {label}" for count, label in rows)]
    lines += [f"set aside {problem(*example)}" for example in manifest["examples"]]
    if aside > len(manifest["examples"]):
        lines.append(f"All are listed in {workspace.path(manifest['catalogue'])}/set-aside.csv")
    return "\n".join(lines)


def problem(name: str, reason: str, detail: str) -> str:
    return ": ".join(filter(None, (name, reason, detail)))
