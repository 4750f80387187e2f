import gzip
import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import load_file
from sklearn.metrics import accuracy_score, f1_score

from stack.discourse.config import TaggerConfig
from stack.discourse.crf import crf_predictions
from stack.discourse.examples import with_commas
from stack.discourse.labelled import LABELS, Labelled
from stack.discourse.models import load_network, predict, save_network, train_network
from stack.discourse.report import label_positions
from stack.discourse.scidt import SciDT
from stack.discourse.scores import accuracy_and_f1, confusions, split
from stack.discourse.transformer import Transformer, windows
from stack.discourse.vectors import read_vectors, word_lookup
from stack.discourse.words import from_clauses, from_prose, word_spans
from stack.errors import ConfigError, InputError, ModelError

CPU = torch.device("cpu")
WORDS = list("abcdef")


def accuracy(paragraphs, labels):
    return accuracy_and_f1(confusions(paragraphs, labels).sum(0))[0]


@pytest.mark.parametrize("attention", ["none", "simple", "recurrent"])
@torch.no_grad()
def test_a_padded_batch_gives_what_the_papers_equations_give_one_clause_at_a_time(attention):
    torch.manual_seed(0)
    network = SciDT(attention, torch.randn(6, 12), word_lookup(WORDS)).eval()
    paragraphs = [["a b c d e", "f"], ["b a"], ["c", "d d unknown", "e f a"]]
    for clauses, reading in zip(paragraphs, network.read([*map(from_clauses, paragraphs)]), strict=True):
        summaries, weights, layer = [], [], network.attention
        for clause in clauses:
            words = network.embed([from_clauses([clause])])
            scores, state = torch.zeros(len(words)), torch.zeros(50)
            for j, word in enumerate(words if attention != "none" else []):
                low = torch.tanh(layer.projection.weight @ word)
                if attention == "recurrent":
                    low = state = torch.tanh(layer.rnn.weight_ih_l0 @ low + layer.rnn.weight_hh_l0 @ state)
                scores[j] = layer.scorer.weight[0] @ low
            weights.append(scores.softmax(0))
            summaries.append(weights[-1] @ words)
        expected = network.labeller(network.lstm(torch.stack(summaries))[0]).softmax(-1)
        np.testing.assert_allclose(reading.labels_CL, expected, atol=1e-5)
        np.testing.assert_allclose(reading.attention_N, torch.cat(weights), atol=1e-5)


def test_the_papers_model_learns_stops_early_and_is_saved_with_its_vectors(stories, tmp_path):
    words = sorted({word for story in stories for word in from_clauses(story.clauses).words})
    table = np.random.default_rng(0).normal(size=(len(words), 16)).round(2)
    (tmp_path / "vectors.txt").write_text(
        "".join(f"{w} {' '.join(map(str, v))}\n" for w, v in zip(words, table, strict=True))
    )
    config, notes = TaggerConfig(vectors=str(tmp_path / "vectors.txt"), patience=3), []
    network = train_network("recurrent", stories[:30], config, CPU, notes.append)
    assert len(notes) < config.max_epochs
    np.testing.assert_allclose(network.table_VD, table, atol=1e-6)
    save_network(network, config, tmp_path / "model")
    (tmp_path / "vectors.txt").unlink()
    assert accuracy(stories[30:], predict(load_network(tmp_path / "model"), stories[30:])) > 0.9


@pytest.mark.parametrize("frozen", [False, True])
def test_a_transformer_learns_labels_and_clauses_and_is_saved(stories, tiny_encoder, tmp_path, frozen):
    config = TaggerConfig(model="transformer", encoder=tiny_encoder, frozen=frozen, epochs=40, head_lr=1e-2)
    save_network(train_network("transformer", stories[:30], config, CPU, print), config, tmp_path)
    stored = load_file(tmp_path / "weights.safetensors")
    assert any(name.startswith("encoder.") for name in stored) != frozen
    text = "to explore rice we treated myelin with insecticide . sodium lowers the signal ( fig. 2 ) ,"
    (reading,) = load_network(tmp_path).read([from_prose(text, word_spans(text))])
    assert reading.passage.starts == [0, 3, 9]
    assert [LABELS[n] for n in reading.labels_CL.argmax(1)] == ["goal", "method", "result"]
    save_network(load_network(tmp_path), replace(config, frozen=not frozen), tmp_path / "other")
    with pytest.raises(ModelError, match="doesn't fit"):
        load_network(tmp_path / "other")


def test_more_layers_than_the_encoder_has_are_refused(tiny_encoder):
    with pytest.raises(ConfigError, match="with 2 layers or more"):
        Transformer(tiny_encoder, layers=2, frozen=True)


def test_the_crf_learns_and_says_where_its_parts_of_speech_came_from(stories):
    labels, source = crf_predictions(stories[:30], stories[30:])
    assert accuracy(stories[30:], labels) > 0.9
    assert source in ("word endings", "Stanza")


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 5000), st.integers(8, 510))
def test_windows_fit_the_encoder_and_answer_for_every_piece_once(length, size):
    found = list(windows(length, size))
    assert [n for _, start, end, _ in found for n in range(start, end)] == list(range(length))
    assert all(
        0 <= first <= start < end <= last <= min(length, first + size) for first, start, end, last in found
    )


def test_ordinary_prose_reads_as_the_training_text_does():
    prose = from_clauses(["NF-κB (Fig. 2B) rose by 3 ± 1% at 30°C in 5 µg/ml [1–3]."])
    assert prose == from_clauses(
        ["nf-kappab ( fig. 2b ) rose by 3 +/- 1 % at 30degreesc in 5 mug/ml [ 1-3 ] ."]
    )


def test_the_comma_after_an_opening_clause_is_put_back():
    clauses = ("to test", "whether it binds", "cells were lysed .", "we found", "it to bind .")
    assert with_commas(Labelled(clauses, ())).clauses == (clauses[0], "whether it binds ,", *clauses[2:])


def test_binary_and_text_vectors_agree(tmp_path):
    table = np.array([[1, 2], [3, 4], [5, 6.5]], "<f4")
    pairs = list(zip(["the", "The", "β"], table, strict=True))
    (tmp_path / "v.bin").write_bytes(
        b"3 2\n" + b"".join(w.encode() + b" " + v.tobytes() + b"\n" for w, v in pairs)
    )
    (tmp_path / "v.txt.gz").write_bytes(
        gzip.compress("".join(f"{w} {a} {b} \r\n" for w, (a, b) in pairs).encode())
    )
    for name in ("v.bin", "v.txt.gz"):
        words, vectors = read_vectors(str(tmp_path / name), 10)
        assert (words, vectors.tolist()) == (["the", "beta"], [[1, 2], [5, 6.5]])
    (tmp_path / "v.bin").write_bytes((tmp_path / "v.bin").read_bytes()[:-5])
    with pytest.raises(InputError, match="can't read word vectors"):
        read_vectors(str(tmp_path / "v.bin"), 10)


def test_scores_agree_with_scikit_learn():
    draw = random.Random(0)
    true, found = draw.choices(LABELS[:6], k=200), draw.choices(LABELS[1:], k=200)
    ours = accuracy_and_f1(confusions([Labelled((), tuple(true))], [found])[0])
    assert ours == pytest.approx((accuracy_score(true, found), f1_score(true, found, average="weighted")))


def test_folds_test_each_paragraph_once_and_never_train_on_its_copy(stories):
    folds = [split(stories + stories[:5], 5, fold, seed=0) for fold in range(5)]
    assert sum(len(test) for _, test in folds) == 45
    assert not any(set(train) & set(test) for train, test in folds)


def test_positions_are_shares_of_each_label():
    shares = label_positions([Labelled((), ("goal", "result"))])
    assert shares[[LABELS.index("goal"), LABELS.index("result")]].tolist() == [
        [0.4, 0.4, 0.2, 0, 0],
        [0, 0, 0.2, 0.4, 0.4],
    ]
