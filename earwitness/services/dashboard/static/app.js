// The frame around the pages. An address such as #/scene/ID?t=3 names a page, an id and parameters.

import { fill, h } from "./dom.js";
import { showKeys } from "./keys.js";
import { silence } from "./player.js";
import { rater } from "./suggestions.js";
import { watchDrops } from "./uploads.js";
import { ask, button, empty, field, load } from "./widgets.js";
import { capital } from "./words.js";

const PAGES = ["library", "scene", "label", "ontology", "query", "crawl", "overview"];
const [root, main] = [document.documentElement, document.querySelector("main")];
let visit = null;

async function route() {
  const [path, query] = location.hash.slice(2).split("?");
  const [name, id] = (path || "library").split("/");
  const first = !visit;
  visit?.abort();
  const { signal } = (visit = new AbortController());
  silence();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.title = `${capital(name)} · Earwitness`;
  for (const link of document.querySelectorAll("nav a")) {
    const own = link.text.toLowerCase();
    link.ariaCurrent = own === name ? "page" : own === "library" && name === "scene" ? "true" : null;
  }
  await load(fill(main), async () => {
    if (!PAGES.includes(name))
      return empty("There is no such page", h("a", { href: "#/" }, "To the library"));
    const { page } = await import(`./pages/${name}.js`);
    return page({ id, parameters: Object.fromEntries(new URLSearchParams(query)), signal });
  });
  if (!first && !signal.aborted) main.focus({ preventScroll: true });
}

/** The system's theme holds until the other one is chosen. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme =
    (root.dataset.theme || system) === system ? { dark: "light", light: "dark" }[system] : "";
  localStorage.setItem("theme", root.dataset.theme);
  dispatchEvent(new Event("theme"));
}

function askName() {
  const input = h("input", { name: "name", value: rater.name, maxlength: 100 });
  const why = h("p.quiet", "It goes with the corrections and answers from this browser.");
  ask("Who is listening?", [why, field("Your name", input)], "Save", ({ name }) => {
    rater.name = name;
    if (location.hash.startsWith("#/label")) route();
  });
}

root.dataset.theme = localStorage.getItem("theme") ?? "";
fill(
  document.querySelector(".tools"),
  button("", "Your name", askName, { symbol: "person", bare: true }),
  button(".roomy", "Keyboard shortcuts", showKeys, { symbol: "keys", bare: true, key: "?" }),
  button("", "Switch between light and dark", switchTheme, { symbol: "theme", bare: true }),
);
addEventListener("hashchange", route);
watchDrops();
route();
