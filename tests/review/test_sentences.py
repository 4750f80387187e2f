"""The rules that judge one sentence, or a pair."""

import pytest

from stack.review import roles
from stack.review.abbreviations import Glossary, definitions, undefined
from stack.review.disputes import disputes
from stack.review.standalone import flaw, trim
from stack.review.subject import organisms_in


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("These lines yield more grain than their parents do.", "points back"),
        ("However, they yield more grain than the parent lines.", "points back"),
        ("In rice, it encodes a kinase of the plasma membrane.", "points back"),
        ("Similar results were obtained in barley grown on clay.", "points back"),
        ("The gene is expressed in young roots and in anthers.", "points back"),
        ("Breeders rarely make use of such wild relatives today.", "points back"),
        ("Another study found a second locus on the long arm.", "points back"),
        ("Salt lowered the yield, consistent with previous reports.", "points back"),
        ("Salt lowered the yield in our study of ten cultivars.", "speaks of its own article"),
        ("Salt lowers the yield of most cultivars (Figure S2).", "points to a figure or section"),
        ("Salt lowers the yield of most cultivars ( ; ).", "has debris"),
        ("Salt lowers the yield of most cultivars, as shown by.", "has debris"),
        ("Salt lowers the yield of most cultivars (Li et al..", "is not a whole sentence"),
        ("tauschii gave bread wheat its third genome long ago.", "is not a whole sentence"),
        ("Yield was higher under T3 than with no fertilizer.", "has a label of its own article"),
        ("The bacterium infects rice at the tillering stage.", "points back"),
        ("Ageing is slow, while the other type is induced by darkness.", "points back"),
        ("For wheat, the potential benefits include a higher yield.", "points back"),
        ("However, most had focused on the soils of dry land.", "points back"),
        ("An alternative approach is to map loci in a large panel.", "points back"),
        ("Three of the studies found no effect of salt on yield.", "points back"),
        ("In addition to a role in the clinic, it may help to choose patients.", "points back"),
        ("Sacc. (teleomorph: G. avenaceae) and F. poae cause head blight.", "has debris"),
        ("Black point is caused by the fungus Alternaria alternata (Fr.)", "has debris"),
        ("Recently, much progress has been made in the study of salt.", "says only that there is research"),
        ("In rice, it has been shown that salt lowers the yield.", None),
        ("Salt lowers yield.", "is too short or too long"),
        ("Cereals such as rice and oats lose yield to salt.", None),
        ("It is well known that salt lowers the yield of rice.", None),
        ("Both salt and heat lower the yield of C3 crops in the US.", None),
        ("Ito et al. (2010) showed that salt lowers yield (e.g., in rice).", None),
        ("Harvests will fall by the end of this century at 35 °C.", None),
        ("miR156 delays the flowering of most annual grasses.", None),
    ],
)
def test_a_sentence_must_stand_alone(sentence, reason):
    assert flaw(sentence) == reason


@pytest.mark.parametrize(
    ("sentence", "cut"),
    [
        ("However, yields fell.", "However,"),
        ("Thus, for example, yields fell.", "Thus, for example,"),
        ("In addition to rice, oats fell.", ""),
        ("So far, yields fell.", ""),
        ("Butter prices fell.", ""),
        ("First leaves fell.", ""),
    ],
)
def test_only_a_connective_is_trimmed(sentence, cut):
    assert trim(sentence) == (cut, sentence[len(cut) :].lstrip())


def test_abbreviations_are_told_from_names():
    text = "Plants make reactive oxygen species (ROS) and map quantitative trait loci (QTLs), in Peru (INIA)."
    assert definitions(text) == {"ROS": "reactive oxygen species", "QTL": "quantitative trait loci"}
    assert undefined("ROS and TFs bind the DNA of SUB1A, OsNAC and WRKY genes.") == ["ROS", "TF"]


def test_another_articles_definition_counts_only_where_all_agree():
    texts = [("a", "salicylic acid (SA)"), ("b", "Salicylic acid (SA)")]
    assert Glossary(texts).explain("SA rose.", "c", "") == (("SA", "salicylic acid"),)
    assert Glossary(texts[:1]).explain("SA rose.", "c", "") is None
    assert Glossary([*texts, ("d", "South Africa (SA)")]).explain("SA rose.", "c", "") is None
    assert Glossary([]).explain("SA rose.", "c", known="SA in rice") == ()


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Biochar increases methane emission.", "Biochar decreased methane emissions from paddies.", True),
        ("Biochar increases methane emission.", "Biochar had no effect on methane emission.", True),
        ("Biochar increases methane emission.", "Methane emission was reduced by biochar.", True),
        ("Grain zinc is correlated with grain iron.", "Grain zinc is not correlated with grain iron.", True),
        (
            "Biochar cut costs and reduced N2O emission.",
            "Higher N2O emissions were seen after biochar use.",
            True,
        ),
        ("Straw application raises yield.", "Biochar application lowers yield.", False),
        ("Drying leads to N2O and NO emissions.", "Drying causes N2O emissions.", False),
        ("Biochar increases methane emission.", "Biochar enhances methane emission.", False),
        ("Biochar increases methane emission.", "Biochar reduces nitrate leaching.", False),
        ("Biochar increases methane emission.", "Drainage reduces methane emission.", False),
        ("Biochar increases methane emission.", "Biochar not only increases methane emission.", False),
        ("Wheat has decreased yield.", "Trials in wheat have concluded that GS1 gives higher yield.", False),
        ("NAC6 increases salt tolerance.", "Loss of NAC6 reduces salt tolerance.", False),
    ],
)
def test_a_dispute_needs_the_same_cause_and_effect(a, b, expected):
    assert disputes(a, b) == disputes(b, a) == expected


@pytest.mark.parametrize(
    ("sentence", "role"),
    [
        ("How roots sense salt remains unclear.", "question"),
        ("Aquaporins might take part in recovery.", "question"),
        ("Yields fell in May, suggesting that heat may matter.", "finding"),
        ("Leaf area was measured with a scanner.", "method"),
        ("A recent study also investigated the effect of spraying speed.", "method"),
        ("Ito et al. conducted a study to determine the effect of silicon.", "method"),
        ("Ito et al. studied spraying and found no effect.", "finding"),
        ("Blight is caused by F. culmorum (teleomorph unknown).", "finding"),
    ],
)
def test_cues_keep_guesses_and_methods_from_findings(sentence, role):
    assert roles.by_cues(sentence) == role


def test_organisms_are_known_by_their_longest_name():
    found = organisms_in("Finger millets, T. aestivum, OsNAC6 and mosquitoes, but CAT is an enzyme")
    assert {organism.names[0] for organism in found} == {"finger millet", "wheat", "rice", "mosquito"}
