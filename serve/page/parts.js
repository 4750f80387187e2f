// What the views are built from. Text enters the page only as text nodes, never as markup.

import { call, download } from "./api.js";

export function el(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...present(children));
  return node;
}

export const present = (children) => children.flat(Infinity).filter(Boolean);
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const announce = (text) => (document.querySelector("#announcer").textContent = text);

export function shortName({ authors, year, title, id }) {
  const families = authors.map((author) => author.split(",")[0]);
  const names = families.length > 2 ? `${families[0]} et al.` : families.join(" and ");
  return [names || title || id, year].filter(Boolean).join(" ");
}

export function titleLink({ title, id, pmid, doi }) {
  const href = pmid
    ? `https://pubmed.ncbi.nlm.nih.gov/${encodeURIComponent(pmid)}/`
    : doi && `https://doi.org/${doi.split("/").map(encodeURIComponent).join("/")}`;
  return href ? el("a", { href, target: "_blank", rel: "noreferrer" }, title || id) : title || id;
}

export function source(work) {
  const byline = [work.authors.length && shortName({ ...work, year: null }), work.venue, work.year];
  return [titleLink(work), " ", el("span.meta", {}, byline.filter(Boolean).join(" · "))];
}

export function passage(text, sentence) {
  const start = text.indexOf(sentence);
  if (start < 0) return el("blockquote", {}, text);
  const marked = el("mark", {}, sentence);
  return el("blockquote", {}, text.slice(0, start), marked, text.slice(start + sentence.length));
}

export function choice(label, options) {
  const entries = Object.entries(options).map(([value, text]) => el("option", { value }, text));
  return el("select", { ariaLabel: label }, entries);
}

export function downloadButton(label, route, body) {
  const problem = el("span.problem", { role: "alert" });
  const onclick = () => {
    problem.textContent = "";
    download(route, body()).catch((error) => (problem.textContent = error.message));
  };
  return [el("button", { onclick }, label), problem];
}

export function filtersOf(form) {
  const fields = form.elements;
  const list = (name) => present(fields[name].value.split(";").map((value) => value.trim()));
  const year = (name) => (fields[name].value ? Number(fields[name].value) : null);
  return {
    ...Object.fromEntries(["require", "types", "licences", "exclude"].map((name) => [name, list(name)])),
    from_year: year("from_year"),
    to_year: year("to_year"),
    retracted: fields.retracted.checked,
  };
}

// Wires a view's form to a route, with its waiting and error states. Returns the function that asks.
export function view(name, { route, waiting, examples, request, show }) {
  const form = document.querySelector(`#${name}-form`);
  const result = document.querySelector(`#${name}-result`);
  const text = form.querySelector("textarea");
  let latest;

  async function ask(body) {
    latest?.abort();
    const mine = (latest = new AbortController());
    result.replaceChildren(el("p.empty.waiting", {}, waiting));
    announce(waiting);
    try {
      show(result, await (await call(route, body, mine.signal)).json(), body);
    } catch (error) {
      if (mine.signal.aborted) return;
      result.replaceChildren(el("p.error", { role: "alert" }, error.message));
    }
    announce("");
    result.focus({ preventScroll: true });
    if (result.getBoundingClientRect().top > innerHeight / 2) result.scrollIntoView();
  }

  form.querySelector(".filters")?.append(document.querySelector("#filters").content.cloneNode(true));
  for (const [label, example] of Object.entries(examples)) {
    const onclick = () => ((text.value = example), form.requestSubmit());
    form.querySelector(".examples").append(el("button.chip", { type: "button", onclick }, label));
  }
  text.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  form.onsubmit = (event) => (event.preventDefault(), ask(request(form)));
  return ask;
}
