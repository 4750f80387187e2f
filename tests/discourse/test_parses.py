import json

import pytest

from stack.discourse import parses
from stack.discourse.crf import crf_predictions
from stack.discourse.parses import clause_starts
from stack.discourse.tagger import Tagger
from stack.errors import ModelError

stanza = pytest.importorskip("stanza")
from stanza.models.constituency.tree_reader import read_trees  # noqa: E402

TREES = {
    "To test it , | we cut roots .": "(S (S (VP (TO To) (VP (VB test) (NP (PRP it))))) (, ,) (NP (PRP we)) "
    "(VP (VBD cut) (NP (NNS roots))) (. .))",
    "We found | that roots grew .": "(S (NP (PRP We)) (VP (VBD found) (SBAR (IN that) (S (NP (NNS roots)) "
    "(VP (VBD grew))))) (. .))",
    "Roots grew , | but leaves fell .": "(S (S (NP (NNS Roots)) (VP (VBD grew))) (, ,) (CC but) "
    "(S (NP (NNS leaves)) (VP (VBD fell))) (. .))",
    "Roots died after losing water .": "(S (NP (NNS Roots)) (VP (VBD died) (PP (IN after) "
    "(S (VP (VBG losing) (NP (NN water)))))) (. .))",
}


def clauses(tree):
    starts = clause_starts(tree)
    return " ".join(f"| {leaf}" if n in starts else leaf for n, leaf in enumerate(tree.leaf_labels()))


@pytest.mark.parametrize("expected", TREES)
def test_main_and_subordinate_clauses_are_parted(expected):
    assert clauses(read_trees(f"(ROOT {TREES[expected]})")[0]) == expected


def test_gold_trees_part_into_clauses_of_several_words(shared_data):
    trees = [
        t.prune_none()
        for path in (shared_data / "craft/trees").iterdir()
        for t in read_trees(path.read_text())
    ]
    parted = [clauses(tree).split(" | ") for tree in trees]
    assert 1.4 < sum(map(len, parted)) / len(parted) < 2.2  # SciDT has about 1.7 clauses a sentence
    assert all(
        len(clause.split()) > 1 and clause[0] not in ",.;" for p in parted if len(p) > 1 for clause in p
    )
    suggesting = [p for p in parted if " , suggesting that " in " ".join(p)]
    assert (
        sum(any(clause.startswith("suggesting that") for clause in p) for p in suggesting)
        >= 0.9 * len(suggesting)
        > 0
    )


def use_folder(folder, monkeypatch):
    """Stanza reads STANZA_RESOURCES_DIR once, on import."""
    real = stanza.Pipeline
    monkeypatch.setattr(
        stanza, "Pipeline", lambda *names, **options: real(*names, dir=str(folder), **options)
    )


def test_missing_models_name_the_command_that_gets_them(tmp_path, monkeypatch):
    use_folder(tmp_path, monkeypatch)
    with pytest.raises(ModelError, match=r"stanza\.download"):
        parses.ParseSplitter()


def test_the_real_pipeline_runs_with_throwaway_models(stories, tmp_path, monkeypatch):
    write_throwaway_models(tmp_path)
    use_folder(tmp_path, monkeypatch)
    text = " ".join(sentence.replace("| ", "").replace(" ,", ",").replace(" .", ".") for sentence in TREES)
    assert [clause.text for clause in Tagger(splitter="stanza").tag(text).clauses] == [
        *("To test it,", "we cut roots.", "We found", "that roots grew."),
        *("Roots grew,", "but leaves fell.", "Roots died after losing water."),
    ]
    assert crf_predictions(stories[:3], stories[3:4])[1] == "Stanza"


def write_throwaway_models(folder):
    """A tagger with random weights, and a parser that has learned TREES by heart."""
    import torch
    from stanza.models import constituency_parser, tagger
    from stanza.models.common.foundation_cache import FoundationCache
    from stanza.models.constituency import parser_training
    from stanza.utils.pretrain.convert_pretrain import convert_pretrain

    torch.manual_seed(0)
    trees = read_trees("".join(f"(ROOT {tree})" for tree in TREES.values()))
    paths = {name: folder / "en" / name / "toy.pt" for name in ("pretrain", "pos", "constituency")}
    for path in paths.values():
        path.parent.mkdir(parents=True)
    words = sorted({word.lower() for tree in trees for word in tree.leaf_labels()})
    rows = (f"{word} {' '.join(map(str, torch.randn(8).tolist()))}\n" for word in words)
    (folder / "vectors.txt").write_text(f"{len(words)} 8\n" + "".join(rows))
    convert_pretrain(str(folder / "vectors.txt")).save(str(paths["pretrain"]))
    shared = [
        "--wordvec_pretrain_file",
        str(paths["pretrain"]),
        "--shorthand",
        "en_toy",
        "--lang",
        "en",
        "--cpu",
    ]

    conllu = folder / "toy.conllu"
    conllu.write_text(
        "1\tRoots\t_\tNOUN\tNN\t_\t0\troot\t_\t_\n2\tgrew\t_\tNOUN\tNN\t_\t1\tdep\t_\t_\n\n" * 2
    )
    sizes = "--hidden_dim 8 --char_hidden_dim 8 --deep_biaff_hidden_dim 8 --max_steps 1 --eval_interval 1"
    files = f"--train_file {conllu} --eval_file {conllu} --save_dir {paths['pos'].parent} --save_name toy.pt"
    tagger.main([*shared, *sizes.split(), *files.split()])

    sizes = "--hidden_size 32 --num_lstm_layers 1 --tag_embedding_dim 0 --delta_embedding_dim 16"
    arguments = constituency_parser.parse_args([*shared, *sizes.split()])
    trainer, sequences, *_ = parser_training.build_trainer(
        arguments, trees, trees, [], FoundationCache(), None
    )
    model = trainer.model.eval()
    optimizer = torch.optim.Adam([weight for weight in model.parameters() if weight.requires_grad], 0.01)
    for _ in range(40):
        states, loss = model.initial_state_from_gold_trees(trees, sequences), 0
        while states:
            gold = [state.gold_sequence[state.num_transitions] for state in states]
            targets = torch.tensor([model.transition_map[transition] for transition in gold])
            loss += torch.nn.functional.cross_entropy(model(states), targets)
            states = [s for s in model.bulk_apply(states, gold) if s.num_transitions < len(s.gold_sequence)]
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    trainer.save(str(paths["constituency"]), save_optimizer=False)

    needs = {"toy": {"dependencies": [{"model": "pretrain", "package": "toy"}]}}
    english = {"tokenize": {"toy": {}}, "pretrain": {"toy": {}}, "pos": needs, "constituency": needs}
    english["packages"] = {"default": dict.fromkeys(("tokenize", "pos", "constituency"), "toy")}
    (folder / "resources.json").write_text(json.dumps({"en": english}))
