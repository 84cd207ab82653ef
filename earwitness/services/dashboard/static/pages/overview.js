// What the library hears over time, and what the server is doing.

import { address, get, repeat, send } from "../api.js";
import { fill, h } from "../dom.js";
import { button, choice, empty, field, load, pager, panel, table } from "../widgets.js";
import { capital, counted, dotted, length, number, ownTime, percent, short } from "../words.js";

const GLANCE_MS = 2000;
const JOBS = 10;
const LABELS = 6; // along a chart's time axis

export async function page({ signal }) {
  const [totals, server, course, flow, jobs, actors] = [
    "div.tiles",
    "div.tiles",
    "div",
    "div",
    "div",
    "div",
  ].map((one) => h(one));
  const when = h(
    "form.row",
    { onchange: () => load(course, heard), onsubmit: (event) => event.preventDefault() },
    field(
      "By",
      choice("by", [
        ["date", "Date"],
        ["hour", "Hour of the day"],
      ]),
    ),
    field("From", h("input", { type: "date", name: "since" })),
    field("To", h("input", { type: "date", name: "until" })),
  );
  const period = choice("by", [
    ["minute", "Last hour"],
    ["hour", "Last 48 hours"],
    ["day", "Last 30 days"],
  ]);
  const state = choice("state", [
    ["", "All"],
    ...["running", "queued", "done", "failed", "cancelled"].map((one) => [one, capital(one)]),
  ]);
  let [offset, earlier] = [0, null];

  async function heard() {
    const found = await get("/api/heard", Object.fromEntries(new FormData(when)), signal);
    fill(totals, tile(number(found.scenes), "Scenes"), tile(length(found.duration), "Of audio"));
    return heatMap(found);
  }

  async function pools() {
    const now = { at: performance.now(), ...(await get("/api/status", {}, signal)) };
    const { running, queued, failed } = now.jobs;
    fill(
      server,
      tile(`${running} of ${now.capacity}`, now.ready ? "Running" : "Running; the actors are starting"),
      tile(number(queued), "Waiting"),
      tile(number(failed), "Failed"),
    );
    const shown = actorTable(now, earlier);
    earlier = now;
    return shown;
  }

  async function jobList() {
    const { items, total } = await get("/api/jobs", { state: state.value, offset, limit: JOBS }, signal);
    if (!total) return empty("No jobs", "Recordings that are added here or through the API show up as jobs.");
    const turn = (to) => ((offset = to), load(jobs, jobList));
    return [
      table("Jobs", ["Recording", "State", "Accepted", "Took", ""], items.map(jobRow)),
      pager(offset, JOBS, total, turn),
    ];
  }

  const rates = async () => bars(await get("/api/throughput", { by: period.value }, signal), period.value);
  const parts = [
    [actors, pools],
    [jobs, jobList],
    [flow, rates],
  ];
  const refresh = () => Promise.all(parts.map(([place, make]) => load(place, make, { quietly: true })));
  [period.ariaLabel, period.onchange] = ["Period", () => load(flow, rates)];
  [state.ariaLabel, state.onchange] = ["State of the jobs", () => ((offset = 0), load(jobs, jobList))];
  load(course, heard);
  repeat(GLANCE_MS, signal, async () => document.hidden || (await refresh()));
  return [
    h("div.title-row", h("h1", "Overview")),
    h("div.tile-row", totals, server),
    panel([h("h2.grows", "What is heard"), when], course),
    h("div.halves", panel([h("h2.grows", "Throughput"), period], flow), panel(h("h2", "Actors"), actors)),
    panel([h("h2.grows", "Jobs"), state], jobs),
  ];
}

const tile = (value, label) => h("div.panel.tile", h("strong", value), h("span.quiet", label));

function periodName({ first }, unit) {
  if (unit === "hour") return `${first}:00`;
  const parts = { year: { year: "numeric" }, month: { year: "numeric", month: "short" } }[unit] ?? {
    month: "short",
    day: "numeric",
  };
  return new Date(first).toLocaleDateString("en-GB", { ...parts, timeZone: "UTC" });
}

function axis(names) {
  const every = Math.ceil(names.length / LABELS);
  return h(
    "div.axis",
    { "aria-hidden": true },
    names.map((name, at) => h("span", at % every === 0 && name)),
  );
}

/** Each row is shaded against its own busiest period. A cell leads to its scenes. */
function heatMap({ unit, periods, concepts, undated }) {
  if (!concepts.length) return empty("Nothing is heard yet", "Or nothing between these dates.");
  const names = periods.map((period) => periodName(period, unit));
  function row({ label, total, seconds }) {
    const most = Math.max(...seconds);
    const cell = (own, at) => {
      const [{ first, last }, to] = [periods[at], `${(at + 1) % 24}:00`];
      const filters =
        unit === "hour"
          ? { text: `${short(label)} between ${first}:00 and ${to}` }
          : { concept: label, since: first, until: last };
      const title = `${short(label)}, ${unit === "week" ? "week from " : ""}${names[at]}: ${length(own)}`;
      return own
        ? h("a", { href: address("#/", filters), title, tabindex: -1, "--heat": own / most })
        : h("span");
    };
    return [
      h("a.name", { href: address("#/", { concept: label }), title: label }, short(label)),
      h("div.cells", seconds.map(cell)),
      h("span.total", { "--share": total / concepts[0].total }, length(total)),
    ];
  }
  const years = [...new Set([periods[0], periods.at(-1)].map((one) => one?.first.slice(0, 4)))].join(" to ");
  const scale =
    periods.length > 0 &&
    `By ${unit === "hour" ? "hour" : `${unit}, ${years}`}; a row's strongest colour is its busiest time`;
  const note =
    undated > 0 &&
    `${counted(undated, "scene")} without a date ${undated > 1 ? "count" : "counts"} only in the totals`;
  return [
    h(
      `div.heat-map${periods.length ? "" : ".dateless"}`,
      concepts.map(row),
      periods.length > 0 && [h("span"), axis(names)],
    ),
    h("p.quiet.caption", dotted(scale, note)),
  ];
}

function bars(stints, unit) {
  const sum = (name) => stints.reduce((total, one) => total + one[name], 0);
  const most = Math.max(1, ...stints.map(({ done, failed }) => done + failed));
  const parts = {
    minute: { timeStyle: "short" },
    hour: { weekday: "short", hour: "2-digit" },
    day: { month: "short", day: "numeric" },
  }[unit];
  const names = stints.map(({ start }) => new Date(start).toLocaleString("en-GB", parts));
  const told = (done, audio, failed) =>
    dotted(`${counted(done, "job")} done`, `${length(audio)} of audio`, failed && `${number(failed)} failed`);
  const bar = ({ done, failed, audio }, at) =>
    h(
      "div",
      { title: `${names[at]}: ${told(done, audio, failed)}` },
      h("span.failed", { "--share": failed / most }),
      h("span", { "--share": done / most }),
    );
  const label = `Jobs in each ${unit}, up to ${most}`;
  return [
    h(
      "div.padded",
      h("p.quiet", label),
      h("div.bars", { role: "img", "aria-label": label }, stints.map(bar)),
      axis(names),
    ),
    h("p.caption", told(sum("done"), sum("audio"), sum("failed"))),
  ];
}

/** Rates are taken between this status and the one before. */
function actorTable(now, earlier) {
  if (!now.pools.length) return empty("No actors", "This server analyses in its own process.");
  function row(pool) {
    const before = earlier?.pools.find(({ name }) => name === pool.name);
    const rate = (name) => Math.max(0, pool[name] - before[name]) / ((now.at - earlier.at) / 1000);
    return [
      [capital(pool.name), h("span.quiet", ` ${dotted(pool.role, pool.gpus && "GPU")}`)],
      pool.running === pool.wanted ? `${pool.running}` : `${pool.running} of ${pool.wanted}`,
      number(pool.calls),
      before ? rate("calls").toFixed(1) : "–",
      pool.calls ? `${(pool.seconds / pool.calls).toFixed(2)} s` : "–",
    ];
  }
  return table("Actors", ["Pool", "Running", "Calls", "A second", "Each takes"], now.pools.map(row));
}

function jobRow({
  id,
  name,
  state,
  stage,
  progress,
  recording,
  error,
  accepted_at: accepted,
  ended_at: ended,
}) {
  return [
    state === "done" ? h("a", { href: `#/scene/${recording}` }, name) : name,
    [
      h(`span.state.${state}`, capital(state)),
      " ",
      h("span.quiet", error?.message ?? (stage && `${stage}, ${percent(progress)}`)),
    ],
    h("span.whole", ownTime(accepted)),
    ended && h("span.whole", length((Date.parse(ended) - Date.parse(accepted)) / 1000)),
    !ended && button("", "Cancel", () => send("POST", `/api/jobs/${id}/cancel`)),
  ];
}
