import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stack.corpus.blocks import read_blocks
from stack.corpus.sentences import sentence_spans
from tests.corpus.made_up import NINE, article, cited, document, reference


@pytest.mark.parametrize(
    ("marks", "works"),
    [
        (" [{3}–{7}]", [3, 4, 5, 6, 7]),
        (" [{2}]–[{4}]", [2, 3, 4]),
        (" {2:[2]}-{4:[4]}", [2, 3, 4]),
        (" [{1}, {3} - {5}, {9}]", [1, 3, 4, 5, 9]),
        (" [{3:3–5}]", [3, 4, 5]),
        (" {1:[1,3–5]}", [1, 3, 4, 5]),
        (" [{3}–5]", [3, 4, 5]),
        (" [{3}, 8]", [3, 8]),
        (" ({1}, {2})", [1, 2]),
        (" [{1}], [{2}], and [{3}]", [1, 2, 3]),
        ("<sup>{1},{3}−{5}</sup>", [1, 3, 4, 5]),
        ("{1:<sup>1</sup>}<sup>–</sup>{3:<sup>3</sup>}", [1, 2, 3]),
        ("<sup>{1}{2:–}{3}</sup>", [1, 2, 3]),
        ("<sup>{1}{2:}–{4}</sup>", [1, 2, 3, 4]),
        (' [<xref ref-type="bibr" rid="r1 r4 r6">1,4,6</xref>]', [1, 4, 6]),
        (' [<xref ref-type="bibr" rid="r2 r4">2–4</xref>]', [2, 3, 4]),
        (' [<xref rid="r2">2</xref>]', [2]),
        (' [<xref ref-type="ref" rid="r2">2</xref>]', [2]),
        (' [{1}, <xref ref-type="bibr" rid="gone">12</xref>]', [1]),
        (" ({1:Abara et al., 2010}; {2:Birch and Yu 2011})", [1, 2]),
        (" {1:(Abara et al., 2010;} {2:Birch, 2011)}", [1, 2]),
        (" (Abara et al., {1:2010}; van Birch &amp; Yu, {2:2011a},{3:b})", [1, 2, 3]),
        (" (Abara {1:2010}, {5:2012})", [1, 5]),
        (" ({1:Abara et al., 2010}, 2012; Unlinked et al., 1999)", [1]),
        (" (Unlinked et al., 1999) [{1}]", [1]),
        (" (e.g., {1:Abara, 2010}, pp. 12–14; see also {2:Birch, 2011}, and references therein)", [1, 2]),
        (" (see [{1}] for a review)", [1]),
        (" (reviewed in refs. {1}–{3})", [1, 2, 3]),
    ],
)
def test_marks_leave_nothing_but_their_works(marks, works):
    xml = article(f"Millet grows fast{marks}. It needs sun.")
    assert cited(xml) == [("Millet grows fast.", works)]
    assert [block.text for block in read_blocks(document(xml))] == ["Millet grows fast. It needs sun."]


@pytest.mark.parametrize(
    ("printed", "sentence", "narrative"),
    [
        ("{1:Abara et al. (2010)} showed that it grows.", "Abara et al. showed that it grows.", True),
        ("Abara et al. ({1:2010}) showed that it grows.", "Abara et al. showed that it grows.", True),
        ("Abara et al. {1:(2010)} showed that it grows.", "Abara et al. showed that it grows.", True),
        ("{1:Abara et al. (2010}, {2:2011)} saw it.", "Abara et al. saw it.", True),
        ("{1:Abara (2010)} and {2:Birch (2011)} agree.", "Abara and Birch agree.", True),
        ("Abara et al., [{1}] found that it grows.", "Abara et al. found that it grows.", True),
        ("It grows, as Abara ({1:2010}, Table 2) says.", "It grows, as Abara (Table 2) says.", True),
        ("As in Abara et al . (2005) [{1}], it grows.", "As in Abara et al ., it grows.", True),
        ("It grows, as shown by [{1}].", "It grows, as shown by Abara et al.", True),
        ("It was sown as in ref. {1}.", "It was sown as in Abara et al.", True),
        ("This agrees with [{1}, {2}].", "This agrees with Abara et al. and Birch et al.", True),
        ("It is described in [{1}–{5}].", "It is described in Abara et al. and others.", True),
        ("[{2}] showed that it grows.", "Birch et al. showed that it grows.", True),
        ("Later, [{2}] reported that it grows.", "Later, Birch et al. reported that it grows.", True),
        ("It grows (not shown and {1:Abara, 2010}).", "It grows (not shown and Abara).", True),
        ("We know what it binds to [{1}].", "We know what it binds to.", False),
        ("It served as a reference [{1}].", "It served as a reference.", False),
        ("It grows (Fig. 2; {1:Abara, 2010}) in sand.", "It grows (Fig. 2) in sand.", False),
        ("We used a buffer (CTAB, Abara, {1:2010}).", "We used a buffer (CTAB).", False),
        ("Millet,<sup>{1}</sup> rye<sup>{2}</sup> and oats grow.", "Millet, rye and oats grow.", False),
        ("Setaria spp. [{1}] and rye grow.", "Setaria spp. and rye grow.", False),
        ("It lies in [0, 1] for 2 m<sup>2</sup> [{1}].", "It lies in [0, 1] for 2 m2.", False),
        ("It grew in two years (2009 and 2013) [{1}].", "It grew in two years (2009 and 2013).", False),
        ("Sand{1:\n1\n}is dry.", "Sand is dry.", False),
    ],
)
def test_a_sentence_still_reads_as_one(printed, sentence, narrative):
    (block,) = read_blocks(document(article(f"Rain is rare. {printed} Wells run dry.")))
    assert block.text == f"Rain is rare. {sentence} Wells run dry."
    assert (block.text[block.start : block.end], block.narrative) == (sentence, narrative)


@pytest.mark.parametrize(
    "printed",
    [
        "It grows.<sup>{1}</sup> Rye fails.<sup>{2}</sup>",
        "It grows. [{1}] Rye fails. [{2}]",
        "It grows [{1}].Rye fails [{2}].",
        "It grows. ({1:Abara, 2010}). Rye fails ({2:Birch, 2011}).",
    ],
)
def test_a_mark_after_the_full_stop_belongs_to_the_sentence_before(printed):
    assert cited(article(printed)) == [("It grows.", [1]), ("Rye fails.", [2])]


def test_a_range_follows_the_printed_labels_whatever_the_ids_and_order():
    listed = [("oak", 1), ("elm", 3), ("ash", 9), ("fir", 2), ("yew", 4)]
    references = "".join(reference(id, pmid=n).replace(">", f"><label>{n}.</label>", 1) for id, n in listed)
    xml = article('It grows [<xref rid="oak">1</xref>–<xref rid="yew">4</xref>].', references)
    assert cited(xml) == [("It grows.", [1, 2, 3, 4])]


def test_a_dash_between_years_is_no_range():
    assert cited(article("It grows (Abara, {1:2001}–{5:2005})."))[0][1] == [1, 5]


def test_a_block_has_two_sentences_on_each_side_and_knows_its_place():
    text = "One ends. Two ends. Three ends. Four cites [{1}]. Five ends. Six ends. Seven ends."
    body = (
        f"<sec><title>Results</title><p>None.</p><sec><title>Yield [{{2}}]</title><p>{text}</p></sec></sec>"
    )
    (block,) = read_blocks(document(article(body)))
    assert block.text == "Two ends. Three ends. Four cites. Five ends. Six ends."
    assert (block.section, block.paragraph, block.position) == ("Results > Yield", 1, 3)


WORDS = st.sampled_from(
    ["millet", "rye", "E. coli", "(dry)", "by", "in", "et al.", "see", ",", ";", "and", "5.2"]
)
MARKS = st.sampled_from(
    ["[{N}]", "<sup>{N}</sup>", "({N:Abara, 2010})", "{N:Eto (2010)}", "(see {N})", "{N:}"]
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(WORDS | MARKS | st.sampled_from([". It", "(", ")", "[", "]"]), max_size=9))
def test_no_mixture_of_words_and_marks_loses_a_citation(tokens):
    numbered = [token.replace("N", str(n)) for n, token in enumerate(tokens, 1)]
    found = cited(article(f"Grain {' '.join(numbered)} grows."))
    assert sorted(n for _, works in found for n in works) == [n for n, t in enumerate(tokens, 1) if "N" in t]
    assert all(sentence.isprintable() and "  " not in sentence for sentence, _ in found)


@pytest.mark.parametrize(
    "sentences",
    [
        ["Rice (Oryza sativa L.) cv. Nipponbare grew at 25 °C.", "Seeds of E. coli-free lots were sown."],
        ["It is Zea mays L.", "The kit (Acme Inc., St. Louis) is in Fig. S2, e.g. Panel 3."],
        ["Cells died.", "mRNA was high.", "p53 was low."],
        ["It lacks vitamin A.", "Zinc helps, says J. R. Abara.", "Does it?", "“Yes.”", "It does."],
        [
            "Abara et al. saw Bacillus sp. XY1 grow.",
            "So did Birch et al.",
            "However, it died (Fig. 2. Left).",
        ],
    ],
)
def test_sentences_end_where_a_reader_ends_them(sentences):
    text = f" {'  '.join(sentences)}\n"
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text('aB1 .?!()"\n\xa0', max_size=30))
def test_sentences_hold_all_the_text_and_no_outer_space(text):
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
    assert re.sub(r"\s", "", "".join(sentences)) == re.sub(r"\s", "", text)


def test_the_command_prints_a_line_for_each_citing_sentence(litstack, tmp_path):
    (tmp_path / "good.xml").write_text(article("Rain is rare. Millet grows [{1}].", NINE))
    (tmp_path / "bad.xml").write_text("<article>")
    code, output, errors = litstack("blocks", tmp_path)
    line = json.loads(output)
    assert code == 0
    assert (line["article"], line["sentence"], line["text"]) == (
        "pmid:100",
        "Millet grows.",
        "Rain is rare. Millet grows.",
    )
    assert line["works"][0].items() >= {"id": "pmid:1", "pmid": "1", "doi": None, "year": 2010}.items()
    assert "bad.xml: not well-formed XML" in errors

    code, output, errors = litstack("blocks", tmp_path / "bad.xml")
    assert (code, output, errors.count("\n")) == (1, "", 1)
