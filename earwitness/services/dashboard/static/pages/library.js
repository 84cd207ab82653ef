// The library: its scenes, searched, filtered and sorted. The address holds all that, so it can be passed on.

import { address, get, sceneLink, send } from "../api.js";
import { playButton } from "../clips.js";
import { fill, h, svg } from "../dom.js";
import { icon } from "../icons.js";
import { bind } from "../keys.js";
import { colours } from "../scene/state.js";
import { add, follow, resume, tray, uploads } from "../uploads.js";
import { button, choice, complain, empty, field, load, novelty, pager } from "../widgets.js";
import { capital, clock, counted, dotted, origin, short } from "../words.js";

const PAGE = 25;
const LANES = 5; // on a card
const TYPING_MS = 300; // of quiet, after which a search starts by itself
const FILTERS = ["text", "concept", "use_case", "place", "since", "until"];
const ORDERS = [
  ["", "Last added"],
  ["novelty", "Most novel"],
  ["recorded", "Last recorded"],
  ["recorded rising", "First recorded"],
  ["name rising", "Name"],
  ["duration", "Longest"],
  ["duration rising", "Shortest"],
];

export async function page({ parameters, signal }) {
  const [results, count] = [h("div.results"), h("p.quiet.grows", { role: "status" })];
  const picker = h("input", { type: "file", multiple: true, hidden: true });
  const filters = filterForm(parameters);
  let [offset, typing] = [Math.max(0, parseInt(parameters.offset) || 0), 0];

  async function list() {
    const { order, ...asked } = Object.fromEntries(new FormData(filters));
    const [sort, rising] = order.split(" ");
    history.replaceState(null, "", address("#/", { ...asked, order, offset: offset || null }));
    fill(count);
    const found = await get(
      "/api/scenes",
      { ...asked, sort, rising: rising && true, offset, limit: PAGE },
      signal,
    );
    const narrowed = FILTERS.some((name) => asked[name]);
    if (!found.items.length && offset) return ((offset = 0), list());
    filters.hidden = !found.total && !narrowed;
    if (filters.hidden) return welcome(picker);
    fill(count, dotted(counted(found.total, "scene"), found.reading && `looking for ${found.reading}`));
    if (!found.total) return empty("Nothing matches", button("", "Clear the filters", clear));
    return [h("ul.panel.cards", found.items.map(card)), pager(offset, PAGE, found.total, turn)];
  }

  function search() {
    clearTimeout(typing);
    offset = 0;
    if (!signal.aborted) load(results, list);
  }

  function clear() {
    for (const name of FILTERS) filters.elements[name].value = "";
    search();
  }

  async function turn(to) {
    offset = to;
    await load(results, list);
    scrollTo(0, 0);
  }

  function step(key) {
    const links = [...results.querySelectorAll(".card h2 a")];
    links[Math.max(0, links.indexOf(document.activeElement) + (key === "j" ? 1 : -1))]?.focus();
  }

  filters.onsubmit = (event) => (event.preventDefault(), search());
  filters.onchange = ({ target }) => target.name !== "text" && search();
  filters.elements.text.oninput = () => (clearTimeout(typing), (typing = setTimeout(search, TYPING_MS)));
  picker.onchange = () => (add(picker.files), (picker.value = ""));
  uploads.addEventListener("done", () => load(results, list, { quietly: true }), { signal });
  bind(
    signal,
    [["/"], "Search", () => filters.elements.text.focus()],
    [["j", "k"], "Next or previous scene", step],
  );
  await load(results, list);
  resume().catch(complain);
  offerUseCases(filters.elements.use_case, signal).catch(complain);
  const adding = button(".primary", "Add recordings", () => picker.click(), { symbol: "upload" });
  return [h("div.title-row", h("h1", "Library"), count, adding, picker), tray, filters, results];
}

function filterForm({ text, concept, use_case: useCase, place, since, until, order }) {
  const concepts = h("datalist", { id: "concepts" });
  async function suggest({ target }) {
    const found = await get("/api/ontology/suggestions", { text: target.value }).catch(() => []);
    fill(
      concepts,
      found.map(({ label, word }) => h("option", { value: label }, word)),
    );
  }
  const placeholder = "dog while it rains, “check the oil”, or a file's name";
  const input = (name, value, more) =>
    h("input", { name, value, maxlength: 500, autocomplete: "off", ...more });
  const narrowed = Boolean(concept || useCase || place || since || until);
  return h(
    "form.filters",
    { role: "search" },
    h(
      "label.search",
      icon("search"),
      input("text", text, { type: "search", placeholder, "aria-label": "Search" }),
    ),
    h(
      "details",
      { open: narrowed || matchMedia("(width > 720px)").matches },
      h("summary", "Filter and sort"),
      h(
        "div.fields",
        field(
          "Concept",
          input("concept", concept, { list: "concepts", placeholder: "Any", oninput: suggest }),
        ),
        field(
          "Use case",
          choice("use_case", [["", "Any"], ...(useCase ? [[useCase, capital(useCase)]] : [])], useCase),
        ),
        field("Place", input("place", place, { placeholder: "Any" })),
        field("From", input("since", since, { type: "date" })),
        field("To", input("until", until, { type: "date" })),
        field("Sort", choice("order", ORDERS, order)),
      ),
    ),
    concepts,
    h("button", { hidden: true }, "Search"),
  );
}

async function offerUseCases(select, signal) {
  const offered = (await get("/api/ontology/use-cases", {}, signal)).filter(
    ({ name }) => name !== select.value,
  );
  select.append(
    ...offered.map(({ name, about }) => h("option", { value: name, title: about }, capital(name))),
  );
}

function welcome(picker) {
  const example = button(".primary", "Analyse the example", async () =>
    follow(await send("POST", "/api/example")),
  );
  return h(
    "div.empty.welcome",
    icon("upload"),
    h("p.title", "Drop recordings here"),
    h(
      "p",
      "Audio or video, one file or a whole folder. Each comes back as a scene: who and what is heard, and when.",
    ),
    h(
      "div.row",
      example,
      button("", "Choose files", () => picker.click()),
    ),
  );
}

function card({ recording, name, description, depth, lanes, hits, novelty: score }) {
  const hit = (one) =>
    h(
      "li",
      playButton(one, `${one.name} at ${clock(one.start)}`),
      h("a", { href: sceneLink(linked(one)) }, dotted(clock(one.start), one.text ?? short(one.name))),
    );
  const linked = ({ start, end, source }) => ({ recording: recording.id, start, end, source });
  return h(
    "li.card",
    playButton({ recording: recording.id, start: 0, end: recording.duration }, name),
    h(
      "div.about",
      h("h2", h("a", { href: `#/scene/${recording.id}` }, name)),
      h(
        "p.quiet.row",
        h(
          "span",
          dotted(clock(recording.duration, 0), origin(recording), depth === "events" && "Quick pass"),
        ),
        score != null && novelty(score),
      ),
      h("p.description", description),
      hits.length > 0 && h("ul.hits", hits.map(hit)),
    ),
    smallTimeline(lanes, recording.duration),
  );
}

/** Where there are too many lanes, the speakers share one. */
function smallTimeline(lanes, duration) {
  const classes = colours(lanes);
  const bar = ([start, end]) =>
    `M${start / duration} 0h${Math.max((end - start) / duration, 0.005)}v1H${start / duration}z`;
  const drawn = lanes.map((lane, at) => ({
    ...lane,
    path: svg(`path.${classes[at]}`, { d: lane.spans.map(bar).join("") }),
  }));
  const rows = [
    ...Map.groupBy(drawn, (lane) => (lanes.length > LANES && lane.kind === "speech") || lane).values(),
  ];
  const row = (own) => [
    h("span", own.length > 1 ? `${own.length} speakers` : short(own[0].name)),
    svg(
      "svg",
      { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true },
      own.map(({ path }) => path),
    ),
  ];
  const shown = rows.slice(0, rows.length > LANES ? LANES - 1 : LANES);
  return h(
    "div.small-timeline",
    shown.map(row),
    rows.length > LANES && h("span", `${rows.length - shown.length} more`),
  );
}
