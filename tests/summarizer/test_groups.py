"""Which blocks are trained on, in what order, and what is kept of a long one."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers

from stack.summarizer.config import TrainConfig
from stack.summarizer.groups import citations, draw, is_held_out, key, slices
from stack.summarizer.tokens import Cutter
from tests.summarizer.examples import blocks, stream

seeded = settings(derandomize=True, deadline=None, max_examples=60)


@seeded
@given(
    pairs=st.lists(st.tuples(st.integers(1, 4), st.integers(1, 5)), max_size=80),
    least=st.integers(2, 4),
    most=st.integers(4, 16),
    cap=st.integers(0, 3),
)
def test_groups_keep_to_their_limits_and_take_different_articles_first(pairs, least, most, cap):
    works, articles = np.array(sorted(pairs), np.int64).reshape(-1, 2).T
    config = TrainConfig(min_blocks=least, blocks_per_work=most, groups_per_work=cap, min_articles=1)
    groups = draw(works, articles, config, [0])
    assert len(groups) == len(draw(works, articles, config, [1]))
    rows = [row for group in groups for row in group]
    assert len(rows) == len(set(rows))
    assert all(least <= len(group) <= most and len(set(works[group])) == 1 for group in groups)
    for work, cited in Counter(works).items():
        own = [group for group in groups if works[group[0]] == work]
        possible = cited // most + (cited % most >= least)
        assert len(own) == min(possible, cap or possible)
        if own:
            widest = max(len(set(articles[group])) for group in own)
            assert widest == min(most, len(set(articles[works == work])))


def test_a_work_that_too_few_articles_cite_is_left_out():
    works, articles = np.array([1, 1, 1, 2, 2]), np.array([7, 7, 7, 7, 8])
    assert [sorted(group) for group in draw(works, articles, TrainConfig(min_articles=2), [0])] == [[3, 4]]


@seeded
@given(
    counts=st.lists(st.integers(0, 1500), min_size=1, max_size=4),
    workers=st.integers(1, 3),
    at=st.floats(0, 1),
)
def test_workers_share_each_epoch_and_can_start_anywhere(counts, workers, at):
    counts[0] += workers
    share = sum(counts) // workers

    def groups(rank, start):
        found = slices(counts, 0, rank, workers, start, 2 * share)
        return [(s["epoch"], s["part"], group) for s in found for group in range(s["start"], s["stop"])]

    streams = [groups(rank, 0) for rank in range(workers)]
    everything = {group for one in streams for group in one}
    assert len(everything) == 2 * share * workers
    assert all(0 <= group < counts[part] for _, part, group in everything)
    start = int(at * 2 * share)
    assert groups(workers - 1, start) == streams[-1][start:]


def test_each_epoch_draws_new_groups(run):
    planned = run(works_per_batch=1000, max_steps=2)
    first, second = (
        set(map(str, planned.groups.read(planned.slices(0, 0).slice(n, 1))["blocks"])) for n in (0, 1)
    )
    assert len(first & second) < len(first) / 4


def test_held_out_articles_are_only_in_validation(run):
    table = citations(blocks(), 0.3, parts=1)
    articles = set(blocks()["article"].to_pylist())
    expected = {key(article) for article in articles if is_held_out(article, 0.3)}
    assert set(table.filter(table["held_out"])["article"].to_pylist()) == expected
    assert 10 < len(expected) < 26
    planned = run(held_out=0.3, works_per_batch=1000, blocks_per_work=64)
    held = sum(table["held_out"].to_pylist())
    assert planned.validation(0)[0].sizes_G.sum() == held
    assert next(stream(planned)).sizes_G.sum() == len(table) - held


def test_a_shard_without_citations_gives_none():
    assert len(citations(blocks().slice(0, 0), 0.1, parts=3)) == 0
    uncited = (
        blocks()
        .slice(0, 1)
        .drop_columns("works")
        .append_column("works", pa.array([[]], pa.list_(pa.string())))
    )
    assert len(citations(uncited, 0.1, parts=3)) == 0


def cut(before, sentence, after, keep_sentence=True, whole=True):
    """Of so many words b, s and a, to 10 tokens for an encoder that takes 16."""
    tokenizer = Tokenizer(models.WordLevel({letter: ord(letter) for letter in "bsa"}, "b"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    text, span = "b " * before + "s " * sentence + "a " * after, (2 * before, 2 * (before + sentence) - 1)
    (found,) = Cutter(tokenizer, ord("<"), ord(">"), 10, 16, keep_sentence).cut([text], [span], [whole])
    return bytes(found.block).decode(), found.lost


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ((2, 3, 3), ("<bbsssaaa>", "nothing")),
        ((9, 4, 9), ("<bbssssaa>", "context")),
        ((9, 4, 1), ("<bbbssssa>", "context")),
        ((0, 4, 9), ("<ssssaaaa>", "context")),
        ((3, 12, 3), ("<ssssssssssss>", "context")),
        ((3, 20, 3), ("<ssssssssssssss>", "sentence")),
        ((9, 4, 9, True, False), ("<ssss>", "nothing")),
        ((6, 4, 9, False), ("<bbbbbbss>", "sentence")),
    ],
)
def test_a_long_block_loses_context_first(words, expected):
    assert cut(*words) == expected


@seeded
@given(st.integers(0, 30), st.integers(1, 14), st.integers(0, 30))
def test_a_sentence_that_the_encoder_can_take_is_never_cut(before, sentence, after):
    block, _ = cut(before, sentence, after)
    assert block.count("s") == sentence
    assert len(block) - 2 == max(sentence, min(8, before + sentence + after))
