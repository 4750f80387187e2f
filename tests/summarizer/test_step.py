"""The trainer: several workers, accumulation, the schedule, checkpoints and reports. No Ray."""

import math
from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import distributed, multiprocessing

from stack.errors import ConfigError
from stack.summarizer import reports
from stack.summarizer.batch import Batch
from stack.summarizer.losses import contrast
from stack.summarizer.step import rate
from tests.summarizer import examples
from tests.summarizer.examples import CPU, STEADY, distance, gradients, stream


def test_two_workers_give_the_gradient_of_one(run, tmp_path):
    planned = run(summaries=8, blocks_per_work=16, **STEADY)
    groups = planned.groups.read(planned.slices(0, 0))[:16]
    halves = [[groups[:4], groups[8:12]], [groups[4:8], groups[12:]]]
    assert len({Batch.of(half[0]).sizes_G.sum() for half in halves}) == 2
    other = multiprocessing.get_context("spawn").Process(
        target=examples.as_worker, args=(1, tmp_path, planned, halves[1])
    )
    other.start()
    try:
        two = examples.as_worker(0, tmp_path, planned, halves[0])
    finally:
        other.kill()
    assert not distributed.is_initialized()
    assert distance(two, examples.gradient_of(planned, [groups[:8], groups[8:]])) < 1e-4


def test_accumulation_averages_the_batches_gradients(run):
    planned = run(**STEADY)
    groups = planned.groups.read(planned.slices(0, 0))
    first, second = (examples.gradient_of(planned, [part]) for part in (groups[:6], groups[6:12]))
    both = examples.gradient_of(planned, [groups[:6], groups[6:12]])
    assert distance(both, {name: (first[name] + second[name]) / 2 for name in first}) < 1e-5


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(run, tmp_path):
    planned = run(max_steps=12, accumulate=2, dropout=0.1, word_dropout=0.2, decoder_warmup=0.5)
    unbroken, batches = planned.trainer(CPU), stream(planned)
    for step in range(12):
        if step == 5:
            unbroken.save(tmp_path)
        unbroken.step(batches)
    resumed, batches = planned.trainer(CPU), stream(planned, step=5)
    resumed.restore(tmp_path)
    for _ in range(7):
        resumed.step(batches)
    assert next(batches, None) is None
    assert ["summary" in figures for figures in resumed.history] == [False] * 6 + [True] * 6
    torch.testing.assert_close(resumed.model.state_dict(), unbroken.model.state_dict(), rtol=0, atol=0)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 3000))
def test_the_schedule_fits_any_number_of_steps(steps):
    rates = [rate(step, steps) for step in range(steps)]
    peak = rates.index(1)
    assert min(rates) > 0
    assert peak <= steps // 20
    assert rates == sorted(rates[:peak]) + sorted(rates[peak:], reverse=True)
    assert rates[-1] <= 2 / steps


def test_the_gradient_is_clipped(run):
    planned = run(clip=0.01)
    trainer = planned.trainer(CPU)
    assert trainer.step(stream(planned))["gradient"] > 0.1
    assert torch.nn.utils.get_total_norm(gradients(trainer.model).values()).item() == pytest.approx(
        0.01, rel=1e-3
    )


def test_divergence_stops_the_run(run):
    planned = run()
    trainer = planned.trainer(CPU)
    trainer.model.decoder.bias.data[0] = math.nan
    with pytest.raises(ConfigError, match="diverged at step 1"):
        trainer.step(stream(planned))


def test_a_block_that_cites_both_works_is_no_negative(run):
    planned = run(blocks_per_work=2)
    batch = Batch.of(planned.groups.read(planned.slices(0, 0))[:2])
    vectors = torch.ones(4, 8)

    def losses(cites):
        labelled = replace(batch, works_G=torch.tensor([1, 2]).numpy(), cites_BK=torch.tensor(cites).numpy())
        return contrast(vectors, labelled, 4, 0.05)[0].exp().tolist()

    assert losses([[1, 0], [1, 0], [2, 0], [2, 0]]) == pytest.approx([3, 3, 3, 3])
    assert losses([[1, 2], [1, 0], [2, 0], [2, 0]]) == pytest.approx([1, 3, 2, 2])


def test_the_summary_counts_long_blocks_and_warns_of_collapse(run):
    planned = run(max_steps=1, context_share=1, max_tokens=20)
    healthy, collapsed = planned.trainer(CPU), planned.trainer(CPU)
    collapsed.model.encoder.transformer.get_input_embeddings().weight.data.fill_(0).add_(torch.arange(64))
    for trainer in (healthy, collapsed):
        trainer.step(stream(planned))
    trimmed = next(stream(planned)).trimmed
    assert trimmed > 0
    assert reports.summary(healthy.history, 1).endswith(
        f"{trimmed} lost context, 0 were cut in the citing sentence)"
    )
    assert "collapsed" in reports.summary(collapsed.history, 1)
