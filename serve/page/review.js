// The review, which the reader can edit. Exports are made from the edited copy.

import {
  announce, choice, count, downloadButton, el, filtersOf, passage, shortName, source, view,
} from "./parts.js";

const FORMATS = {
  markdown: "Markdown",
  docx: "Word",
  latex: "LaTeX",
  html: "HTML",
  csv: "Evidence table (CSV)",
  bibtex: "BibTeX",
  ris: "RIS",
  "csl-json": "CSL-JSON",
  json: "JSON",
};
const QUOTATION_FIELDS = ["text", "works", "quoted_from", "trimmed", "passage", "section", "abbreviations"];

function show(result, review) {
  const works = new Map(review.references.map((work) => [work.id, work]));
  const articles = new Map(review.articles.map((article) => [article.id, article]));
  const format = choice("Format", FORMATS);
  const style = choice("Citation style", { numbered: "Numbered", "author-year": "Author and year" });
  const undo = el("button", { disabled: true, onclick: restore }, "Undo");
  const paper = el("article", { tabIndex: -1 });
  const history = [];
  let cited, summaries;

  function edit(said, change, focus) {
    history.push(structuredClone(review));
    change();
    draw();
    (summaries.get(focus) ?? paper).focus({ preventScroll: true });
    announce(said);
  }

  function restore() {
    review = history.pop();
    draw();
    announce("Undone");
  }

  function quoted({ text, trimmed, works: ids, quoted_from }) {
    for (const id of ids) if (!cited.has(id)) cited.set(id, cited.size + 1);
    const marks = ids.length && el("span.cite", {}, ` [${ids.map((id) => cited.get(id)).join(", ")}]`);
    return quoted_from ? [el("q", {}, trimmed && "[…] ", text), marks] : text;
  }

  const from = (quotation) => shortName(articles.get(quotation.quoted_from));
  const glossary = ({ abbreviations }) => abbreviations.map(([short, long]) => ` · ${short}: ${long}`);

  function provenance(quotation) {
    const place = quotation.section && el("span.meta", {}, ` · ${quotation.section}`);
    return [
      passage(quotation.passage, quotation.text),
      el("p", {}, "In ", source(articles.get(quotation.quoted_from)), place),
      quotation.works.length && el("h6", {}, "Its authors cite"),
      quotation.works.map((id) => el("p", {}, source(works.get(id)))),
    ];
  }

  function support({ quoted_from, support, author_groups }) {
    if (!quoted_from) return el("span.badge.warning", {}, "Unverified model output");
    if (support === 1) return el("span.badge.warning", {}, "One article only");
    return el("span.badge", {}, `${count(support, "article")}, ${count(author_groups, "author group")}`);
  }

  function alternative(statement, other) {
    const swap = () => {
      for (const name of QUOTATION_FIELDS) [statement[name], other[name]] = [other[name], statement[name]];
    };
    const onclick = () => edit("Quotation swapped", swap, statement);
    return el("div.alternative", {},
      el("p", {}, el("q", {}, other.text), " ", el("span.meta", {}, from(other))),
      el("button", { onclick }, "Use this"),
    );
  }

  function aside(quotation, kind, lead) {
    const meta = el("span.meta.line", {}, lead, from(quotation), glossary(quotation));
    const summary = el("summary", {}, quoted(quotation), meta);
    return el(`details.statement.${kind}`, {}, summary, el("div.evidence", {}, provenance(quotation)));
  }

  function statementIn(list, statement) {
    const { quoted_from, alternatives, averaged, contrary } = statement;
    const origin = quoted_from && [` Quoted from ${from(statement)}`, glossary(statement)];
    const summary = el("summary", {}, quoted(statement), el("span.meta.line", {}, support(statement), origin));
    summaries.set(statement, summary);
    const at = list.indexOf(statement);
    const drop = () => edit("Statement dropped", () => list.splice(at, 1), list[at + 1] ?? list[at - 1]);
    const evidence = el("div.evidence", {},
      quoted_from && provenance(statement),
      alternatives.length && [el("h6", {}, "Others say"), alternatives.map((one) => alternative(statement, one))],
      averaged.length && [el("h6", {}, "Decoded from the mean of"), averaged.map((one) => aside(one, "block"))],
      el("button.danger", { onclick: drop }, "Drop this statement"),
    );
    const against = contrary.map((one) => aside(one, "contrary", "Contrary evidence, quoted from "));
    return [el("details.statement", {}, summary, evidence), against];
  }

  function sectionOf({ heading, level, note, points, statements, open_questions, further, recent }) {
    const under = (point) => statements.filter((s) => s.point === point).map((s) => statementIn(statements, s));
    const noted = (text) => text && el("p.note", {}, text);
    return el("section", {},
      heading && heading !== review.title && el(`h${Math.min(level + 1, 4)}`, {}, heading),
      noted(note),
      under(null),
      points.map((point, number) => [el("p.point", {}, point.text), noted(point.note), under(number)]),
      open_questions.length && el("h5", {}, "Open questions"),
      open_questions.map((question) => statementIn(open_questions, question)),
      further.length && el("h5", {}, "Further reading"),
      further.map((id) => el("p.further", {}, source(works.get(id)))),
      recent.length && el("h5", {}, "Recent articles in the library"),
      recent.map((finding) => aside(finding, "recent", "From the abstract of ")),
    );
  }

  function draw() {
    [cited, summaries] = [new Map(), new Map()];
    const sections = review.sections.map(sectionOf);
    const references = [...cited.keys()].map((id) => el("li", {}, source(works.get(id))));
    const { articles: size, first_year, last_year } = review.library;
    const years = first_year ? `, ${first_year} to ${last_year}` : "";
    const caveat = review.mode === "cited"
      ? "Quotations are second-hand: check a cited work before you rely on it."
      : "A model wrote this text, and no source says it.";
    paper.replaceChildren(el("div", {},
      review.title && el("h1", {}, review.title),
      el("p.meta", {}, `From a library of ${count(size, "article")}${years}. ${caveat}`),
      review.notes.map((note) => el("p.note", {}, note)),
      sections,
      references.length && [el("h2", {}, "References"), el("ol.references", {}, references)],
    ));
    undo.disabled = !history.length;
  }

  const body = () => ({ review, format: format.value, style: style.value });
  draw();
  result.replaceChildren(el("div.toolbar", {}, undo, format, style, downloadButton("Export", "export", body)), paper);
}

view("review", {
  route: "review",
  waiting: "Reading the library…",
  examples: {
    "A topic": "Neglected tropical diseases",
    "A sketch": [
      "# Salt stress in rice",
      "- Salinity lowers the yield of rice",
      "- HKT transporters keep sodium out of rice leaves",
      "",
      "# Breeding",
      "- The Saltol QTL has been bred into elite rice varieties",
    ].join("\n"),
  },
  request: (form) => {
    const { sketch, mode, statements } = form.elements;
    return { sketch: sketch.value, mode: mode.value, statements: Number(statements.value), ...filtersOf(form) };
  },
  show,
});
