"""The paper's baseline: a CRF over parts of speech, verbs, adverbs, references and a lexicon."""

import re
import tempfile
from collections.abc import Callable, Sequence

import pycrfsuite

from stack.discourse.labelled import Labelled
from stack.discourse.mentions import citation_marks, mentions
from stack.discourse.parses import TOKEN, load_pipeline
from stack.errors import ModelError

PartsOfSpeech = Callable[[list[list[str]]], list[list[str]]]

# The paper doesn't list its lexicon, so this one follows its Table 1.
LEXICON = {
    "goal": r"^(in order )?to \w+|\baim|\bsought|\bwanted|\basked|\bset out|\bobjective",
    "hypothesis": r"\b(may|might|could|would|whether|if|possib|potential|likely"
    r"|hypothes|propos|speculat|predict)",
    "problem": r"\b(unknown|unclear|remains?|little is|not (yet )?been|poorly|controvers|elusive|question)",
    "implication": r"\b(suggest|indicat|conclu|impl(y|ie)|thus|therefore|together|support|consistent)",
    "method": r"\b(using|used|perform|incubat|transfect|analy[sz]|assay|purif|wash|buffer"
    r"|as described|min\b)",
    "result": r"\b(found|observ|show|reveal|detect|increas|decreas|reduc|significant|not shown|fold\b)",
    "fact": r"\b(known|previous|recent|ha(s|ve) been|report|established|plays?\b)",
    "ours": r"\b(we|our)\b",
    "these": r"\b(these|this|our) (data|results?|findings?|observations?|experiments?)",
}
CLOSED = {
    word: tag
    for tag, words in {
        "DT": "a an the this these those each all both no some any",
        "IN": "of in on at by with from for as into after before during upon than between through whether "
        "if because although while whereas since that",
        "CC": "and or but nor",
        "TO": "to",
        "PRP": "we it they our its their",
        "MD": "may might can could would should must will",
        "WDT": "which what who how when where",
        "VBZ": "is has does",
        "VBP": "are have do",
        "VBD": "was were had did found led",
        "VBN": "been shown known seen bound grown",
        "VB": "be",
        "RB": "not also thus therefore however then next here furthermore moreover indeed further together",
    }.items()
    for word in words.split()
}
ENDINGS = (
    (r"\W+", "."),
    (r"[\d.]+", "CD"),
    (r".+ly", "RB"),
    (r".+ed", "VBD"),
    (r".{2,}ing", "VBG"),
    (r".+(ate|i[sz]e|ify|est|ude|uce)", "VB"),
    (r".+(ates|i[sz]es|ifies|ests|udes|uces)", "VBZ"),
    (r".+(al|ic|ive|ous|ble|ent|ant)", "JJ"),
    (r".+[^s]s", "NNS"),
)


def crf_predictions(train: Sequence[Labelled], test: Sequence[Labelled]) -> tuple[list[list[str]], str]:
    """The test paragraphs' labels, and where the parts of speech came from."""
    parts_of_speech, source = _best_parts_of_speech()
    trainer = pycrfsuite.Trainer(params={"c1": 0.1, "c2": 1.0, "max_iterations": 100}, verbose=False)
    for paragraph in train:
        trainer.append(features(paragraph.clauses, parts_of_speech), paragraph.labels)
    with tempfile.TemporaryDirectory() as scratch:
        trainer.train(f"{scratch}/crf")
        tagger = pycrfsuite.Tagger()
        with tagger.open(f"{scratch}/crf"):
            return [tagger.tag(features(paragraph.clauses, parts_of_speech)) for paragraph in test], source


def features(clauses: Sequence[str], parts_of_speech: PartsOfSpeech) -> list[list[str]]:
    sentences = [TOKEN.findall(clause.lower()) for clause in clauses]
    rows = []
    for clause, words, tags in zip(clauses, sentences, parts_of_speech(sentences), strict=True):
        row = {"bias", *(f"tag={tag}" for tag in tags)}
        row |= {f"word={w}" for w, tag in zip(words, tags, strict=True) if tag.startswith(("VB", "MD", "RB"))}
        row |= {f"lexicon={name}" for name, cues in LEXICON.items() if re.search(cues, clause.lower())}
        row |= {"figure" for _ in mentions(clause)} | {"citation" for _ in citation_marks(clause)}
        rows.append(sorted(row))
    return rows


def by_endings(sentences: list[list[str]]) -> list[list[str]]:
    """Penn Treebank tags, guessed from closed classes, the word before, and endings."""

    def guess(before: str, word: str) -> str:
        if word in CLOSED:
            return CLOSED[word]
        tag = next((tag for ending, tag in ENDINGS if re.fullmatch(ending, word)), "NN")
        return (
            "VB"
            if tag == "NN" and word.isalpha() and (before in ("to", "we") or CLOSED.get(before) == "MD")
            else tag
        )

    return [list(map(guess, ["", *words], words)) for words in sentences]


def _best_parts_of_speech() -> tuple[PartsOfSpeech, str]:
    try:
        pipeline = load_pipeline("tokenize,pos")
    except ModelError:
        return by_endings, "word endings"
    return (lambda sentences: [[w.xpos for w in s.words] for s in pipeline(sentences).sentences]), "Stanza"
