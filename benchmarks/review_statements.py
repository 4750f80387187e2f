"""What a reader meets, for a library of crop science.

python -m benchmarks.review_statements outside WORKSPACE    how many foreign topics get "no evidence"
python -m benchmarks.review_statements sample WORKSPACE     100 statements, to be read and labelled
python -m benchmarks.review_statements roles WORKSPACE      which of 400 citing sentences the tagger moves
"""

import random

import click

from stack import Reviewer, Tagger, Workspace
from stack.corpus.tables import Corpus
from stack.review.exports.layout import quoted
from stack.review.roles import by_cues
from stack.review.standalone import flaw

# Neither list was used to develop the rules. Half of the first is from the life sciences.
OUTSIDE = """Deep brain stimulation for Parkinson's disease; CAR T cell therapy in lymphoma; Hip replacement
outcomes in the elderly; Ketamine for treatment-resistant depression; Echolocation in dolphins; Retinal
detachment surgery; Neonatal sepsis diagnosis; Anticoagulation in atrial fibrillation; Grid cells and spatial
navigation; Coral bleaching on the Great Barrier Reef; Snake venom antivenom efficacy; Cochlear implants in
children; Kidney transplant rejection; Limb regeneration in axolotls; Opioid overdose prevention with
naloxone; Sleep apnea and hypertension; Ebola vaccine trials; Migration routes of sea turtles; Dental implant
osseointegration; Endometriosis and infertility; Concussion in contact sports; Prostate cancer screening;
Song learning in zebra finches; Gene therapy for haemophilia; Burnout among intensive care nurses;
Gravitational waves from black hole mergers; Quantum error correction; High-temperature superconductivity in
cuprates; Atmospheres of exoplanets; Solid-state lithium batteries; Earthquake early warning; Fatigue cracks
in steel bridges; Monetary policy and inflation expectations; Minimum wage and employment; The fall of the
Roman Republic; Syntax acquisition in bilingual toddlers; Byzantine fault tolerant consensus; Compiler
register allocation; Zero-knowledge proofs; Prime gaps and the Riemann hypothesis; Plasma confinement in
tokamaks; Gerrymandering and voter turnout; Baroque opera in Venice; Aircraft wing flutter; Dark matter direct
detection; Antarctic ice shelf collapse; Pedestrian safety of self-driving cars; Copyright law and fair use;
Neutrino oscillations; Phonics teaching in primary schools"""
INSIDE = [
    "Leaf rust of wheat",
    "Phosphorus deficiency in rice",
    "Deoxynivalenol toxicity",
    "Anthocyanins in black rice",
    "Jasmonic acid and defense against insects",
    "Vernalization in wheat",
    "Starch synthesis in the endosperm",
    "Soil microbial communities under long-term fertilization",
    "Antioxidant activity of phenolic compounds",
    "Reactive oxygen species and drought",
    "Genome-wide association studies in rice",
    "Plant growth-promoting rhizobacteria",
    "# Rice panicles\n## Genes\n- DEP1\n- cytokinin and grain number\n## Quality\n- chalkiness",
    "# Wheat and drought\n## Traits\n- root depth\n- osmotic adjustment\n## Breeding\n- QTL mapping",
    "# Maize\nFumonisins contaminate the grain.\nIntercropping with legumes raises yield.",
    "# MicroRNAs in rice\n## Development\n- miR156\n## Stress\n- drought-responsive miRNAs",
]


@click.group(help=__doc__)
def main():
    pass


@main.command()
@click.argument("workspace")
def outside(workspace):
    reviewer, topics = Reviewer(workspace), " ".join(OUTSIDE.split()).split("; ")
    answered = [
        topic
        for topic in topics
        if any(s.statements or s.open_questions or s.recent for s in reviewer.review(topic).sections)
    ]
    print(f"{len(topics) - len(answered)} of {len(topics)} get no evidence. Answered: {'; '.join(answered)}")


@main.command()
@click.argument("workspace")
def sample(workspace):
    lines = []
    for review in map(Reviewer(workspace).review, INSIDE):
        for section in review.sections:
            for s in section.statements:
                point = "" if s.point is None else section.points[s.point].text
                lines.append(
                    f"{review.title} > {section.heading} > {point}\t{quoted(s)} {dict(s.abbreviations) or ''}"
                )
    for number, row in enumerate(sorted(random.Random(0).sample(range(len(lines)), 100)), 1):
        print(number, lines[row], sep="\t")


@main.command()
@click.argument("workspace")
def roles(workspace):
    corpus = Corpus(Workspace(workspace))
    blocks = random.Random(0).sample(corpus.blocks(corpus.shards[0]).to_pylist(), 1500)
    sentences = ((block["text"][block["start"] : block["end"]], block["section"]) for block in blocks)
    findings = [text for text, section in sentences if not flaw(text) and by_cues(text, section) == "finding"]
    tags = Tagger(workspace).label_sentences(findings[:400])
    for (label, confidence), text in sorted(zip(tags, findings, strict=False), key=lambda pair: -pair[0][1]):
        if label in ("method", "goal", "hypothesis", "problem"):
            print(f"{label}\t{confidence:.2f}\t{text}")


if __name__ == "__main__":
    main()
