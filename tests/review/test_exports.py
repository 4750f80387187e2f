"""Each format is read back by the program that a researcher would give it to."""

import csv
import io
import json
import shutil
import subprocess
from dataclasses import replace

import docx
import lxml.html
import pytest
import rispy
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pydantic import TypeAdapter

from stack.corpus.tables import Article, Work
from stack.errors import InputError
from stack.review.exports import FORMATS, STYLES, export, tex
from stack.review.results import Library, Point, Quotation, Review, Section, Statement

TITLE = "R&D at 5% <0.05 of {braces}, α-amylase, $5 #1 a_b *c* and ΔF"
HOSTILE = '<script>x</script> [a](javascript:b) \\input{/etc/passwd} }{ ~^ "q" `t` &amp;\nER  - \x00\ud800 中'
needs_pandoc = pytest.mark.skipif(not shutil.which("pandoc"), reason="needs pandoc")
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def quotation(text, *works, kind=Quotation, **fields):
    return kind(text=text, works=works, quoted_from="pmid:9", passage=f"Before. {text} After.", **fields)


def sample(text=TITLE):
    first = quotation(
        "yields rose.",
        *("pmid:1", "pmid:2", "pmid:3"),
        kind=Statement,
        trimmed="However,",
        point=0,
        support=3,
        author_groups=2,
        cited_works=4,
        alternatives=(quotation("Yields went up.", "pmid:5"),),
        contrary=(quotation("Yields did not rise.", "pmid:4"),),
    )
    second = quotation(text, "pmid:4", kind=Statement, point=0, support=1, abbreviations=(("AB", text),))
    section = Section(
        heading=f"On {text}",
        points=(Point(text), Point("Moon rice", "No evidence in this library.")),
        statements=(first, second),
        further=("pmid:4",),
        recent=(quotation("We found more."),),
    )
    authors = ("Müller, Jan Erik", "Li, X", "Rice and Wheat Group")
    works = [
        Work("pmid:1", "1", "10.1/a<b>#c%d_e", text, authors, "J & K", 2020, volume="7", pages="10–19"),
        Work("pmid:2", "2", None, "Second", authors, "Journal", 2020),
        Work("pmid:3", None, None, None, (text,), text, None),
        Work("pmid:4", "4", None, "Fourth", ("Abe, K",), "Journal", 1999, retracted=True),
        Work("pmid:5", "5", None, "Only an alternative cites this", ("Zed, K",), "Journal", 1999),
    ]
    article = Article("pmid:9", "9", "PMC9", None, "Source", ("Xu, A", "Yu, B"), "Journal", 2021)
    return Review(
        title=text,
        library=Library(1200, 2001, 2021),
        sections=(section,),
        references=tuple(works),
        articles=(article,),
    )


def page(review, format, style="numbered"):
    text = export(review, format, style).decode()
    return lxml.html.document_fromstring(MarkdownIt().render(text) if format == "markdown" else text)


def pandoc(content, source, target="plain"):
    command = ["pandoc", "-f", source, "-t", target, "--wrap=none"]
    return subprocess.run(command, input=content, capture_output=True, check=True).stdout.decode()


def compile_latex(folder, source, *programs):
    (folder / "review.tex").write_bytes(source)
    for program in programs:
        options = ["-halt-on-error", "-interaction=batchmode", "-draftmode"] * (program == "pdflatex")
        done = subprocess.run([program, *options, "review"], cwd=folder, capture_output=True)
        log = (folder / "review.log").read_text(errors="replace")
        assert done.returncode == 0, log[-1500:] + done.stdout.decode()
    return log


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_a_statement_shows_its_source_cited_titles_and_support(format):
    read = page(sample(), format)
    text = " ".join(read.text_content().split())
    assert "From a library of 1,200 articles (2001–2021)" in text
    assert "“[…] yields rose.” [1–3]" in text
    assert f"Quoted from Xu and Yu 2021 [4], citing {TITLE}; Second;" in text
    assert "Said in 3 articles by 2 author groups, citing 4 works." in text
    assert "Contrary evidence: “Yields did not rise.” [5]" in text
    assert "citing Fourth. Warning: it rests on a retracted paper." in text
    assert "Further reading (also much cited for this) Fourth [5]" in text
    assert "J & K 7:10–19." in text
    assert "Found in this article only." in text
    assert "Moon rice No evidence in this library." in text
    assert {
        "https://pubmed.ncbi.nlm.nih.gov/1/",
        "https://doi.org/10.1/a%3Cb%3E%23c%25d_e",
        "https://pmc.ncbi.nlm.nih.gov/articles/PMC9/#:~:text=yields%20rose",
    } <= set(read.xpath("//a/@href"))


def test_author_year_marks_tell_namesakes_apart():
    text = page(sample(), "markdown", "author-year").text_content()
    assert "(Müller et al. 2020a; Müller et al. 2020b;" in text
    assert text.index("Abe K (1999)") < text.index("Müller JE, Li X, Rice and Wheat Group (2020a)")


def test_an_edited_review_is_numbered_afresh():
    edited = json.loads(export(sample(), "json"))
    statements = edited["sections"][0]["statements"]
    statements[:] = [statements[0] | statements[0]["alternatives"][0] | {"contrary": []}]
    edited["sections"][0]["further"] = []
    review = TypeAdapter(Review).validate_python(edited)
    assert "“Yields went up.” [1]" in export(review).decode()
    titles = [item["title"] for item in json.loads(export(review, "csl-json"))]
    assert titles == ["Only an alternative cites this", "Source"]
    assert [work["id"] for work in json.loads(export(review, "json"))["references"]] == ["pmid:5"]


def test_a_paper_that_is_quoted_and_cited_is_listed_once():
    review = sample()
    cited = replace(review.references[3], aliases=("pmid:9",))
    review = replace(review, references=(*review.references[:3], cited))
    assert len(json.loads(export(review, "csl-json"))) == 4


def test_an_unlisted_work_or_an_unknown_format_is_an_error():
    with pytest.raises(InputError, match="pmid:1, which the review doesn't list"):
        export(replace(sample(), references=()))
    with pytest.raises(InputError, match="The formats are markdown"):
        export(sample(), "pdf")


def test_the_evidence_table_has_a_row_for_each_point_and_no_formula():
    rows = list(csv.DictReader(io.StringIO(export(sample("=1+1"), "csv").decode("utf-8-sig"))))
    assert [row["kind"] for row in rows] == [
        "finding",
        "finding",
        "no evidence",
        "further reading",
        "recent article",
    ]
    first = rows[0]
    assert (first["point"], first["quotation"]) == ("'=1+1", "“[…] yields rose.”")
    assert (first["articles"], first["author_groups"], first["cited_works"]) == ("3", "2", "4")
    assert (first["quoted_year"], first["work_years"]) == ("2021", "2020")
    assert "Yields went up." in first["alternatives"] and "did not rise" in first["contrary"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from([*"\\`*_<>[]()!#&;-+.1a {}|~=:…", "&lt;", "<b>", "[…] ", "](x)"]), min_size=1)
)
def test_any_text_stays_text_in_markdown_and_html(pieces):
    text = " ".join("".join(pieces).split()) or "a"
    for format in ("markdown", "html"):
        read, plain = page(sample(text), format), page(sample("a"), format)
        assert read.findtext(".//h1") == text
        assert f"“{text}”" in read.text_content()
        structure = [[e.tag for e in p.iter() if e.tag not in ("em", "i")] for p in (read, plain)]
        assert structure[0] == structure[1]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("format", FORMATS)
def test_control_characters_never_reach_a_file(format, style):
    content = export(sample(HOSTILE), format, style)
    if format == "docx":
        content = "\n".join(p.text for p in docx.Document(io.BytesIO(content)).paragraphs).encode()
    assert "中" in content.decode().replace("[U+4E2D]", "中")
    assert b"\x00" not in content
    if format == "ris":
        assert len(rispy.loads(content.decode())) == 5


@needs_pandoc
@pytest.mark.parametrize("format", ["docx", "markdown"])
def test_pandoc_reads_the_document(format):
    assert f"citing {TITLE}; Second" in pandoc(export(sample(), format), format)
    assert 'href="https://pubmed.ncbi.nlm.nih.gov/1/"' in pandoc(export(sample(), format), format, "html")


@needs_pandoc
@pytest.mark.parametrize("format", ["bibtex", "ris", "csl-json"])
def test_pandoc_reads_the_bibliography(format):
    if format == "ris" and b"ris" not in subprocess.check_output(["pandoc", "--list-input-formats"]).split():
        pytest.skip("pandoc reads RIS from 2.18")
    items = json.loads(pandoc(export(sample(), format), format.replace("-", ""), "csljson"))
    first = next(item for item in items if item["id"] == "muller2020a")
    assert len(items) == 5
    assert first["title"].replace('<span class="nocase">', "").replace("</span>", "") == TITLE
    assert first["author"][0] == {"family": "Müller", "given": "Jan Erik"}
    assert (len(first["author"]), first["volume"], first["page"]) == (3, "7", "10-19")
    assert (first["DOI"], first["container-title"]) == ("10.1/a<b>#c%d_e", "J & K")
    assert len(json.loads(pandoc(export(sample(HOSTILE), format), format.replace("-", ""), "csljson"))) == 5


@needs_latex
@pytest.mark.parametrize("style", STYLES)
def test_latex_compiles_whatever_the_text(style, tmp_path):
    everything = " ".join(chr(code) for first, last in tex.SAFE_RANGES for code in range(first, last + 1))
    review = replace(sample(f"[(x]) {TITLE} {HOSTILE} ễ ⅓ Ж"), notes=(everything,))
    source = export(review, "latex", style)
    assert source.isascii() and rb"\input" not in source
    assert "undefined citations" not in compile_latex(tmp_path, source, "pdflatex", "pdflatex")


@needs_latex
def test_bibtex_sets_the_bibliography(tmp_path):
    (tmp_path / "works.bib").write_bytes(export(sample(f"{TITLE} }} lone {{"), "bibtex"))
    source = rb"""\documentclass{article}\usepackage[T1]{fontenc}\begin{document}
        \nocite{*}\bibliographystyle{plain}\bibliography{works}\end{document}"""
    compile_latex(tmp_path, source, "pdflatex", "bibtex", "pdflatex")
    assert (tmp_path / "review.bbl").read_text().count(r"\bibitem") == 5
