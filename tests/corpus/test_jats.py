import pytest

from stack.corpus.blocks import read_blocks
from stack.corpus.jats import read_documents
from stack.corpus.markup import Unusable
from stack.corpus.tables import Article
from tests.corpus.made_up import NINE, article, cited, document

TEX = r"<tex-math>\documentclass{minimal}\usepackage{amsmath}\begin{document}$$x_1$$\end{document}</tex-math>"
MATHML = '<m:math xmlns:m="http://www.w3.org/1998/Math/MathML"><m:mi>y</m:mi><m:annotation>z</m:annotation></m:math>'
FLOATS = (
    "<fig><label>Figure 1</label><caption><title>Plots.</title><p>From [{2}].</p></caption></fig>"
    "<table-wrap><caption><p>Yields</p></caption><table><tr><td>9 [{3}]</td></tr></table></table-wrap>"
)


@pytest.mark.parametrize(
    ("inside", "text"),
    [
        (FLOATS, ""),
        ("<array><tbody/></array>in sand<array><tbody><tr><td>9</td></tr></tbody></array>", "in sand "),
        ("<array><tbody><tr><td><array><tbody><tr/></tbody></array>9</td></tr></tbody></array>", ""),
        (f"<disp-formula><label>(1)</label>{TEX}</disp-formula>", ""),
        (f"<inline-formula>{TEX}</inline-formula>", "x_1 "),
        (f"<inline-formula><alternatives>{TEX}{MATHML}</alternatives></inline-formula>", "y "),
        ('<xref ref-type="fn" rid="n1">a</xref><fn><p>A note.</p></fn>', ""),
        ("<!-- remark --><?page 3?><italic>in <bold>sand</bold></italic>", "in sand "),
        ("<list><list-item><p>tall,</p></list-item><list-item><p>dry,</p></list-item></list>", "tall, dry, "),
        ("&ndash;&nbsp;&agr;&beta; &amp; <![CDATA[&ndash;]]>", "– αβ & &ndash; "),
    ],
)
def test_prose_holds_only_prose(inside, text):
    assert cited(article(f"It grows {inside} well [{{1}}].")) == [(f"It grows {text}well.", [1])]


def test_lists_boxes_and_appendices_are_prose_and_peer_reviews_are_not():
    body = (
        "<p>Main [{1}].<boxed-text><p>Box [{2}].</p></boxed-text></p>"
        "<list><list-item><p>Item [{3}].</p></list-item></list>"
    )
    review = '<sub-article><body><p>Review <xref rid="r5">5</xref>.</p></body></sub-article>'
    appendix = '<app-group><app><p>Appendix <xref rid="r4">4</xref>.</p></app></app-group></back>'
    xml = article(body, after=review).replace("</back>", appendix)
    assert cited(xml) == [("Main.", [1]), ("Box.", [2]), ("Item.", [3]), ("Appendix.", [4])]


def test_paragraphs_and_captions_are_as_printed():
    xml = article(
        f'<sec sec-type="results"><title>Results</title>'
        f"<p>It\n grows [{{1}}–{{3}}].{FLOATS}</p><p>So.</p></sec>"
    )
    found = document(xml)
    first, second = found.paragraphs
    assert (first.sections, first.section_type, first.text) == (("Results",), "results", "It grows [1–3].")
    assert [(first.text[c.start : c.end], c.references) for c in first.citations] == [
        ("1", ("r1",)),
        ("3", ("r2", "r3")),
    ]
    assert second.text == "So."
    assert [(c.kind, c.label, c.text) for c in found.captions] == [
        ("figure", "Figure 1", "Plots. From [2]."),
        ("table", "", "Yields"),
    ]
    assert list(read_blocks(read_documents(xml.encode(), citing_only=True)[0])) == list(read_blocks(found))


def test_the_reference_list_may_be_in_the_body():
    xml = article(f"<p>It grows [{{2}}].</p><sec><ref-list>{NINE}</ref-list></sec>", references="")
    assert cited(xml) == [("It grows.", [2])]


PLAIN = article("Café millet &ndash; grows [{1}].")


@pytest.mark.parametrize(
    "xml",
    [
        b"\xef\xbb\xbf" + PLAIN.encode(),
        f'\r\n<?xml version="1.0"?>\r\n{PLAIN}'.encode(),
        f'<?xml version="1.0" encoding="ISO-8859-1"?>{PLAIN}'.encode("latin-1"),
        f'<?xml version="1.0" encoding="windows-1252"?>{PLAIN.replace("&ndash;", "–")}'.encode("cp1252"),
        f'<?xml version="1.0" encoding="UTF-16"?>{PLAIN}'.encode("utf-16"),
        f'<!DOCTYPE article PUBLIC "-//NLM//DTD JATS//EN" "absent.dtd">{PLAIN}'.encode(),
        f'<!DOCTYPE article [<!ENTITY crop "millet">]>{PLAIN.replace("Café millet", "Café &crop;")}'.encode(),
        PLAIN.replace("<article ", '<article xmlns="https://jats.nlm.nih.gov/ns/archiving/1.3/" ').encode(),
        f"<pmc-articleset><error>none</error>{PLAIN}</pmc-articleset>".encode(),
        f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><record>{PLAIN}</record></OAI-PMH>'.encode(),
    ],
)
def test_encodings_entities_namespaces_and_wrappers_change_nothing(xml):
    assert cited(xml) == [("Café millet – grows.", [1])]


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE article [<!ENTITY leak SYSTEM "{folder}/secret.txt">]>',
        '<!DOCTYPE article SYSTEM "{folder}/secret.dtd">',
        '<!DOCTYPE article [<!ENTITY % outer SYSTEM "{folder}/secret.dtd"> %outer;]>',
    ],
)
def test_no_external_entity_or_dtd_is_read(tmp_path, doctype):
    (tmp_path / "secret.txt").write_text("hidden")
    (tmp_path / "secret.dtd").write_text('<!ENTITY leak "hidden">')
    with pytest.raises(Unusable) as refusal:
        document(doctype.format(folder=tmp_path.as_uri()) + article("It is &leak; [{1}]."))
    assert "hidden" not in str(refusal.value)


LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))


@pytest.mark.parametrize(
    ("xml", "reason"),
    [
        (" \n", "empty"),
        (article()[:-20], "not well-formed XML"),
        ("%PDF-1.7", "not well-formed XML"),
        (article("<bold>" * 300 + "</bold>" * 300), "not well-formed XML"),
        (f'<!DOCTYPE article [<!ENTITY e0 "ha">{LAUGHS}]>{article("&e9;")}', "not well-formed XML"),
        ("<html><body><article><p>News</p></article></body></html>", "not JATS"),
        ("<PubmedArticleSet><PubmedArticle/></PubmedArticleSet>", "not JATS"),
        (article("It grows [{1}]. " * 2100), "too large"),
    ],
    ids=range(8),
)
def test_an_unusable_file_has_a_reason(xml, reason):
    with pytest.raises(Unusable) as refusal:
        read_documents(xml.encode())
    assert refusal.value.reason == reason


NAMES = "<name><surname>Eto</surname><given-names>K</given-names></name>"
FIELDS = (
    "<article-title>Millet in <italic>dry</italic> years.</article-title>"
    "<source>Crops</source><year>2011a</year>"
)
IDS = '<pub-id pub-id-type="pmid">55</pub-id><pub-id pub-id-type="doi">10.1000/AB.1</pub-id>'


@pytest.mark.parametrize(
    "citation",
    [
        *(f"<{tag}>{NAMES}{FIELDS}{IDS}</{tag}>" for tag in ("element-citation", "citation", "nlm-citation")),
        f"<citation-alternatives><mixed-citation>Eto. {IDS}</mixed-citation>"
        f"<element-citation>{NAMES}{FIELDS}</element-citation></citation-alternatives>",
        "<mixed-citation><string-name><given-names>K</given-names> <surname>Eto</surname></string-name>"
        f'{FIELDS}<person-group person-group-type="editor"><name><surname>Ed</surname></name></person-group>'
        '<ext-link ext-link-type="pmid" xlink:href="55"/>'
        '<ext-link ext-link-type="uri" xlink:href="https://doi.org/10.1000%2FAB.1"/></mixed-citation>',
        "<mixed-citation>Eto K (2011) Millet in dry years. Crops 4:1–9. "
        "(doi:10.1000/ab.1). PMID: 55</mixed-citation>",
        "<mixed-citation>K. Eto. 2011. “Millet in dry years.” Crops 4: 1–9. "
        "10.1000/AB.1. PMID:55</mixed-citation>",
    ],
)
def test_every_kind_of_citation_gives_the_same_work(citation):
    work = document(article(references=f'<ref id="r1">{citation}</ref>')).references["r1"]
    assert (work.id, work.doi, work.title) == ("pmid:55", "10.1000/ab.1", "Millet in dry years")
    assert ([name.rstrip(".") for name in work.authors], work.venue, work.year) == (["Eto, K"], "Crops", 2011)


def test_one_entry_may_hold_several_works():
    parts = "".join(
        f'<mixed-citation id="part{n}"><pub-id pub-id-type="pmid">{n}</pub-id></mixed-citation>'
        for n in (7, 8)
    )
    xml = article('Both [{1}]. One [<xref rid="part8">1b</xref>].', f'<ref id="r1">{parts}</ref>')
    assert cited(xml) == [("Both.", [7, 8]), ("One.", [8])]


def test_an_article_keeps_its_description():
    meta = (
        '<article-id pub-id-type="pmc">77</article-id><article-id pub-id-type="doi">10.1000/X</article-id>'
        '<title-group><article-title>On millet<xref ref-type="fn">*</xref></article-title></title-group>'
        f'<contrib-group><contrib contrib-type="author">{NAMES}</contrib>'
        '<contrib contrib-type="editor"><name><surname>Ed</surname></name></contrib>'
        f"<contrib><collab>Millet Team<contrib-group>"
        f"<contrib>{NAMES}</contrib></contrib-group></collab></contrib>"
        "</contrib-group><pub-date><year>2020</year></pub-date><pub-date><year>2019</year></pub-date>"
        '<permissions><license xlink:href="http://creativecommons.org/licenses/by-nc/4.0/"/></permissions>'
        '<abstract abstract-type="teaser"><p>Wow.</p></abstract>'
        "<abstract><sec><title>Aim</title><p>We sowed.</p></sec><sec><p>It grew.</p></sec></abstract>"
    )
    assert document(article(meta=meta)).article == Article(
        id="pmid:100",
        pmid="100",
        pmcid="PMC77",
        doi="10.1000/x",
        title="On millet",
        authors=("Eto, K", "Millet Team"),
        year=2019,
        abstract="We sowed. It grew.",
        type="research-article",
        licence="CC BY-NC",
    )


@pytest.mark.parametrize(
    ("wording", "code"),
    [
        ("Under the Creative Commons Attribution-NonCommercial-NoDerivs licence.", "CC BY-NC-ND"),
        ("This is an open article under the CC BY-SA licence.", "CC BY-SA"),
        ("See creativecommons.org/licenses/by/4.0. Data: creativecommons.org/publicdomain/zero/1.0", "CC BY"),
        (
            "Under the Creative Commons Attribution licence. Data: creativecommons.org/publicdomain/zero/",
            "CC BY",
        ),
        ("Free of all copyright, under the CC0 dedication.", "CC0"),
        ("Under the Creative Commons Attribution-NonCommercial (CC BY NC 4.0) licence.", "CC BY-NC"),
        ("All rights reserved.", None),
    ],
)
def test_a_licence_is_read_from_its_wording(wording, code):
    meta = f"<permissions><license><license-p>{wording}</license-p></license></permissions>"
    assert document(article(meta=meta)).article.licence == code


@pytest.mark.parametrize(
    ("meta", "retracted"),
    [
        ("<title-group><article-title>RETRACTED ARTICLE: Millet</article-title></title-group>", True),
        ('<related-article related-article-type="retraction-forward"/>', True),
        ("<custom-meta><meta-name>is-retracted</meta-name><meta-value>yes</meta-value></custom-meta>", True),
        ("<custom-meta><meta-name>is-retracted</meta-name><meta-value>no</meta-value></custom-meta>", False),
        ("<title-group><article-title>Retracted papers on millet</article-title></title-group>", False),
    ],
)
def test_a_retraction_is_flagged(meta, retracted):
    assert document(article(meta=meta)).article.retracted is retracted
