"""What `cited` mode chooses, on small made-up libraries."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stack.review.exports import export
from stack.review.results import quotations

SILICON = "Silicon fertilizer increases the grain yield of rice under drought"
DISTINCT = [
    "Deep roots controlled by DRO1 help rice to avoid drought in upland fields.",
    "Drought at flowering sterilizes the spikelets of rice within five days.",
    "Proline accumulates in rice leaves as an osmolyte during drought.",
    "Stomatal closure saves water when rice seedlings meet drought.",
    "Waxy cuticles shield rice against drought in windy highlands.",
    "Farmers in Odisha lost 40% of their rice to the drought of 2002.",
]


def texts(review, part="statements"):
    return [quotation.text for section in review.sections for quotation in getattr(section, part)]


def test_agreeing_sentences_become_one_statement_with_honest_support(shelf):
    shelf.add((f"{SILICON} in sandy soils.", 1), authors=("Ito, Aki", "Rao, B"))
    central = shelf.add((f"{SILICON}.", 1), (f"{SILICON} too.", 3), authors=("Diaz, C", "Ito, A"))
    shelf.add((f"{SILICON} in dry seasons.", 2), authors=("Ito, Ken",))
    (statement,) = shelf.review("silicon and drought in rice").sections[0].statements
    assert (statement.text, statement.quoted_from) == (f"{SILICON}.", central)
    assert (statement.support, statement.author_groups, statement.cited_works) == (3, 2, 2)
    assert {q.text for q in statement.alternatives} == {
        f"{SILICON} in sandy soils.",
        f"{SILICON} in dry seasons.",
    }


@pytest.mark.parametrize(
    "dissent",
    [
        "Silicon fertilizer did not increase the grain yield of rice under drought.",
        "However, silicon fertilizer reduces the grain yield of rice under drought by 12%.",
    ],
)
def test_one_dissenter_is_shown_against_five_and_is_not_counted_as_support(shelf, dissent):
    for ending in ("", " in pots", " in Asia", " on clay", " in trials"):
        shelf.add((f"{SILICON}{ending}.", 1))
    dissenter = shelf.add((dissent, 2))
    (statement,) = shelf.review("silicon and drought in rice").sections[0].statements
    assert statement.support == 5
    assert [quotation.quoted_from for quotation in statement.contrary] == [dissenter]


def test_a_point_about_finger_millet_is_not_answered_with_rice(shelf):
    shelf.add("Calcium is stored in the aleurone layer of rice grains.", before="Finger millet differs.")
    shelf.add("Calcium transporters load the vacuoles of the seed coat.", before="Pearl millet is hardy.")
    shelf.add("The gene OsCAX1 moves calcium into developing grains.", title="Finger millet genes")
    shelf.add("Grains of Eleusine coracana hold 350 mg of calcium in 100 g.")
    shelf.add("Malting makes calcium more available to infants.", before="Finger millet is malted.")
    assert set(texts(shelf.review("# Finger millet\n- calcium\n- iron"))) == {
        "Grains of Eleusine coracana hold 350 mg of calcium in 100 g.",
        "Malting makes calcium more available to infants.",
    }


def test_another_metal_or_a_things_absence_is_another_subject(shelf):
    shelf.add("Aerobic fields raise the cadmium content of the grain.", before="Arsenic matters.")
    shelf.add("Whey stiffens a gluten-free dough during long mixing.")
    assert texts(shelf.review("- arsenic content of the grain\n- gluten in dough")) == []
    assert len(texts(shelf.review("- cadmium content of the grain\n- gluten-free dough"))) == 2


@pytest.mark.parametrize("point", ["proline piles up in rice", "proline boosts rice a lot"])
def test_a_point_in_everyday_words_needs_only_its_subject_in_a_sentence(shelf, point):
    for sentence in DISTINCT:
        shelf.add(sentence)
    assert texts(shelf.review(f"# Rice\n- {point}")) == [DISTINCT[2]]


def test_much_cited_works_with_no_quotable_sentence_are_further_reading(shelf):
    shelf.add((DISTINCT[0], 1))
    shelf.add(("These lines of rice withstood the drought.", 2))
    shelf.add(("This helps rice during a drought, too.", 2))
    (section,) = shelf.review("drought in rice").sections
    assert ([s.works for s in section.statements], section.further) == ([("pmid:1",)], ("pmid:2",))


def test_a_sketch_keeps_its_headings_and_order_and_a_point_without_evidence_says_so(shelf):
    for sentence in DISTINCT:
        shelf.add(sentence)
    review = shelf.review("# Drought in rice\n## Leaves\n- proline\n- quantum dots\n## Roots\n### Deep roots")
    assert [(s.heading, s.level) for s in review.sections] == [("Leaves", 1), ("Roots", 1), ("Deep roots", 2)]
    leaves, roots, deep = review.sections
    assert [(s.point, s.text) for s in leaves.statements] == [(0, DISTINCT[2])]
    assert [point.note for point in leaves.points] == ["", "No evidence in this library."]
    assert (roots.statements, roots.note, deep.statements[0].text) == ((), "", DISTINCT[0])
    assert "No evidence in this library." in export(shelf.review("quantum dots")).decode()


def test_nothing_is_said_twice(shelf):
    shelf.add(f"{SILICON}.")
    shelf.add(f"{SILICON} in pots.")
    review = shelf.review("- silicon fertilizer\n- grain yield under drought")
    assert len(texts(review)) == 1
    assert review.sections[0].points[1].note == "No evidence beyond what is quoted for other points."


def test_no_article_dominates_and_the_length_is_kept(shelf):
    prolific = shelf.add(*DISTINCT[:4])
    shelf.add(DISTINCT[4])
    shelf.add(DISTINCT[5])
    statements = shelf.review("drought in rice", statements=6, themes=1).sections[0].statements
    assert [s.quoted_from for s in statements].count(prolific) == 2
    assert len(statements) == 4
    assert len(texts(shelf.review("drought in rice", statements=2, themes=1))) == 2


def test_a_bare_topic_is_divided_into_themes(shelf):
    for sentence in DISTINCT:
        shelf.add(sentence, title="Drought in rice")
    for sentence in (
        "Under drought, the root angle of rice steepens within a week of sowing.",
        "Breeders select for root angle to protect rainfed rice from drought.",
        "Auxin sets the root angle in rice, and so its reach in a drought on terraces.",
    ):
        shelf.add(sentence, title="On root angle")
    for year, cause in ((2022, "nitrogen"), (2020, "drought")):
        abstract = f"We found that {cause} steepens the root angle of rice by a third."
        shelf.add(title=f"Root angle in rice under {cause}", year=year, abstract=abstract)
    review = shelf.review("drought in rice")
    assert [section.heading for section in review.sections] == ["Overview", "Root angle"]
    assert ["root angle" in statement.text for statement in review.sections[1].statements] == [True] * 3
    assert [text.split()[3] for text in texts(review, "recent")] == ["drought"]


def test_guesses_close_the_section_and_methods_stay_out_unless_asked_for(shelf):
    guess = "Aquaporins may help rice to recover from a short drought."
    method = "Drought scores of rice were measured with a handheld porometer."
    for sentence in (guess, method, DISTINCT[0]):
        shelf.add(sentence)
    shelf.add("Rice pots stood in a greenhouse for the drought treatment.", section="Materials and Methods")
    review = shelf.review("drought in rice")
    assert (texts(review), texts(review, "open_questions")) == ([DISTINCT[0]], [guess])
    assert method in texts(shelf.review("drought in rice", methods=True))
    assert method in texts(shelf.review("measuring drought in rice"))
    assert texts(shelf.review("# Drought in rice\n## Roots\n## Open questions"), "open_questions") == [guess]


def test_the_tagger_sees_only_a_shortlist_and_counts_only_when_it_is_sure(shelf):
    labels = {
        DISTINCT[0]: ("hypothesis", 0.99),
        DISTINCT[1]: ("hypothesis", 0.5),
        DISTINCT[2]: ("method", 0.99),
    }
    seen = []

    def tag(sentences):
        seen.extend(sentences)
        return [labels.get(sentence, ("result", 0.99)) for sentence in sentences]

    for sentence in DISTINCT:
        shelf.add(sentence)
    review = shelf.review("drought in rice", tag, statements=6, themes=1)
    assert set(texts(review)) == {DISTINCT[1], *DISTINCT[3:]}
    assert texts(review, "open_questions") == [DISTINCT[0]]
    assert len(seen) == len(set(seen))
    seen.clear()
    shelf.review("drought in rice", tag, statements=1, themes=1)
    assert len(seen) < len(DISTINCT)


def test_an_abbreviation_is_explained_from_its_article_or_the_sentence_is_dropped(shelf):
    shelf.add("In rice, ABA closes the stomata early in a drought.", abstract="We gave abscisic acid (ABA).")
    shelf.add("In rice, RWC falls by a third during a long drought.")
    (statement,) = shelf.review("drought in rice").sections[0].statements
    assert statement.abbreviations == (("ABA", "abscisic acid"),)


def test_a_section_ends_with_the_newest_articles_and_their_findings(shelf):
    abstract = (
        "Drought harms rice. We aimed to test mulch. We found that {} cut drought losses in rice by half."
    )
    for year, means in ((2018, "mulch"), (2022, "biochar"), (2020, "shade")):
        shelf.add(title="Drought in rice", year=year, abstract=abstract.format(means))
    shelf.add(title="Drought in wheat", year=2024, abstract=abstract.format("dew"))
    assert texts(shelf.review("drought in rice"), "recent") == [
        "We found that biochar cut drought losses in rice by half.",
        "We found that shade cut drought losses in rice by half.",
    ]


def test_a_requested_work_is_cited_or_the_review_says_why_not(shelf):
    shelf.add(DISTINCT[0])
    shelf.add(("Terraces hold back the monsoon rain on steep slopes.", 7))
    shelf.add(("These lines did better than all of the others.", 8))
    own = shelf.add(abstract="Our results show that terraces double the harvest.")
    review = shelf.review("drought in rice", include=("7", "PMID: 8", "https://doi.org/10.1/X", own))
    assert ("pmid:7",) in [statement.works for statement in review.sections[0].statements]
    assert texts(review, "recent") == ["Our results show that terraces double the harvest."]
    assert "pmid:8 was to be included, but the library has no finding" in review.notes[0]
    assert "doi:10.1/x was to be included, but the library neither holds nor cites it" in review.notes[1]


OPENINGS = ["", "However, ", "In addition, also ", "These ", "Thus "]
CAUSES = ["Silicon", "Mulch", "ABA", "Early sowing (15 d)", "The gene OsNAC6"]
EFFECTS = ["raises", "lowers", "does not change", "may raise"]
ENDINGS = [".", " by 12.5%.", " (Fig. 2).", " in our study.", " near Hà Nội."]
sentences = st.builds(
    "{}{} {} the yield of rice in drought{}".format,
    *map(st.sampled_from, (OPENINGS, CAUSES, EFFECTS, ENDINGS)),
)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(
        st.lists(st.tuples(sentences, st.integers(1, 5)), min_size=1, max_size=3), min_size=3, max_size=8
    )
)
def test_no_word_number_or_reference_is_invented(new_shelf, articles):
    shelf = new_shelf()
    shelf.add(DISTINCT[0])
    for cited in articles:
        shelf.add(*cited, before="It makes abscisic acid (ABA).")
    review = shelf.review("- drought in rice\n- rice yield")
    sources = {(p.article, p.sentence, p.works, p.text) for p in shelf.cited}
    assert texts(review)
    for q in quotations(review.sections):
        assert (q.quoted_from, f"{q.trimmed} {q.text}".lstrip(), q.works, q.passage) in sources
        assert all(f"{long} ({short})" in q.passage for short, long in q.abbreviations)
        assert set(q.works) <= {work.id for work in review.references}
    for statement in review.sections[0].statements:
        assert statement.support == len({q.quoted_from for q in (statement, *statement.alternatives)})
        assert not any(debris in statement.text for debris in ("may", "Fig.", "our study", "These"))
    assert len(texts(review)) == len(set(texts(review)))


@pytest.mark.parametrize(
    ("point", "sentence"),
    [
        ("deepwater elongation", "Elongation of the stem lets deep-water plants outgrow a flood."),
        ("coeliac diet", "A strict diet is the only treatment for celiac patients."),
    ],
)
def test_another_spelling_is_the_same_word(shelf, point, sentence):
    shelf.add(sentence)
    assert texts(shelf.review(f"- {point}")) == [sentence]


def test_passages_on_the_whole_of_a_point_displace_those_with_its_words_scattered(shelf):
    scattered = "Strong selection fixed many genomic regions during early breeding."
    shelf.add(scattered)
    assert texts(shelf.review("- genomic selection in breeding\n- volcanoes")) == [scattered]
    for gain in ("shortens each cycle of", "lowers the cost of field trials in", "needs dense markers for"):
        shelf.add(f"Genomic selection {gain} practical breeding today.")
    found = texts(shelf.review("- genomic selection in breeding\n- volcanoes"))
    assert found
    assert scattered not in found
