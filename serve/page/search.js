import { count, el, filtersOf, passage, present, source, view } from "./parts.js";

function citedWork({ work, articles, passages }) {
  const [best, ...others] = passages.map((found) => [
    passage(found.text, found.sentence),
    el("p.meta", {}, `In ${found.title || found.article}`, found.year && ` (${found.year})`),
  ]);
  return el("li", {},
    el("p.work", {}, source(work)),
    el("p.meta", {}, el("span.badge", {}, `Cited for this by ${count(articles, "article")}`), " ", work.id),
    best,
    others.length && el("details", {}, el("summary", {}, count(others.length, "more passage")), others),
  );
}

function ownArticle(article) {
  const abstract = el("details", {}, el("summary", {}, "Abstract"), el("blockquote", {}, article.abstract));
  return el("li", {}, el("p.work", {}, source(article)), article.abstract && abstract);
}

function show(result, { works, first_hand, unknown_words }) {
  const parts = present([
    works.length && [el("h2", {}, "Cited works"), el("ol.hits", {}, works.map(citedWork))],
    first_hand.length && [el("h2", {}, "The library's own articles"), el("ol.hits", {}, first_hand.map(ownArticle))],
  ]);
  const nothing = el("p.empty", {}, "No evidence in this library. Try other words, or fewer filters.");
  const unknown = el("p.note", {}, `No passage or abstract has these words: ${unknown_words.join(", ")}`);
  result.replaceChildren(...present([unknown_words.length && unknown, parts.length ? el("article", {}, parts) : nothing]));
}

view("search", {
  route: "search",
  waiting: "Searching…",
  examples: {
    "Bed nets": "Insecticide-treated bed nets reduce malaria transmission",
    "Flooded rice": "SUB1A confers tolerance of submergence in rice",
  },
  request: (form) => ({ text: form.elements.text.value, ...filtersOf(form) }),
  show,
});
