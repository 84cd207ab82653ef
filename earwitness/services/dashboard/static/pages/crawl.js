// Crawls: start one, and follow its graph, its finds and the words that it proposes.

import { get, repeat, send } from "../api.js";
import { playButton } from "../clips.js";
import { h, svg } from "../dom.js";
import { icon } from "../icons.js";
import { button, choice, empty, field, form, load, novelty, pager, panel, table } from "../widgets.js";
import { capital, counted, dotted, length, number, ownTime, percent, short } from "../words.js";

const GLANCE_MS = 1500;
const PAGE = 20;
const [WIDTH, HEIGHT, MARGIN] = [800, 440, 28];
const NAMED = 18; // nodes that get a label; more would cover each other

const title = ({ query, source }) => query || source;
const open = ({ id }) => (location.hash = `#/crawl/${id}`);
const stateOf = ({ state }) => h(`span.state.${state}`, capital(state));

/** Addresses come from strangers, so only those of the web become links. */
const outside = (url, text) =>
  /^https?:\/\//i.test(url) ? h("a", { href: url, target: "_blank", rel: "noreferrer" }, text) : text;

export async function page({ id, signal }) {
  const sources = await get("/api/crawl-sources", {}, signal);
  const [list, detail] = [h("div"), h("div.stack")];
  const shown = id ?? (await get("/api/crawls", { limit: 1 }, signal)).items[0]?.id;
  let offset = 0;

  async function crawls() {
    const { items, total } = await get("/api/crawls", { offset, limit: PAGE }, signal);
    const entry = (one) =>
      h(
        "li",
        h(
          "a",
          { href: `#/crawl/${one.id}`, "aria-current": `${one.id}` === `${shown}` },
          h("span.grows", title(one), h("span.quiet", dotted(`${one.kept} kept`, ownTime(one.started_at)))),
          stateOf(one),
        ),
      );
    return total
      ? [
          h("ul.picks", items.map(entry)),
          pager(offset, PAGE, total, (to) => ((offset = to), load(list, crawls))),
        ]
      : empty("None yet");
  }

  load(list, crawls);
  if (shown) load(detail, () => follow(shown, sources, () => load(list, crawls, { quietly: true }), signal));
  else
    detail.append(
      h(
        "div.panel",
        empty(
          "No crawls yet",
          "A crawl follows clips, tags and searches through an archive, and keeps what is new to this library.",
        ),
      ),
    );
  const credits = h("a.button", { href: "/api/credits.csv", download: true }, icon("download"), "Credits");
  return [
    h("div.title-row", h("h1.grows", "Crawl"), credits),
    h(
      "div.split.narrow",
      h("div.stack", panel(h("h2", "Start a crawl"), starter(sources)), panel(h("h2", "Crawls"), list)),
      detail,
    ),
  ];
}

function starter(sources) {
  const source = choice(
    "source",
    sources.map(({ name, title }) => [name, title]),
    sources.find(({ lacks }) => !lacks.length)?.name,
  );
  const [hint, start] = [h("p.quiet"), h("button.primary", "Start")];
  source.onchange = () => {
    const { lacks } = sources.find(({ name }) => name === source.value);
    hint.textContent = `Start the server with ${lacks.join(" and ")} set to crawl this source.`;
    [hint.hidden, start.disabled] = [!lacks.length, lacks.length > 0];
  };
  source.onchange();
  const submit = async ({ keep, learn, ...fields }) =>
    open(await send("POST", "/api/crawls", { ...fields, keep: +keep, learn: Boolean(learn) }));
  return form(
    ".stack.padded",
    submit,
    field("Source", source),
    field("Search for", h("input", { name: "query", maxlength: 200, placeholder: "fox" })),
    h(
      "div.fields",
      field(
        "Clips to keep",
        h("input", { name: "keep", type: "number", min: 1, max: 1000, value: 20, required: true }),
      ),
      field(
        "Licences",
        choice("licences", [
          ["open", "Open"],
          ["noncommercial", "Also non-commercial"],
        ]),
      ),
    ),
    h("label.row", h("input", { type: "checkbox", name: "learn" }), "Learn that sound from the finds"),
    hint,
    start,
  );
}

async function follow(id, sources, changed, signal) {
  const base = `/api/crawls/${id}`;
  const [head, drawing, finds, words] = [h("header"), h("div"), h("div"), h("div")];
  let [crawl, offset] = [await get(base, {}, signal), 0];

  async function act(verb) {
    crawl = await send("POST", `${base}/${verb}`);
    if (verb === "resume") watch();
  }

  function heading() {
    const { state, kept, keep, downloaded, downloads, failed, reason, concept, source } = crawl;
    const counts = [
      `${number(kept)} of ${number(keep)} kept`,
      `${number(downloaded)} of ${number(downloads)} downloads`,
      failed && `${number(failed)} failed`,
    ];
    const resumable = ["stopped", "failed"].includes(state) && sources.some(({ name }) => name === source);
    return [
      h(
        "div.grows",
        h("h2", title(crawl), " ", stateOf(crawl)),
        h("p.quiet", dotted(crawl.query && source, concept && `learns ${concept}`, counts, reason)),
      ),
      state === "running" && button("", "Stop", () => act("stop")),
      resumable && button("", "Resume", () => act("resume")),
    ];
  }

  async function findList() {
    const { items, total } = await get(`${base}/finds`, { offset, limit: PAGE }, signal);
    if (!total) return empty("Nothing is kept yet");
    return [
      h("ul.clips", items.map(find)),
      pager(offset, PAGE, total, (to) => ((offset = to), load(finds, findList))),
    ];
  }

  async function wordList() {
    const found = await get(`${base}/words`, {}, signal);
    const able = sources.some(({ name, lacks }) => name === crawl.source && !lacks.length);
    const learn = async (query) =>
      open(await send("POST", "/api/crawls", { source: crawl.source, query, learn: true }));
    const row = ({ word, clips, novelty, concept, parent }) => [
      word,
      number(clips),
      percent(novelty),
      h(
        "span.quiet",
        concept
          ? `${short(concept)}, which lacks examples`
          : dotted("New", parent && `under ${short(parent)}`),
      ),
      able && button("", "Learn", () => learn(word), { symbol: "teach" }),
    ];
    return found.length
      ? table("Words", ["Word", "Clips", "Novelty", "Concept", ""], found.map(row))
      : empty("No word stands out");
  }

  function watch() {
    const parts = [
      [drawing, async () => graph(await get(`${base}/graph`, {}, signal))],
      [finds, findList],
      [words, wordList],
    ];
    let seen = null;
    repeat(GLANCE_MS, signal, async () => {
      await load(head, async () => ((crawl = await get(base, {}, signal)), heading()), { quietly: true });
      if (seen !== (seen = JSON.stringify(crawl)))
        await Promise.all([changed(), ...parts.map(([place, make]) => load(place, make, { quietly: true }))]);
      return crawl.state === "running";
    });
  }

  watch();
  return [
    h("section.panel", head, drawing),
    panel(h("h2", "Finds"), finds),
    panel(h("h2", "Words that propose a concept"), words),
  ];
}

function find({ scene, url, title, author, licence, licence_url: terms, tags, start, end, novelty: score }) {
  const credit = [
    length(end - start),
    author,
    licence && outside(terms, licence),
    /^http/.test(url) && outside(url, "Original"),
  ].filter(Boolean);
  return h(
    "li.clip",
    playButton({ recording: scene, start: 0, end: end - start }, title),
    h(
      "div.grows",
      h("a", { href: `#/scene/${scene}` }, title || "Untitled"),
      h(
        "p.quiet",
        credit.map((part, at) => [at > 0 && " · ", part]),
      ),
      h("p.quiet.tags", tags.join(", ")),
    ),
    novelty(score),
  );
}

/** Searches are diamonds, tags squares and clips circles. A node grows with its reward. */
function graph({ nodes, edges, total }) {
  if (!nodes.length) return empty("No steps yet");
  function spread(axis, room) {
    const [least, most] = [Math.min, Math.max].map((pick) => pick(...nodes.map((node) => node[axis])));
    return (node) =>
      MARGIN + (room - 2 * MARGIN) * (most > least ? (node[axis] - least) / (most - least) : 0.5);
  }
  const [across, down] = [spread("x", WIDTH), spread("y", HEIGHT)];
  const at = new Map(nodes.map((node) => [node.id, [across(node), down(node)]]));
  const taken = [];
  function label(node) {
    const [[x, y], text] = [at.get(node.id), node.label.slice(0, 24)];
    const half = 4.6 * text.length + 4;
    const middle = Math.min(Math.max(x, half), WIDTH - half);
    if (
      taken.length >= NAMED ||
      taken.some((one) => Math.abs(one.y - y) < 18 && Math.abs(one.middle - middle) < one.half + half)
    )
      return null;
    taken.push({ middle, y, half });
    return svg("text", { x: middle, y: y - 11 }, text);
  }
  function mark({ id, kind, label, state, reward, scene }) {
    const [[x, y], r] = [at.get(id), (state === "waiting" ? 2.5 : 4) + 4 * (reward ?? 0)];
    const d =
      kind === "tag"
        ? `M${x - r} ${y - r}h${2 * r}v${2 * r}h${-2 * r}z`
        : `M${x} ${y - 2 * r}l${2 * r} ${2 * r} ${-2 * r} ${2 * r} ${-2 * r} ${-2 * r}z`;
    const [tag, shape] = kind === "clip" ? ["circle", { cx: x, cy: y, r }] : ["path", { d }];
    const onclick = () => scene && (location.hash = `#/scene/${scene}`);
    return svg(
      `${tag}.${kind}.${state}`,
      { ...shape, onclick },
      svg("title", dotted(label, kind, state, reward != null && `reward ${percent(reward)}`)),
    );
  }
  const worth = ({ kind, reward }) => (kind === "query") + (reward ?? 0);
  const named = nodes
    .filter(({ kind, state }) => kind !== "clip" && state !== "waiting")
    .sort((a, b) => worth(b) - worth(a));
  const lines = svg("path.edges", {
    d: edges.map(([from, to]) => `M${at.get(from)}L${at.get(to)}`).join(""),
  });
  const about = `The crawl's graph: ${nodes.length < total ? `${number(nodes.length)} of ` : ""}${counted(total, "node")}`;
  const keys = [
    ["query", "Search"],
    ["tag", "Tag"],
    ["kept", "Kept clip"],
    ["dropped", "Dropped"],
    ["failed", "Failed"],
    ["waiting", "Not tried"],
  ];
  return [
    svg(
      "svg.crawl-graph",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": about },
      lines,
      nodes.toReversed().map(mark),
      named.map(label),
    ),
    h(
      "p.quiet.caption.row.crawl-keys",
      keys.map(([name, text]) => h(`span.dot.${name}`, text)),
      h("span", about.split(": ")[1]),
    ),
  ];
}
