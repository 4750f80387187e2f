"""A made-up library: three topics, each with its own cited works, and a tiny encoder that knows its words."""

import random
import re

# A work's PMID, its title, and what authors say when they cite it.
WORKS = {
    "rice": [
        (101, "SUB1A and flooding", "The SUB1A gene lets rice survive two weeks of complete submergence"),
        (102, "Salt in rice", "Sodium transporters protect rice leaves from salt stress in coastal fields"),
        (103, "Rice blast", "Blast fungus destroys rice panicles and lowers the harvest in humid seasons"),
    ],
    "malaria": [
        (201, "Bed nets", "Insecticide treated bed nets reduce malaria transmission among young children"),
        (202, "Artemisinin", "Resistance to artemisinin slows the clearance of malaria parasites from blood"),
        (203, "Anopheles", "Anopheles mosquitoes carry malaria parasites between human hosts at night"),
    ],
    "neurons": [
        (301, "Dopamine", "Dopamine neurons signal errors in the prediction of reward during learning"),
        (302, "Place cells", "Hippocampal neurons fire at particular places while rats explore a maze"),
        (303, "Myelin", "Myelin sheaths speed the conduction of impulses along the axons of neurons"),
    ],
}
ENDINGS = ["", " in many trials", " in several countries", " under most conditions", " in recent years"]
FILLER = "Much about {topic} remains to be learned."


def article(pmid, topic):
    """JATS for an article that cites each of its topic's works once."""
    draw = random.Random(pmid)
    paragraphs = "".join(
        f'<p>{claim}{draw.choice(ENDINGS)} [<xref ref-type="bibr" rid="r{work}">{n}</xref>]. '
        f"{FILLER.format(topic=topic)}</p>"
        for n, (work, _, claim) in enumerate(WORKS[topic], 1)
    )
    references = "".join(
        f'<ref id="r{work}"><element-citation><person-group><name><surname>Author{work}</surname>'
        f"<given-names>A</given-names></name></person-group><article-title>{title}</article-title>"
        f'<source>Journal</source><year>2001</year><pub-id pub-id-type="pmid">{work}</pub-id>'
        "</element-citation></ref>"
        for work, title, _ in WORKS[topic]
    )
    return (
        '<article article-type="research-article"><front><article-meta>'
        f'<article-id pub-id-type="pmid">{pmid}</article-id>'
        f"<title-group><article-title>Study {pmid} of {topic}</article-title></title-group>"
        f'<contrib-group><contrib contrib-type="author"><name><surname>Writer{pmid}</surname>'
        "<given-names>B</given-names></name></contrib></contrib-group>"
        f"<pub-date><year>{2010 + pmid % 10}</year></pub-date>"
        f"<abstract><p>We found that {topic} varied between sites.</p></abstract></article-meta></front>"
        f"<body><sec><title>Introduction</title>{paragraphs}</sec></body>"
        f"<back><ref-list>{references}</ref-list></back></article>"
    )


def write_articles(folder, count=24):
    folder.mkdir(parents=True, exist_ok=True)
    for pmid in range(1000, 1000 + count):
        (folder / f"{pmid}.xml").write_text(article(pmid, list(WORKS)[pmid % 3]))
    return folder


def write_encoder(folder):
    """A one-layer BERT with random weights. Texts that share words get similar vectors."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    text = " ".join([*(claim for works in WORKS.values() for *_, claim in works), *ENDINGS, FILLER])
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    words = {*re.findall(r"\w+", text.lower()), *".,()", *letters, *(f"##{letter}" for letter in letters)}
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(words)]
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    model = BertModel(BertConfig(vocab_size=len(vocabulary), max_position_embeddings=128, **sizes))
    with torch.no_grad():
        model.embeddings.position_embeddings.weight *= 0.1
        model.embeddings.token_type_embeddings.weight.zero_()
    model.save_pretrained(folder)
    BertTokenizer(vocab={word: n for n, word in enumerate(vocabulary)}).save_pretrained(folder)
    return folder
