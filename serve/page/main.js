import { call } from "./api.js";
import { count } from "./parts.js";
import "./review.js";
import "./search.js";
import "./experiments.js";

function showView() {
  const links = [...document.querySelectorAll("nav a")];
  const current = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === current ? "page" : null;
    document.querySelector(`${link.hash}-view`).hidden = link !== current;
  }
}

async function describeLibrary() {
  const { articles, first_year, last_year } = await (await call("library")).json();
  return count(articles, "article") + (first_year ? `, ${first_year}–${last_year}` : "");
}

addEventListener("hashchange", showView);
showView();
document.querySelector("#library").textContent = await describeLibrary().catch(() => "No library is open");
