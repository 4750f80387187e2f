import { choice, count, downloadButton, el, view } from "./parts.js";

const LABELS = ["goal", "fact", "hypothesis", "problem", "method", "result", "implication", "none"];
const FORMATS = {
  experiments: "Experiments (TSV)",
  tsv: "Clauses, to correct (TSV)",
  jsonl: "Clauses (JSON Lines)",
  html: "This view (HTML)",
};

function labelled(node, label) {
  node.dataset.label = label;
  return node;
}

function clauseOf({ text, words, label, confidence, figures, cites }) {
  const letters = [...text]; // offsets count code points, where a string's indexes count UTF-16 units
  const strongest = Math.max(...words.map((word) => word.attention)) || 1;
  const shaded = words.map(({ start, end, attention }, n) => {
    const word = el("span.word", {}, letters.slice(start, end).join(""));
    word.style.setProperty("--weight", attention / strongest);
    return [letters.slice(words[n - 1]?.end ?? 0, start).join(""), word];
  });
  const title = [`${label}, ${Math.round(100 * confidence)}% sure`, ...figures, ...cites].join(" · ");
  return [labelled(el("span.clause", { title }, shaded), label), " "];
}

function experimentOf(experiment) {
  const parts = ["goal", "method", "result", "implication", "context"].filter((part) => experiment[part]);
  const rows = parts.map((part) => [
    labelled(el("dt.key", {}, part), part === "context" ? "none" : part),
    el("dd", {}, experiment[part]),
  ]);
  return el("section.experiment", {},
    el("h3", {}, experiment.figures.join(", ") || "No figure"),
    experiment.caption && el("p.meta", {}, experiment.caption),
    el("dl", {}, rows),
  );
}

function show(result, { title, clauses, experiments }, asked) {
  const format = choice("Format", FORMATS);
  const paragraphs = [...Map.groupBy(clauses, (clause) => clause.paragraph).values()];
  const prose = paragraphs.map((its, n) => [
    its[0].section !== paragraphs[n - 1]?.[0].section && its[0].section && el("h5", {}, its[0].section),
    el("p.prose", {}, its.map(clauseOf)),
  ]);
  const none = el("p.note", {}, "The text names no figure or table, so it has no experiments to list.");
  result.replaceChildren(
    el("div.toolbar", {}, format, downloadButton("Download", "tag", () => ({ ...asked, format: format.value }))),
    el("article", {},
      title && el("h1", {}, title),
      el("h2", {}, count(clauses.length, "clause")),
      el("div.legend", { ariaLabel: "Legend" }, LABELS.map((label) => labelled(el("span.key", {}, label), label))),
      el("p.meta", {}, "Darker words had more of the tagger's attention."),
      prose,
      el("h2", {}, count(experiments.length, "experiment")),
      experiments.length ? experiments.map(experimentOf) : none,
    ),
  );
}

const ask = view("experiments", {
  route: "tag",
  waiting: "Tagging the clauses…",
  examples: {
    "A made-up paragraph":
      "Akt is a kinase that promotes the survival of cells, but its targets in neurons are still unknown. " +
      "To test whether Akt binds Bad, we immunoprecipitated Akt from cortical lysates. " +
      "Bad was recovered with Akt, but not with a control antibody (Fig. 2A). " +
      "We next treated the neurons with wortmannin for 30 min. The drug abolished the phosphorylation of Bad " +
      "(Fig. 2B), suggesting that Akt acts downstream of PI3K in these cells.",
  },
  request: (form) => ({ text: form.elements.text.value }),
  show,
});

const zone = document.querySelector("#experiments-view");
const picker = zone.querySelector("#jats");

async function tagFile(file) {
  if (!file) return;
  const declared = (await file.slice(0, 200).text()).match(/<\?xml[^>]*encoding=["']([\w-]+)/)?.[1];
  const reader = new FileReader();
  reader.onload = () => ask({ jats: reader.result, section: picker.form.elements.section.value || null });
  reader.readAsText(file, declared);
}

picker.onchange = () => tagFile(picker.files[0]);
picker.onclick = () => (picker.value = ""); // so that the same file can be chosen again
zone.ondragover = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  zone.classList.add("dragging");
};
zone.ondragleave = () => zone.classList.remove("dragging");
zone.ondrop = (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  zone.classList.remove("dragging");
  tagFile(event.dataTransfer.files[0]);
};
