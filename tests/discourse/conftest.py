"""Made-up experiments, in which a clause's wording gives away its label."""

import random

import pytest

from stack.discourse.labelled import Labelled
from stack.discourse.tagger import Tagger

THINGS = ["rice", "malaria", "myelin", "sodium", "dopamine", "artemisinin"]
STORY = [
    ("fact", "{} is a gene of human blood ."),
    ("goal", "to explore {}"),
    ("method", "we treated {} with insecticide ."),
    ("result", "{} lowers the signal ( fig. 2 ) ,"),
    ("implication", "and lets {} protect neurons ."),
]


@pytest.fixture(scope="session")
def stories():
    draw, paragraphs = random.Random(0), {}
    while len(paragraphs) < 40:
        parts = STORY[draw.choice([0, 1, 3]) :] + STORY[: draw.choice([0, 1, 3])]
        clauses = tuple(clause.format(draw.choice(THINGS)) for _, clause in parts)
        paragraphs[clauses] = Labelled(clauses, tuple(label for label, _ in parts))
    return list(paragraphs.values())


@pytest.fixture(scope="session")
def stories_file(stories, tmp_path_factory):
    path = tmp_path_factory.mktemp("stories") / "stories.txt"
    lines = ("".join(map("{}\t{}\n".format, story.clauses, story.labels)) for story in stories)
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="session")
def tagger():
    return Tagger()


@pytest.fixture(scope="session")
def article():
    return b"""<article><front><article-meta><article-id pub-id-type="pmid">77</article-id>
<title-group><article-title>QRS1 and roots</article-title></title-group></article-meta></front><body>
<sec><title>Methods</title><sec><title>Analysis of the results</title>
<p>Seedlings were grown for ten days and fixed in ethanol.</p></sec></sec>
<sec><title>Results</title><sec><title>QRS1 binds TUV2</title>
<p>QRS1 is a kinase that is known to control root growth<sup><xref ref-type="bibr" rid="a">1</xref></sup>.
To test whether QRS1 binds TUV2, we performed pull-down assays with purified proteins.
TUV2 was recovered with QRS1 but not with the control (<xref ref-type="fig" rid="f">Fig. 1A</xref>),
suggesting that the two proteins form a complex.
We next measured root length in both mutants. Their roots were 40% shorter (Fig. 1B and C).</p></sec></sec>
<fig id="f"><label>Figure 1.</label><caption><p>QRS1 and TUV2.</p></caption></fig></body>
<back><ref-list><ref id="a"><element-citation><article-title>A kinase</article-title>
<pub-id pub-id-type="pmid">5</pub-id></element-citation></ref></ref-list></back></article>"""
