"""Scores reviews against sections of real review articles, beside the search's top hits pasted together.

    python -m benchmarks.review_sections WORKSPACE --queries sections.jsonl
    python -m benchmarks.review_sections WORKSPACE --own 100

A query is {"query", "reference", "works"}, with each work as a list of its ids. `--own` makes them from the
library's own review articles, and leaves each article out of its own review. Tune on those.
"""

import json
import random
import time
from collections import Counter, defaultdict
from statistics import mean

import click
from rouge_score.rouge_scorer import RougeScorer

from stack.corpus.tables import Corpus
from stack.index.config import Filters
from stack.options import read_text
from stack.review.commands import answer
from stack.review.reviewer import Reviewer
from stack.review.sketch import Sketch
from stack.workspace import Workspace

ROUGE = RougeScorer(["rouge2"], use_stemmer=True)


def own_sections(workspace, count):
    """At most two sections of an article, each citing four or more works that other articles cite too."""
    corpus, citing, sections = Corpus(workspace), Counter(), defaultdict(list)
    for shard in corpus.shards:
        titles = {
            a["id"]: a["title"] for a in corpus.articles(shard).to_pylist() if a["type"] == "review-article"
        }
        blocks = corpus.blocks(shard).to_pylist()
        citing.update(work for _, work in {(b["article"], work) for b in blocks for work in b["works"]})
        for block in blocks:
            if block["article"] in titles and block["section"]:
                sections[block["article"], titles[block["article"]], block["section"]].append(block)
    places, taken = sorted(sections), Counter()
    random.Random(0).shuffle(places)
    queries = []
    for article, title, heading in places:
        first, *rest = sections[article, title, heading]
        works = sorted({work for block in rest for work in block["works"] if citing[work] > 1})
        if len(works) >= 4 and len(rest) <= 25 and taken[article] < 2:
            taken[article] += 1
            query = f"{title}: {heading}. {first['text'][first['start'] : first['end']]}"[:1000]
            reference = " ".join(block["text"][block["start"] : block["end"]] for block in rest)
            queries.append(
                {"query": query, "reference": reference, "works": [[w] for w in works], "from": [article]}
            )
    return queries[:count]


def reviewed(reviewer, query):
    review = reviewer.review(Sketch.topic(query["query"]), Filters(exclude=query.get("from", ())))
    printed = [work for section in review.sections for s in section.statements for work in s.works]
    return answer(review) | {"printed": printed}


def pasted(reviewer, query):
    passages = reviewer.searcher.passages(query["query"], 30, Filters(exclude=query.get("from", ())))
    works = list(dict.fromkeys(work for passage in passages for work in passage.works))
    return {"works": works, "printed": works, "text": " ".join(passage.sentence for passage in passages)}


def measure(write, reviewer, queries):
    start = time.process_time()
    pairs = [(query, write(reviewer, query)) for query in queries]
    seconds = time.process_time() - start

    def recall(field):
        tops = [(query, set(list(dict.fromkeys(written[field]))[:20])) for query, written in pairs]
        return mean(mean(not top.isdisjoint(ids) for ids in query["works"]) for query, top in tops)

    rouge = (ROUGE.score(q["reference"], " ".join(written["text"].split()[:300])) for q, written in pairs)
    figures = {
        "queries": len(pairs),
        "recall@20": recall("works"),
        "recall@20 of statements alone": recall("printed"),
        "rouge2": mean(score["rouge2"].fmeasure for score in rouge),
        "no evidence": sum(not written["text"] for _, written in pairs),
        "words": mean(len(written["text"].split()) for _, written in pairs),
        "cpu seconds each": seconds / len(pairs),
    }
    return {name: round(value, 4) for name, value in figures.items()}


@click.command(help=__doc__)
@click.argument("workspace")
@click.option("--queries", metavar="FILE")
@click.option("--own", default=100, show_default=True, help="Sections to make, if no file is given.")
def main(workspace, queries, own):
    if queries:
        sections = [json.loads(line) for line in read_text(queries).split("\n") if line.strip()]
    else:
        sections = own_sections(Workspace(workspace), own)
    reviewer = Reviewer(workspace)
    reviewer.load()
    for write in (reviewed, pasted):
        print(write.__name__, json.dumps(measure(write, reviewer, sections)))


if __name__ == "__main__":
    main()
