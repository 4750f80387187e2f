"""The model and its losses, against the paper and against the obvious step."""

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from stack.errors import ConfigError, InputError, ModelError
from stack.summarizer import losses
from stack.summarizer.config import TrainConfig, gpu, paper
from stack.summarizer.model import Summarizer
from tests.library import WORKS
from tests.summarizer.examples import CPU, STEADY, against_reference, stream

CLAIMS = [claim for works in WORKS.values() for *_, claim in works]


@pytest.mark.parametrize("preset", ["small", "paper", "gpu"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.05)])
def test_the_step_agrees_with_the_obvious_one(run, monkeypatch, preset, dtype, tolerance):
    monkeypatch.setitem(losses.CHUNK, "cpu", 50)
    planned = run(preset, **STEADY)
    model = planned.trainer(CPU).model
    model.dtype = dtype
    found, expected, error = against_reference(model, next(stream(planned)))
    assert found == pytest.approx(expected, rel=tolerance, abs=tolerance / 10)
    assert error < tolerance


def test_summaries_that_end_early_agree_with_the_obvious_step(run):
    planned = run(summaries=6, **STEADY)
    model = planned.trainer(CPU).model
    model.dtype = torch.float32
    model.decoder.bias.data[model.cutter.end] = 4
    found, expected, error = against_reference(model, next(stream(planned)))
    assert found == pytest.approx(expected, rel=1e-4)
    assert error < 1e-4


def test_the_paper_preset_is_the_papers_model(run):
    config = paper()
    assert (config.encoder, config.decoder_layers) == ("dmis-lab/biobert-v1.1", 4)
    assert (gpu().encoder, gpu().decoder_layers, gpu().pooling) == (config.encoder, 4, "cls")
    planned = run("paper", **STEADY)
    model, batch = planned.trainer(CPU).model, next(stream(planned))
    model.dtype = torch.float32
    assert batch.sizes_G.tolist() == [16, 16]
    assert np.array_equal(batch.targets.ids, batch.blocks.ids)

    vectors = model.encode(batch.blocks)
    first = torch.tensor(batch.blocks.ids[: batch.blocks.lengths[0]])[None]
    assert torch.allclose(vectors[0], model.encoder.transformer(first).last_hidden_state[0, 0], atol=1e-5)
    hidden, reminder = model.decoder.start(vectors)
    assert reminder is None
    assert torch.equal(hidden[0], vectors)
    for layer, start in zip(hidden[1:], model.decoder.starts, strict=True):
        assert torch.equal(layer, start(vectors).relu())
    terms = model(batch)
    assert terms["loss"].item() == pytest.approx((terms["reconstruction"] + terms["summary"]).item())


def test_the_summary_loss_reaches_every_weight_of_the_decoder(run, monkeypatch):
    planned = run("paper", pooling="mean")
    model = planned.trainer(CPU).model
    monkeypatch.setattr(model, "reconstruct", lambda *_: torch.zeros(()))
    model(next(stream(planned)))["loss"].backward()
    assert [name for name, weight in model.decoder.named_parameters() if not weight.grad.any()] == []


def test_the_decoder_warms_up_without_pulling_on_the_encoder(run):
    planned = run(contrastive_weight=0)
    model, batch = planned.trainer(CPU).model, next(stream(planned))
    words = model.encoder.transformer.get_input_embeddings().weight
    model(batch, warming_up=True)["loss"].backward()
    assert model.decoder.bias.grad.any()
    assert not words.grad.any()
    model(batch)["loss"].backward()
    assert words.grad.any()


def test_a_model_that_cannot_be_had_is_named(tmp_path):
    with pytest.raises(ModelError, match="can't load the model"):
        Summarizer(TrainConfig(encoder=str(tmp_path)))


@pytest.fixture(scope="module")
def trained(tiny_encoder, tmp_path_factory):
    from tests.summarizer import examples

    planned = examples.run(tiny_encoder, tmp_path_factory.mktemp("run"), max_steps=120, decoder_lr=0.02)
    trainer, batches = planned.trainer(CPU), stream(planned)
    for _ in range(planned.steps):
        trainer.step(batches)
    return trainer.model.eval()


def test_a_trained_decoder_writes_what_its_vectors_say(trained):
    for claim in CLAIMS:
        vectors = trained.encoder.embed([f"{claim} in many trials.", f"{claim}."])
        assert trained.generate(vectors).startswith(" ".join(claim.lower().split()[:5]))


def test_a_saved_model_writes_the_same_and_its_encoder_loads_in_transformers(trained, tmp_path):
    trained.save(tmp_path)
    loaded, vectors = Summarizer.load(tmp_path), trained.encoder.embed(CLAIMS)
    assert np.array_equal(loaded.encoder.embed(CLAIMS), vectors)
    assert loaded.generate(vectors[:1]) == trained.generate(vectors[:1])
    transformer, report = AutoModel.from_pretrained(tmp_path / "encoder", output_loading_info=True)
    assert not any(report.values())
    states = transformer(
        **AutoTokenizer.from_pretrained(tmp_path / "encoder")(CLAIMS[0], return_tensors="pt")
    )
    assert torch.cosine_similarity(states.last_hidden_state.mean(dim=1), torch.tensor(vectors[:1])) > 0.999


def test_sampling_follows_its_seed(trained):
    vectors = trained.encoder.embed(CLAIMS)
    first, again, other = (trained.generate(vectors, seed=seed, temperature=2) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("how", [{"beams": 1}, {"beams": 4}, {"temperature": 0.1}])
def test_no_three_tokens_are_written_twice(run, how):
    model = run().trainer(CPU).model.eval()
    model.decoder.bias.data[model.encoder.tokenizer.convert_tokens_to_ids(["rice", "malaria", "neurons"])] = (
        30
    )
    model.decoder.bias.data[model.cutter.end] = -30
    words = model.generate(model.encoder.embed(CLAIMS[:1]), max_tokens=20, **how).split()
    trigrams = list(zip(words, words[1:], words[2:], strict=False))
    assert len(set(trigrams)) == len(trigrams) > 10


def test_generating_refuses_what_it_cannot_use(trained):
    with pytest.raises(InputError, match="at least one vector"):
        trained.generate(trained.encoder.embed([]))
    with pytest.raises(InputError, match="64 wide"):
        trained.generate(np.ones((2, 5)))
    with pytest.raises(ConfigError, match="beams"):
        trained.generate(trained.encoder.embed(CLAIMS), beams=0)
