import pytest

from tests.summarizer import examples


@pytest.fixture
def run(tiny_encoder, tmp_path):
    """Plans a run on the made-up blocks, from a preset and changes to it."""
    return lambda preset="small", **changes: examples.run(tiny_encoder, tmp_path, preset, **changes)
