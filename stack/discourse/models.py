"""Builds, trains, saves and loads a tagger's network.

A saved tagger is a folder: tagger.json, and the trained weights in float16. The frozen encoder is named,
not copied. Word vectors from a file are copied, with their words.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from stack.discourse.config import SHIPPED, TaggerConfig
from stack.discourse.fit import Note, fine_tune, fit_scidt
from stack.discourse.labelled import LABELS, Labelled
from stack.discourse.network import Network
from stack.discourse.scidt import SciDT
from stack.discourse.transformer import Transformer
from stack.discourse.vectors import piece_lookup, read_vectors, word_lookup
from stack.discourse.words import from_clauses
from stack.errors import ModelError
from stack.models import load_pretrained

FORMAT = 1


def train_network(
    model: str, paragraphs: Sequence[Labelled], config: TaggerConfig, device: torch.device, note: Note
) -> Network:
    torch.manual_seed(config.seed)
    if model != "transformer":
        if config.vectors:
            words, table = read_vectors(config.vectors, config.vocabulary)
            scidt = _over_words(model, words, torch.from_numpy(table))
        else:
            scidt = _over_pieces(model, config.encoder)
        fit_scidt(scidt.to(device), paragraphs, config, note)
        return scidt
    if config.from_shipped:
        network = load_network(SHIPPED)
    else:
        network = Transformer(config.encoder, config.layers, config.frozen)
    assert isinstance(network, Transformer)
    fine_tune(network.to(device), paragraphs, config, note)
    return network


def predict(network: Network, paragraphs: Sequence[Labelled]) -> list[list[str]]:
    readings = network.read([from_clauses(paragraph.clauses) for paragraph in paragraphs])
    return [[LABELS[n] for n in reading.labels_CL.argmax(1)] for reading in readings]


def save_network(network: Network, config: TaggerConfig, folder: Path) -> None:
    tensors = network.stored()
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(network, SciDT) and network.words:
        tensors["table_VD"] = network.table_VD
        (folder / "words.json").write_text(json.dumps(network.words))
    halved = {name: tensor.detach().cpu().half() for name, tensor in tensors.items()}
    (folder / "weights.safetensors").write_bytes(save(halved))  # save_file would make it private
    (folder / "tagger.json").write_text(json.dumps({"format": FORMAT, "config": asdict(config)}, indent=1))


def load_network(folder: Path) -> Network:
    try:
        saved = json.loads((folder / "tagger.json").read_text())
        tensors = load_file(folder / "weights.safetensors")
    except (OSError, ValueError, SafetensorError) as error:
        raise ModelError(
            f"can't read the tagger in {folder} ({error}). Run litstack train-tagger again"
        ) from None
    if saved["format"] > FORMAT:
        raise ModelError(f"the tagger in {folder} was saved by a newer litstack. Upgrade litstack")
    config = saved["config"]
    network: Network
    if config["model"] == "transformer":
        network = Transformer(config["encoder"], config["layers"], config["frozen"])
    elif config["vectors"]:
        words = json.loads((folder / "words.json").read_text())
        network = _over_words(config["model"], words, tensors.pop("table_VD").float())
    else:
        network = _over_pieces(config["model"], config["encoder"])
    shapes = {name: weight.shape for name, weight in network.stored().items()}
    if shapes != {name: tensor.shape for name, tensor in tensors.items()}:
        raise ModelError(
            f"the tagger in {folder} doesn't fit {config['encoder']} as it is now. Train it again"
        )
    network.load_state_dict(tensors, strict=False)
    return network


def _over_pieces(attention: str, name: str) -> SciDT:
    encoder, tokenizer = load_pretrained(name)
    return SciDT(attention, encoder.get_input_embeddings().weight.detach(), piece_lookup(tokenizer))


def _over_words(attention: str, words: list[str], table: torch.Tensor) -> SciDT:
    return SciDT(attention, table, word_lookup(words), words)
