"""Loads a pretrained transformer by hub name or folder, and picks the device and precision for it."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from stack.errors import ModelError

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


def load_pretrained(name: str | Path) -> tuple[Any, "PreTrainedTokenizerBase"]:
    """A model that is already cached loads with no request to the hub."""
    # This import takes seconds, which Ray Train's controller, for one, need not spend.
    from transformers import AutoModel, AutoTokenizer, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()

    def load(cached: bool) -> tuple[Any, "PreTrainedTokenizerBase"]:
        model = AutoModel.from_pretrained(name, local_files_only=cached, dtype=torch.float32)
        return model, AutoTokenizer.from_pretrained(name, local_files_only=cached)

    with contextlib.suppress(OSError, ValueError):
        return load(cached=True)
    try:
        return load(cached=False)
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0].rstrip(".")
        raise ModelError(
            f"can't load the model {name} ({cause}). Check the name and the network, or give a folder"
        ) from None


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
