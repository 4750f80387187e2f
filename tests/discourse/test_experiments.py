import pytest

from stack.corpus.prose import Caption
from stack.discourse.experiments import experiments, with_figures
from stack.discourse.mentions import citation_marks, mentions
from stack.discourse.results import Clause


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("(Fig. 2B–D)", "2B 2C 2D"),
        ("Figures 1A and 3 show it", "1A 3"),
        ("( fig. 7 , a and b , lanes 3-5 )", "7A 7B"),
        ("(Figure 2D-2F; Fig 3c,d)", "2D 2E 2F 3C 3D"),
        ("(Figs. 1–3)", "1 2 3"),
        ("(Fig. 1(a), (b))", "1A 1B"),
        ("(Fig. 4A, 5B and S2C)", "4A 5B S2C"),
        ("Supplementary Fig. 6 and S1 Fig", "S6 S1"),
        ("(Fig. 4Ea)", "4E"),
        ("As Fig. 2 A and B show", "2A 2B"),
        ("in Fig. 2 a band appears", "2"),
        ("in Fig. 2, B cells divide", "2"),
        ("in Fig. 2A, a band appears", "2A"),
        ("in Fig. 2A and T cells", "2A"),
        ("in Fig. 1, 20 plants died", "1"),
        ("in Figure 3, 45% of them", "3"),
        ("(Fig. 3; 12)", "3"),
        ("(Figs 1-900)", "1 900"),
        ("we figure it is stable in a table of figs", ""),
        ("the table is very long, the table varies", ""),
    ],
)
def test_panels_are_read_from_lists_and_not_from_prose(text, names):
    assert [mention.name.removeprefix("Figure ") for mention in mentions(text)] == names.split()


def test_tables_and_supplements_keep_their_own_names():
    text = "Tables I and II, Table S3, Extended Data Fig. 1b and Figure 2—figure supplement 1A"
    names = ["Table I", "Table II", "Table S3", "Extended Data Figure 1B", "Figure 2—figure supplement 1A"]
    assert [mention.name for mention in mentions(text)] == names
    assert [mention.name for name in names for mention in mentions(name)] == names


def test_citation_marks_are_found_in_plain_text():
    text = "Roots [3, 5–7] grow (Ito, 1999; Lee et al., 2001a) in (1) June 2004 (n = 12) too (8)."
    assert [mark for *_, mark in citation_marks(text)] == ["3", "5–7", "Ito 1999", "Lee et al. 2001a", "8"]


def paragraph(*labelled):
    text, clauses = "", []
    for label, words in labelled:
        cites = ("pmid:1",) if "[1]" in words else ()
        clauses.append(Clause(0, None, len(text), len(text + words), words, label, 1, (), cites, ()))
        text += words + " "
    return with_figures(text, clauses)


def test_clauses_that_name_no_panel_join_their_experiment():
    clauses = paragraph(
        ("fact", "Roots need water."),
        ("goal", "To test"),
        ("hypothesis", "whether A binds B,"),
        ("method", "we mixed them."),
        ("result", "They bound (Fig. 1A, B),"),
        ("implication", "so they may cooperate."),
        ("result", "Others saw the same [1]."),
        ("method", "We then weighed the roots."),
        ("result", "They were light (Table 2)."),
        ("method", "We also smelled them."),
    )
    assert [len(clause.figures) for clause in clauses] == [0, 2, 2, 2, 2, 2, 2, 1, 1, 0]
    binding, weighing = experiments(
        clauses, [Caption("figure", "Fig. 1.", "Binding."), Caption("table", "2", "Mass.")]
    )
    assert (binding.figures, binding.caption) == (("Figure 1A", "Figure 1B"), "Binding.")
    assert binding.goal == "To test whether A binds B, …"
    assert (binding.method, binding.result) == ("we mixed them.", "They bound (Fig. 1A, B), …")
    assert (binding.implication, binding.context) == ("so they may cooperate.", "Others saw the same [1].")
    assert (weighing.figures, weighing.caption, weighing.clauses) == (("Table 2",), "Mass.", (7, 8))


def test_a_clause_that_ends_in_a_number_ends_no_sentence():
    clauses = paragraph(("result", "As shown in Fig. 2 at p = 0.05"), ("method", "we cut it (Table I A)."))
    assert [one.figures for one in experiments(clauses, [])] == [("Figure 2", "Table IA")]


def test_each_panel_is_in_one_experiment():
    clauses = paragraph(("result", "It rose (Fig. 1A–C)."), ("result", "It fell (Fig. 1C)."))
    assert [(one.figures, one.clauses) for one in experiments(clauses, [])] == [
        (("Figure 1A", "Figure 1B"), (0,)),
        (("Figure 1C",), (0, 1)),
    ]
