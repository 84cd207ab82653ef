// A stored scene: the scene view, with what takes the server.

import { get, mediaOf, sceneLink, send } from "../api.js";
import { hitList } from "../clips.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { bind } from "../keys.js";
import { correcting } from "../scene/correcting.js";
import { State } from "../scene/state.js";
import { stemsOf } from "../scene/stems.js";
import { sceneView } from "../scene/view.js";
import { ask, button, empty, toast } from "../widgets.js";
import { capital, fileName, span } from "../words.js";

const EXPORTS = {
  json: "Scene file (JSON)",
  html: "Web page with audio",
  audacity: "Audacity labels",
  raven: "Raven selections",
  vtt: "WebVTT captions",
  rttm: "RTTM speaker turns",
  dcase: "DCASE events",
  jams: "JAMS",
  turtle: "Turtle (RDF)",
};
const WHOLE = 120; // seconds up to which a link to a moment still shows the whole recording
const CONTEXT = 15; // seconds on each side of that moment otherwise

export async function page({ id, parameters, signal }) {
  const [scene, novelty] = await Promise.all(
    ["", "/novelty"].map((part) => get(`/api/scenes/${id}${part}`, {}, signal)),
  );
  const base = `/api/scenes/${scene.recording.id}`;
  const state = new State(scene, mediaOf(scene.recording.id, scene.recording.duration, signal), signal);
  const [stems, corrections] = [stemsOf(state), correcting(state)];
  let example = null;

  async function similar() {
    if (!example)
      return empty("Find what sounds alike", "Select an event or a span, and choose Find similar.");
    const { source, start, end } = example;
    const hits = await get(`${base}/similar`, { source: source?.id, start, end }, signal);
    const like = [source?.name, end && span(example)].filter(Boolean).join(" at ");
    if (!hits.length) return empty("Nothing to compare with", "The library holds no other analysed sound.");
    return [h("p.quiet.caption", `Most like ${like}`), h("div.scrolls.capped", hitList(hits))];
  }

  async function findSimilar(target) {
    example = target;
    await view.open("Similar");
    view.element.querySelector(".tabpanel").scrollIntoView({ block: "nearest" });
  }

  const actions = (target) => [
    corrections.actions(target),
    button("", "Find similar", () => findSimilar(target), { symbol: "similar", key: target.end && "F" }),
  ];
  const view = sceneView(state, {
    ...stems,
    novelty,
    retime: corrections.retime,
    tools: [exportMenu(base, stems, signal), deleteButton(base, scene)],
    tabs: { Similar: similar, Corrections: corrections.history },
    selectionActions: actions,
    sourceActions: (source) => actions({ source }),
  });
  bind(signal, [["f"], "Find similar", () => state.selection && findSimilar(state.selection)]);
  goTo(state, parameters);
  state.on("selection", () => {
    const { start, end, source } = state.selection ?? {};
    clearTimeout(state.linking); // a drag changes it faster than browsers allow
    const link = sceneLink({ recording: id, start, end, source: source?.id });
    state.linking = setTimeout(() => signal.aborted || history.replaceState(null, "", link), 200);
  });
  document.title = `${fileName(scene.recording.path)} · Earwitness`;
  return view.element;
}

/** A link names its moment by seconds (`t`, `end`), by the clock (`at`), or by a `source` or an `event`. */
function goTo(state, { t, end, at, source, event }) {
  const started = state.scene.recording.started_at;
  const start = t ? +t : at && started ? (Date.parse(at) - Date.parse(started)) / 1000 : NaN;
  const own = state.events.filter((one) => !source || one.source.id === source);
  const covers = (one) => source && one.start <= start && start < one.end;
  const found =
    own.find(({ id }) => id === event) ??
    own.find((one) => Math.abs(one.start - start) < 0.05 && !(Math.abs(one.end - end) > 0.05)) ??
    (source && Number.isNaN(start) ? own[0] : own.find(covers));
  const moment = found ?? (start >= 0 && { start, end: +end > start ? +end : start });
  if (!moment || moment.start >= state.duration) return;
  if (moment.end > moment.start) state.select(moment);
  state.player.seek(start >= 0 ? start : moment.start);
  if (state.duration > WHOLE) state.frame(moment, CONTEXT);
}

function exportMenu(base, stems, signal) {
  const links = Object.entries(EXPORTS).map(([format, label]) =>
    h("a", { href: `${base}/exports/${format}`, download: true }, label),
  );
  const layers = ["speech", "music", "sound"].map((id) =>
    button("", `${capital(id)} layer (WAV)`, () => stems.download({ id, name: `${id} layer` })),
  );
  const original = h("a", { href: `${base}/audio`, download: true }, "The recording");
  const menu = h(
    "details.menu",
    h("summary", icon("download"), "Export"),
    h("div", links, h("hr"), original, layers),
  );
  menu.onkeydown = ({ key }) => key === "Escape" && (menu.open = false);
  addEventListener("click", ({ target }) => menu.firstChild.contains(target) || (menu.open = false), {
    signal,
  });
  return menu;
}

function deleteButton(base, scene) {
  const name = fileName(scene.recording.path);
  const warning = h(
    "p",
    "Its scene, corrections and stems go for good, and so does an uploaded copy. Your own file stays.",
  );
  async function remove() {
    await send("DELETE", base);
    location.hash = "#/";
    toast(`Deleted ${name}.`);
  }
  return button("", "Delete", () => ask(`Delete ${name}?`, warning, "Delete", remove), {
    symbol: "bin",
    bare: true,
  });
}
