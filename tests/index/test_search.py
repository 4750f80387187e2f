import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stack.errors import ConfigError, InputError
from stack.index.config import Filters
from stack.index.keywords import asked
from stack.index.search import Searcher

NETS = "bed nets reduce malaria transmission"
SALT = "rice leaves survive salt stress"


def cited(searcher, text, **filters):
    return [found.work.id for found in searcher.search(text, Filters(**filters)).works]


def test_a_result_shows_the_work_its_citing_articles_and_their_passages(searcher):
    best = searcher.search(NETS).works[0]
    assert (best.work.id, best.work.title, best.articles) == ("pmid:201", "Bed nets", 8)
    assert len({passage.article for passage in best.passages}) == 3
    for passage in best.passages:
        assert passage.sentence.startswith("Insecticide treated bed nets")
        assert passage.text == f"It is so. {passage.sentence}"
        assert passage.title == f"Study {passage.article[5:]}"


def test_a_short_list_is_not_filled_with_unrelated_works(searcher):
    assert set(cited(searcher, "barley roots exude citrate")) == {"pmid:401", "pmid:402"}


def test_one_article_cannot_outvote_five(searcher):
    first, second = searcher.search("barley roots exude citrate").works[:2]
    assert [(first.work.id, first.articles), (second.work.id, second.articles)] == [
        ("pmid:402", 5),
        ("pmid:401", 1),
    ]


@pytest.mark.parametrize(("gene", "work"), [("OsHKT1;5", "pmid:410"), ("oshkt2;1", "pmid:411")])
def test_a_gene_name_is_matched_exactly(searcher, gene, work):
    assert cited(searcher, f"{gene} protects leaves")[0] == work


def test_among_works_cited_together_the_one_whose_title_matches_comes_first(searcher):
    assert cited(searcher, "cassava cyanide")[0] == "pmid:451"
    assert cited(searcher, "cassava mosaic")[0] == "pmid:450"


def test_an_article_that_nobody_cites_is_found_first_hand(searcher):
    result = searcher.search("dwarf teff lodging")
    assert [article.id for article in result.first_hand] == ["pmid:2030"]
    assert result.works == []


@pytest.mark.parametrize(
    "text", ["quantum computing", "salt mines of medieval Poland", "the of and", "", "?!", "稲の耐塩性"]
)
def test_a_query_that_the_library_does_not_cover_gets_no_evidence(searcher, text):
    result = searcher.search(text)
    assert (result.works, result.first_hand, searcher.passages(text, 5)) == ([], [], [])
    passages, vectors = searcher.nearest(text, 5)
    assert (passages, vectors.shape) == ([], (0, searcher.encoder.width))


@pytest.mark.parametrize(
    "form",
    [
        "Please tell me what really helps: {}?",
        "I’m looking for papers about {}",
        "I want {}, too",
        "lets {} keep",
    ],
)
def test_everyday_words_neither_hide_evidence_nor_stand_for_it(searcher, form):
    assert cited(searcher, form.format("cassava mosaic"))[0] == "pmid:450"
    assert cited(searcher, form.format("quantum computing")) == []


@pytest.mark.parametrize(
    ("text", "unknown"),
    [
        (NETS, []),
        ("Please tell me about the Cassavas mosaics", []),
        (f"{NETS} with ZQX7, and ZQX7?", ["ZQX7"]),
        ("casava mosaic in Sa\u0303ozinho", ["casava", "Sãozinho"]),
    ],
)
def test_words_that_the_library_lacks_are_named_as_typed(searcher, text, unknown):
    assert searcher.search(text).unknown_words == unknown


@pytest.mark.parametrize("text", ["let-7 and BAD", "up-regulated photosystem I", "well-watered", "help"])
def test_a_name_that_is_spelt_like_an_everyday_word_is_kept(text):
    assert asked(text) == text


@pytest.mark.parametrize("form", ['"{}', "-{}", "{} AND (", "+{}*", "[{} TO]", "{}~^\\", "{}\0\udc80"])
def test_no_text_is_search_syntax(searcher, form):
    assert cited(searcher, form.format(NETS))[0] == "pmid:201"


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.text(st.characters(), max_size=40), st.text(st.characters(), max_size=10))
def test_any_text_is_a_query_or_a_filter(searcher, text, term):
    filters = Filters(require=f"nets|{term}", exclude=f"x{term}", types=("research article", f"x{term}"))
    found = searcher.passages(f"{NETS} {text}", 5, filters)
    assert [p.score for p in found] == sorted((p.score for p in found), reverse=True)
    assert all(passage.sentence == passage.text[passage.start : passage.end] for passage in found)


def test_an_oversized_query_is_refused(searcher):
    with pytest.raises(InputError, match="10,000 characters"):
        searcher.search("rice " * 2001)


@pytest.mark.parametrize(
    ("filters", "articles"),
    [
        ({"require": "finger millets|ELEUSINE"}, {2011, 2012}),
        ({"require": ("millet", "pearl|sorghum")}, {2013}),
        ({"to_year": 1999}, {2011}),
        ({"from_year": 2003, "to_year": 2003}, {1003}),
        ({"types": "review-article"}, {2011}),
        ({"licences": ("cc0", "CC BY-NC")}, {2011}),
        ({"require": "sorghum"}, set()),
    ],
)
def test_a_filter_finds_what_thousands_of_nearer_passages_hide(searcher, filters, articles):
    expected = {f"pmid:{number}" for number in articles}
    assert {p.article for p in searcher.passages(SALT, 10, Filters(**filters))} == expected
    assert {p.article for p in searcher.nearest(SALT, 10, Filters(**filters))[0]} == expected


@pytest.mark.parametrize("filters", [{"exclude": "pmid:2031"}, {"from_year": 2001}])
def test_leaving_out_a_perfect_match_keeps_the_lesser_evidence(searcher, filters):
    (sentence,) = (passage.sentence for passage in searcher.citing("pmid:460", 1))
    assert cited(searcher, sentence, **filters)[0] == "pmid:303"


def test_works_are_left_out_under_any_of_their_ids(searcher):
    assert {"pmid:430", "pmid:431"} <= set(cited(searcher, SALT))
    rest = cited(searcher, SALT, exclude=("DOI:10.1/W430", "pmid:431", "pmid:420"))
    assert {"pmid:102", "pmid:421"} <= set(rest)
    assert not {"pmid:430", "pmid:431", "pmid:420"} & set(rest)


@pytest.mark.parametrize(
    "id",
    ["201", " PMID: 201", "https://pubmed.ncbi.nlm.nih.gov/201/", "10.1/w201", "https://doi.org/10.1%2FW201"],
)
def test_an_id_can_be_given_as_people_paste_it(searcher, id):
    assert "pmid:201" not in cited(searcher, NETS, exclude=id)


def test_an_article_that_is_left_out_is_not_quoted(searcher):
    assert "pmid:402" in cited(searcher, "barley roots", exclude="pmid:2000")
    assert "pmid:401" not in cited(searcher, "barley roots", exclude="pmid:2000")


def test_a_retracted_article_is_neither_quoted_nor_cited_nor_listed_unless_asked_for(searcher):
    claim, tainted = "garlic cures malaria", {"pmid:440", "pmid:2020"}
    assert not tainted & set(cited(searcher, claim))
    assert searcher.first_hand(claim, 5) == []
    assert tainted <= set(cited(searcher, claim, retracted=True))
    assert [a.id for a in searcher.first_hand(claim, 5, Filters(retracted=True))] == ["pmid:2020"]


@pytest.mark.parametrize(
    "filters",
    [
        {"from_year": 2020, "to_year": 2010},
        {"require": "|"},
        {"exclude": ["x"] * 1001},
        {"types": "x" * 1001},
    ],
)
def test_a_filter_that_makes_no_sense_is_refused(filters):
    with pytest.raises(ConfigError):
        Filters(**filters)


def test_records_are_read_by_id_or_alias(searcher):
    works = searcher.works(["pmid:201", "doi:10.1/w101", "pmid:0"])
    assert {id: work.id for id, work in works.items()} == {
        "pmid:201": "pmid:201",
        "doi:10.1/w101": "pmid:101",
    }
    assert searcher.articles(["pmid:2011"])["pmid:2011"].licence == "CC0"
    assert {p.article for p in searcher.citing("doi:10.1/w402", 9)} == {f"pmid:{2001 + n}" for n in range(5)}
    assert (searcher.library.first_year, searcher.library.last_year) == (1990, 2023)
    assert searcher.idf("garlic") > searcher.idf("rice") > searcher.idf("the") == 0


def test_stored_vectors_are_the_encoders(searcher):
    passages = searcher.passages(NETS, 12)
    fresh = searcher.encoder.embed([passage.sentence for passage in passages])
    assert (searcher.vectors(passages) * fresh).sum(axis=1).min() > 0.999


def test_generated_mode_gets_the_k_nearest_blocks_vectors(searcher):
    passages, vectors = searcher.nearest(NETS, 7)
    assert [passage.works for passage in passages] == [("pmid:201",)] * 7
    assert np.allclose(vectors, searcher.encoder.embed([passage.text for passage in passages]))


def test_threads_and_prefetching_change_no_result(searcher, indexed):
    texts = [NETS, "dopamine neurons signal reward", "barley roots"] * 3
    other = Searcher(indexed.workspace)
    other.prefetch(texts[:2])
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda text: cited(other, text)[0], texts))
    assert found == ["pmid:201", "pmid:301", "pmid:402"] * 3


def test_searching_writes_nothing_to_the_workspace(indexed, tmp_path):
    copy = shutil.copytree(indexed.workspace.root, tmp_path / "copy")
    before = set(copy.rglob("*"))
    assert cited(Searcher(copy), NETS)[0] == "pmid:201"
    assert set(copy.rglob("*")) == before


def test_the_command_prints_works_with_their_passages_and_sources(indexed, litstack):
    search = ("search", "-w", indexed.workspace.uri)
    _, output, _ = litstack(*search, NETS, "--limit", 1, "--to-year", 2001)
    assert "Bed nets. pmid:201\n     Cited for this by 1 article" in output
    assert "“Insecticide treated bed nets" in output
    assert "(pmid:1001, 2001)" in " ".join(output.split())
    assert json.loads(litstack(*search, NETS, "--format", "json")[1])["works"][0]["articles"] == 8
    assert litstack(*search, "quantum computing")[1].startswith("No evidence")
    assert litstack(*search, f"{NETS} ZQX7")[1].startswith(
        "No passage or abstract has these words: ZQX7\n\nCited"
    )


def test_a_batch_gets_a_line_for_each_query_however_it_was_saved(indexed, litstack, tmp_path):
    lines = [json.dumps({"query": f"{NETS}\u2028"}, ensure_ascii=False), "", '{"query": "quantum computing"}']
    (tmp_path / "q").write_text("\ufeff" + "\r\n".join(lines))
    _, output, _ = litstack("search", "--batch", tmp_path / "q", "-w", indexed.workspace.uri)
    assert [json.loads(line)["works"][:1] for line in output.splitlines()] == [["pmid:201"], []]


@pytest.mark.parametrize("line", ["rice", "[]", '{"query": 3}', json.dumps({"query": "x" * 10_001})])
def test_a_bad_line_of_a_batch_is_named_before_any_search(indexed, litstack, tmp_path, line):
    (tmp_path / "q").write_text(f'{{"query": "rice"}}\n{line}\n')
    code, output, error = litstack("search", "--batch", tmp_path / "q", "-w", indexed.workspace.uri)
    assert (code, output) == (1, "")
    assert error.startswith("error: line 2 of")
