// SPARQL, with the cookbook. A row that names a scene or its file links to the moment that it names.

import { get, request, sceneLink } from "../api.js";
import { playButton } from "../clips.js";
import { fill, h } from "../dom.js";
import { editor } from "../editor.js";
import { button, empty, load, pager, panel, problem, table } from "../widgets.js";
import { clock, counted, fileName } from "../words.js";

const PAGE = 50;
const HEARD = 5; // seconds that are played from a start without an end
const PART = /^urn:earwitness:scene:([0-9a-f]{64})(?::(\w+))?/;
const [JSON_RESULTS, TURTLE] = ["application/sparql-results+json", "text/turtle"];
const NAMESPACES = {
  "urn:earwitness:audioset:": "audioset:",
  "urn:earwitness:": "ew:",
  "http://www.w3.org/2004/02/skos/core#": "skos:",
  "http://www.w3.org/ns/prov#": "prov:",
  "http://www.w3.org/1999/02/22-rdf-syntax-ns#": "rdf:",
  "http://www.w3.org/2000/01/rdf-schema#": "rdfs:",
};

function sparql(query, signal) {
  const headers = { "Content-Type": "application/sparql-query", Accept: `${JSON_RESULTS}, ${TURTLE}` };
  return request("/sparql", { method: "POST", body: query, headers, signal });
}

export async function page({ signal }) {
  const recipes = Object.values(await get("/api/cookbook", {}, signal));
  const [text, trouble, results] = [
    editor("SPARQL query"),
    h("div.trouble"),
    h("section.panel", { "aria-label": "Results" }),
  ];
  const idle = () => empty("No results yet", "Run the query, or pick one from the cookbook.");

  async function answer() {
    const began = performance.now();
    localStorage.setItem("query", text.input.value);
    fill(trouble);
    try {
      const response = await sparql(text.input.value, signal);
      const took = `${((performance.now() - began) / 1000).toFixed(2)} s`;
      if (response.headers.get("Content-Type").startsWith(TURTLE))
        return triples(await response.text(), took);
      const { boolean, head, results } = await response.json();
      return results ? rows(head.vars, results.bindings, took, signal) : empty(boolean ? "Yes" : "No");
    } catch (error) {
      if (error.status !== 400) throw error;
      const [, message, line, column] = error.message.match(/^(.*?, at line (\d+), column (\d+)):/) ?? [];
      if (line) text.point(+line, +column);
      fill(trouble, problem({ message: message ?? error.message }));
      return idle();
    }
  }

  const run = () => load(fill(results), answer);
  const pick = (recipe) => (text.set(recipe.text.trim()), run());
  text.set(
    localStorage.getItem("query") ?? recipes.find((one) => one.text.includes("?scene ?start")).text.trim(),
  );
  text.input.onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run();
  const hint = h("span.quiet.grows", "ew, audioset, skos, prov, rdf, rdfs, owl and xsd need no PREFIX.");
  const footer = h("footer", hint, button(".primary", "Run", run, { symbol: "play", key: "Ctrl+Enter" }));
  const cookbook = panel(
    h("h2", "Cookbook"),
    h(
      "ul.picks",
      recipes.map((one) =>
        h(
          "li",
          button("", one.title, () => pick(one)),
        ),
      ),
    ),
  );
  return [
    h("div.title-row", h("h1", "Query")),
    h(
      "div.split.aside-last",
      h("div.stack", h("div.panel", text.element, trouble, footer), fill(results, idle())),
      cookbook,
    ),
  ];
}

function saving(label, name, make) {
  function save() {
    const href = URL.createObjectURL(new Blob([make()]));
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  return button("", label, save, { symbol: "download" });
}

function triples(turtle, took) {
  const header = h(
    "header",
    h("h2.grows", `A graph, in ${took}`),
    saving("Turtle", "results.ttl", () => turtle),
  );
  return [
    header,
    h("pre.scrolls.capped.padded", { tabindex: 0 }, turtle.slice(0, 100_000) || "It is empty."),
  ];
}

/** Text that a spreadsheet would run as a formula gets a quote in front, as on the command line. */
function csv(names, bindings) {
  const cell = (text) =>
    `"${(/^[=+\-@\t\r]/.test(text) && Number.isNaN(+text) ? `'${text}` : text).replaceAll('"', '""')}"`;
  const lines = [names, ...bindings.map((row) => names.map((name) => row[name]?.value ?? ""))];
  return lines.map((line) => `${line.map(cell).join(",")}\r\n`).join("");
}

function rows(names, bindings, took, signal) {
  if (!bindings.length) return empty("No rows", `It took ${took}.`);
  const place = h("div");
  async function show(offset) {
    const shown = bindings.slice(offset, offset + PAGE);
    const scenes = await scenesAt(shown.map((row) => row.path?.value).filter(Boolean), signal);
    const moments = shown.map((row) => momentOf(row, scenes));
    const linked = moments.some(Boolean);
    const cells = shown.map((row, at) => [
      ...(linked ? [listen(moments[at])] : []),
      ...names.map((name) => term(row[name])),
    ]);
    return [
      table("Rows", [...(linked ? ["Moment"] : []), ...names.map((name) => `?${name}`)], cells),
      pager(offset, PAGE, bindings.length, (to) => load(place, () => show(to))),
    ];
  }
  load(place, () => show(0));
  const title = h("h2.grows", { "aria-live": "polite" }, `${counted(bindings.length, "row")}, in ${took}`);
  return [
    h(
      "header",
      title,
      saving("CSV", "results.csv", () => csv(names, bindings)),
    ),
    place,
  ];
}

/** By path, the IRI of its scene. A JSON string is also a SPARQL one. */
async function scenesAt(paths, signal) {
  if (!paths.length) return new Map();
  const values = [...new Set(paths)].map(
    (path) => `{ ?scene ew:path ${JSON.stringify(path)} ; ew:path ?path }`,
  );
  const { results } = await (
    await sparql(`SELECT ?scene ?path { ${values.join(" UNION ")} }`, signal)
  ).json();
  return new Map(results.bindings.map(({ scene, path }) => [path.value, scene.value]));
}

function momentOf(row, scenes) {
  const iris = [
    ...Object.values(row)
      .filter(({ type }) => type === "uri")
      .map(({ value }) => value),
    scenes.get(row.path?.value),
  ];
  const parts = iris.map((iri) => iri?.match(PART)).filter(Boolean);
  if (!parts.length) return null;
  const own = (pattern) => parts.find(([, id, part]) => id === parts[0][1] && pattern.test(part))?.[2];
  const [start, end] = [row.start, row.end].map((one) => (one?.value >= 0 ? +one.value : undefined));
  return {
    recording: parts[0][1],
    start,
    end,
    source: own(/^s\d+$/),
    event: own(/^s\d+e\d+$/),
    at: row.at?.value,
  };
}

function listen(moment) {
  if (!moment) return null;
  const { start, end } = moment;
  const link = h("a", { href: sceneLink(moment) }, start === undefined ? "Open" : clock(start));
  return h(
    "span.row.moment",
    start !== undefined && playButton({ ...moment, end: end ?? start + HEARD }, `from ${clock(start)}`),
    link,
  );
}

function term(binding) {
  if (!binding) return null;
  const { type, value } = binding;
  if (type === "triple") return Object.values(value).flatMap((one) => [term(one), " "]);
  if (type !== "uri")
    return /^(\/|\w:\\).*\.\w+$/.test(value) ? h("span", { title: value }, fileName(value)) : value;
  const prefix = Object.keys(NAMESPACES).find((one) => value.startsWith(one));
  const brief = (prefix ? NAMESPACES[prefix] + value.slice(prefix.length) : value).replace(
    /(scene:\w{8})\w{56}/,
    "$1…",
  );
  return h("code", { title: value }, brief);
}
