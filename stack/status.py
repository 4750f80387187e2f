"""What a workspace holds, and what to run next. Each stage leaves a one-line summary in its manifest."""

from typing import get_args

from stack.workspace import Stage, Workspace


def describe(workspace: Workspace) -> str:
    manifests = {stage: workspace.manifest(stage) for stage in get_args(Stage)}
    lines = [f"{stage:<11} {found['summary'] if found else 'none'}" for stage, found in manifests.items()]
    corpus, model, index = manifests["corpus"], manifests["summarizer"], manifests["index"]
    if not corpus:
        step = "ingest ARTICLES"
    elif not index:
        step = "index" if model else "train"
    elif index["corpus"] != corpus["serial"] or (model and index["summarizer"] != model["folder"]):
        lines.append("\nThe index doesn't have the newest articles or model.")
        step = "index"
    else:
        step = 'review "TOPIC"'
    return "\n".join([*lines, f"\nNext: litstack {step} -w {workspace.name}"])
