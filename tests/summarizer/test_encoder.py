"""`embed` against the transformer's own padded code."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer, DistilBertConfig, DistilBertModel, RobertaConfig, RobertaModel

from stack.summarizer import encoder as module
from stack.summarizer.encoder import Encoder
from tests.library import WORKS

TEXTS = [*(claim for works in WORKS.values() for *_, claim in works), "", "rice", "malaria, " * 300, "稲 🌾"]


@pytest.fixture(scope="module")
def distilbert(tiny_encoder, tmp_path_factory):
    folder, tokenizer = tmp_path_factory.mktemp("distilbert"), AutoTokenizer.from_pretrained(tiny_encoder)
    sizes = {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 32, "max_position_embeddings": 64}
    DistilBertModel(DistilBertConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def roberta(tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("roberta")
    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder, model_max_length=64)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = RobertaConfig(vocab_size=len(tokenizer), max_position_embeddings=66, pad_token_id=0, **sizes)
    RobertaModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("pooling", ["mean", "cls"])
@pytest.mark.parametrize("architecture", ["tiny_encoder", "roberta", "distilbert"])
def test_vectors_are_those_of_the_padded_model(request, monkeypatch, architecture, pooling):
    monkeypatch.setattr(module, "TEXTS_AT_ONCE", 7)
    monkeypatch.setitem(module.BATCH_TOKENS, "cpu", 40)
    monkeypatch.setattr(module, "has_bf16", lambda device: False)
    encoder = Encoder(request.getfixturevalue(architecture), pooling)
    batch = encoder.tokenizer(
        TEXTS, padding=True, truncation=True, max_length=encoder.max_tokens, return_tensors="pt"
    )
    states = encoder.transformer(batch.input_ids, batch.attention_mask).last_hidden_state.detach()
    pooled = states[:, 0] if pooling == "cls" else (states * batch.attention_mask[..., None]).sum(dim=1)
    assert np.allclose(encoder.embed(TEXTS), torch.nn.functional.normalize(pooled).numpy(), atol=1e-5)


def test_threads_that_share_an_encoder_get_the_vectors_of_one_call(tiny_encoder):
    with ThreadPoolExecutor(8) as threads:
        alone = np.concatenate(list(threads.map(Encoder(tiny_encoder).embed, [[text] for text in TEXTS * 4])))
    together = Encoder(tiny_encoder).embed(TEXTS * 4)
    assert together.dtype == np.float32
    assert np.allclose((alone * together).sum(axis=1), 1, atol=1e-3)


def test_no_texts_give_no_rows(tiny_encoder):
    assert Encoder(tiny_encoder).embed([]).shape == (0, 64)


def test_a_special_token_in_a_text_is_only_text(tiny_encoder):
    typed, spaced = Encoder(tiny_encoder).embed(["rice [SEP]", "rice [ sep ]"])
    assert np.allclose(typed, spaced)


def test_a_lone_surrogate_is_read_as_a_question_mark(tiny_encoder):
    assert np.allclose(*Encoder(tiny_encoder).embed(["rice \udcff", "rice ?"]))


def test_embedding_follows_further_training(tiny_encoder):
    encoder = Encoder(tiny_encoder)
    before = encoder.embed(["rice"])
    encoder.train().transformer.get_input_embeddings().weight.data.neg_()
    assert (encoder.eval().embed(["rice"]) @ before.T).item() < 0.5
