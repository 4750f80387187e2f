"""What only a GPU runs. These need neither Ray nor the other fixtures: `pytest --noconftest` will do."""

import pytest
import torch

from stack.summarizer.model import Summarizer
from tests import library
from tests.summarizer import examples
from tests.summarizer.examples import STEADY, against_reference, stream

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")]
GPU = torch.device("cuda")


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return library.write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.mark.parametrize("preset", ["small", "paper", "gpu"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 5e-3), (torch.bfloat16, 0.05)])
def test_flash_attention_and_the_replayed_graph_agree_with_the_obvious_step(
    encoder, tmp_path, preset, dtype, tolerance
):
    run = examples.run(encoder, tmp_path, preset, **STEADY)
    trainer, batches = run.trainer(GPU), stream(run)
    trainer.model.dtype = dtype
    for _ in range(3):  # the graph is recorded here, and must see the weights and inputs change
        trainer.step(batches)
    found, expected, error = against_reference(trainer.model, next(batches))
    assert found == pytest.approx(expected, rel=tolerance, abs=tolerance / 10)
    assert error < tolerance


def test_a_run_on_a_gpu_resumes_and_saves_a_model_for_any_device(encoder, tmp_path):
    run = examples.run(encoder, tmp_path, "gpu", max_steps=6)
    unbroken, resumed, batches = run.trainer(GPU), run.trainer(GPU), stream(run)
    for step in range(6):
        if step == 3:
            unbroken.save(tmp_path)
        unbroken.step(batches)
    resumed.restore(tmp_path)
    batches = stream(run, step=3)
    losses = [resumed.step(batches)["loss"] for _ in range(3)]
    assert losses == pytest.approx([figures["loss"] for figures in unbroken.history[3:]], rel=1e-2)

    resumed.validate([next(stream(run))])
    resumed.model.save(tmp_path)
    loaded = Summarizer.load(tmp_path)
    vectors = loaded.encoder.embed(["Bed nets reduce malaria"])
    assert loaded.generate(vectors, beams=1, max_tokens=3) == resumed.model.generate(
        vectors, beams=1, max_tokens=3
    )
