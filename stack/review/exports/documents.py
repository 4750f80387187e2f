"""Sets a review's lines as Markdown, HTML, LaTeX or Word. Text is escaped here, and nowhere else."""

import functools
import io
import itertools
import re
from collections.abc import Iterable
from typing import Any

import docx
import jinja2
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt, RGBColor

from stack.review.exports import tex
from stack.review.exports.citations import Citations, one_line
from stack.review.exports.layout import Line, Span

# CommonMark's specials, and those that GitHub and pandoc add. A bracket matters only where it opens a link.
_MARKDOWN = re.compile(r"[\\`*_<~^$@|]|\[(?!…\] )|(?<!\[…)\]|&(?=#?\w+;)")
_LIST_OR_HEADING = re.compile(r"^(\(?\w{1,9}(?=[.)](?: |$)))?(?=[-+#>=:%.)])")
_LATEX_HEADINGS = ("section", "subsection", "subsubsection", "paragraph", "subparagraph")
_LATEX_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern,amsmath,amssymb}
\usepackage[margin=2.5cm]{geometry}
\usepackage[%s]{natbib}
\usepackage[colorlinks,allcolors=blue]{hyperref}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\sloppy
\begin{document}"""


def markdown(lines: list[Line], citations: Citations) -> str:
    passage_links: dict[str, str] = {}  # they go at the end, which keeps the raw text readable

    def inline(spans: Iterable[Span], defer_links: bool = False) -> str:
        parts = []
        for span in spans:
            numbers = span.cites and citations.style == "numbered"
            text = span.text if numbers else _MARKDOWN.sub(r"\\\g<0>", span.text)
            if span.link and defer_links:
                text = f"[{text}][{passage_links.setdefault(span.link, f'q{len(passage_links) + 1}')}]"
            elif span.link:
                text = f"[{text}]({span.link})"
            parts.append(f"*{text}*" if span.italic else text)
        return "".join(parts)

    blocks = []
    for line in lines:
        text = inline(line.spans)
        match line.kind:
            case "title" | "heading":
                hashes = "#" * (1 if line.kind == "title" else line.level + 1)
                blocks.append(hashes + " " + re.sub("[#{}]", r"\\\g<0>", text))
            case "label":
                blocks.append(f"**{text}**")
            case "note":
                blocks.append(f"*{text}*")
            case "text":
                blocks.append(text)
            case "quotation":
                indent = "  " * (line.level - 1)
                blocks.append(f"{indent}- {text}  \n{indent}  {inline(line.source, defer_links=True)}")
            case "item":
                blocks.append(f"- {text}")
            case "reference":
                numbered = citations.style == "numbered" and line.reference
                marker = f"{numbered.number}." if numbered else "-"
                blocks.append(marker + " " + _LIST_OR_HEADING.sub(r"\1\\", text))
    if passage_links:
        blocks.append("\n".join(f"[{label}]: {link}" for link, label in passage_links.items()))
    return "\n\n".join(blocks) + "\n"


def html(lines: list[Line], citations: Citations) -> str:
    return _html_template().render(lines=lines, numbered=citations.style == "numbered")


@functools.cache
def _html_template() -> jinja2.Template:
    loader = jinja2.PackageLoader("stack.review.exports", ".")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["one_line"] = one_line
    return environment.get_template("review.html")


def latex(lines: list[Line], citations: Citations) -> str:
    """A whole document, with `\\citep` keys that match the BibTeX export. It needs two passes."""

    def inline(spans: Iterable[Span]) -> str:
        parts = []
        for span in spans:
            text = tex.escape(span.text)
            if span.cites:
                text = rf"\citep{{{','.join(reference.key for reference in span.cites)}}}"
            elif span.link:
                text = r"\href{" + re.sub("[%#]", r"\\\g<0>", span.link) + "}{" + text + "}"
            parts.append(rf"\emph{{{text}}}" if span.italic else text)
        return "".join(parts)

    options = "numbers,square,sort&compress" if citations.style == "numbered" else "authoryear,round"
    out = [_LATEX_PREAMBLE % options]
    if citations.listed:  # the bibliography sets its own heading
        lines = lines[: -len(citations.listed) - 1] + lines[-len(citations.listed) :]
    for kind, run in itertools.groupby(lines, lambda line: line.kind):
        items = []
        for line in run:
            text = inline(line.spans)
            if kind == "heading":
                text = rf"\{_LATEX_HEADINGS[line.level - 1]}*{{{text}}}"
            elif kind == "quotation":
                text = rf"{{{text}}}\par{{\footnotesize {inline(line.source)}\par}}"
                text = rf"\item {text}" if line.level == 1 else rf"\begin{{quote}}{text}\end{{quote}}"
            elif kind == "item":
                text = rf"\item {{{text}}}"
            elif reference := line.reference:
                label = f"{{{tex.escape(reference.names)}}}({reference.date})"
                text = rf"\bibitem[{label}]{{{reference.key}}} {{{text}}}"
            elif kind != "text":
                font = {"title": r"\LARGE\bfseries", "label": r"\bfseries", "note": r"\itshape"}[kind]
                text = rf"{{{font} {text}\par}}"
            items.append(text)
        if kind in ("quotation", "item"):
            items = [r"\begin{itemize}", *items, r"\end{itemize}"]
        elif kind == "reference":
            items = [rf"\begin{{thebibliography}}{{{len(items)}}}", *items, r"\end{thebibliography}"]
        out += items
    return "\n\n".join([*out, "\\end{document}\n"])


def word(lines: list[Line], citations: Citations) -> bytes:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    styles = {style.name: style.style_id for style in document.styles}
    for name, size, colour in (("Source", 9, "555555"), ("Hyperlink", None, "0B57D0")):
        style: Any = document.styles.add_style(name, WD_STYLE_TYPE.CHARACTER)
        style.font.size, style.font.color.rgb = Pt(size) if size else None, RGBColor.from_string(colour)
    links = itertools.count(1)

    def write(paragraph: Any, spans: Iterable[Span], line: Line, small: bool = False) -> None:
        for span in spans:
            run = paragraph.add_run(span.text)
            run.italic, run.bold = span.italic or line.kind == "note" or None, line.kind == "label" or None
            # By id: python-docx looks a style's name up by a scan, and likewise each new link.
            run.element.style = "Hyperlink" if span.link else "Source" if small else None
            if span.link:
                run.font.size = Pt(9) if small else None
                link, id = OxmlElement("w:hyperlink"), f"link{next(links)}"
                document.part.rels.add_relationship(RELATIONSHIP_TYPE.HYPERLINK, span.link, id, True)
                link.set(qn("r:id"), id)
                run.element.addprevious(link)
                link.append(run.element)

    end = document.add_paragraph()  # inserting before it takes constant time, unlike appending
    for line in lines:
        paragraph = end.insert_paragraph_before()
        bullet = "List Bullet" if line.level == 1 else "List Bullet 2"
        names = {"title": "Title", "heading": f"Heading {line.level}", "quotation": bullet, "item": bullet}
        paragraph._p.style = styles[names[line.kind]] if line.kind in names else None
        if line.reference and citations.style == "numbered":
            paragraph.add_run(f"[{line.reference.number}] ")
        write(paragraph, line.spans, line)
        if line.source:
            paragraph.add_run().add_break()
            write(paragraph, line.source, line, small=True)
    document.save(file := io.BytesIO())
    return file.getvalue()
