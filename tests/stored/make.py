"""Stores the made-up library in today's format, for test_stored.py. Run it once when the format changes.

python -m tests.stored.make
"""

import contextlib
import random
import shutil
import tempfile
from pathlib import Path

from stack.cli import main
from stack.cluster import ray_session
from stack.workspace import FORMAT
from tests.library import write_articles, write_encoder

STORY = {"to test it": "goal", "we cut the roots .": "method", "they grew back .": "result"}

if __name__ == "__main__":
    archive = Path(__file__).resolve().with_name(f"format-{FORMAT}")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch), ray_session():
        draw = random.Random(0)
        words = sorted({word for clause in STORY for word in clause.split()})
        lines = (f"{word} {' '.join(f'{draw.gauss():.2f}' for _ in range(8))}\n" for word in words)
        Path("vectors.txt").write_text("".join(lines))
        stories = (draw.choices(list(STORY.items()), k=4) for _ in range(60))
        Path("clauses.txt").write_text("\n".join("".join(f"{c}\t{n}\n" for c, n in one) for one in stories))
        write_articles(Path("articles"))
        write_encoder(Path("encoder"))
        main(
            [
                "build",
                "articles",
                "-w",
                "workspace",
                "--encoder",
                "encoder",
                "--max-steps",
                "30",
                "--workers",
                "1",
            ]
        )
        main(["train-tagger", "clauses.txt", "-w", "workspace", "--vectors", "vectors.txt", "--folds", "0"])
        for logs in Path("workspace").glob("summarizer/*/tensorboard"):  # their names hold the host's
            shutil.rmtree(logs)
        shutil.make_archive(str(archive), "xztar", "workspace")
