// The scene view, with or without a server. `host` brings what differs: stems, corrections and exports.

import { fill, h } from "../dom.js";
import { bind } from "../keys.js";
import { button, empty, load, novelty, pager, table, tabs } from "../widgets.js";
import { capital, clock, dotted, fileName, localTime, origin, percent, span } from "../words.js";
import { phrases, portrait } from "./facts.js";
import { graph } from "./graph.js";
import { timeline } from "./timeline.js";
import { trace } from "./trace.js";
import { transcript } from "./transcript.js";

const EVENTS_A_PAGE = 100;
const JUMP = 5; // seconds for an arrow key; with Shift it is a second

export function sceneView(state, host) {
  const details = tabs("Details", {
    Graph: () => graph(state),
    Sources: () => sources(state, host),
    Events: () => events(state),
    Trace: () => trace(state),
    ...host.tabs,
  });
  async function portray({ id }) {
    await details.open("Sources");
    document.getElementById(`source-${id}`).focus();
  }
  state.on("scene", details.open);
  details.open();
  bindKeys(state, host);
  const element = h(
    "div.scene",
    heading(state, host),
    timeline(state, { ...host, portray }),
    selectionBar(state, host),
    h("div.beneath", transcript(state), details.element),
  );
  return { element, open: details.open };
}

function heading(state, host) {
  const [about, description, facts] = [state.scene.recording, h("p.lead"), h("p.quiet.row")];
  function show() {
    const { setting, depth, answers } = state.scene;
    const level = about.levels && `${about.levels.LAeq} ${about.levels.unit} LAeq`;
    const missing = answers.filter(({ sources }) => !Object.keys(sources).length).map(({ words }) => words);
    const length = clock(about.duration, 0) + (about.channel ? `, channel ${about.channel}` : "");
    const parts = [length, origin(about), level, setting && capital(setting.label)];
    const notes = [
      depth === "events" && "Quick pass",
      missing.length > 0 && `Not heard: ${missing.join(", ")}`,
    ];
    fill(facts, h("span", dotted(...parts, notes)), host.novelty && novelty(host.novelty.score));
    fill(description, state.scene.description);
  }
  state.on("scene", show);
  show();
  const title = h("div.grows", h("h1", { title: about.path }, fileName(about.path)), facts);
  return h("div.stack.tight", h("div.title-row", title, h("div.row", host.tools)), description);
}

function sources(state, host) {
  if (!state.sources.length) return empty("Nothing is heard");
  return h(
    "div.scrolls.capped",
    { tabindex: 0 },
    state.sources.map((one) => portrait(one, host.sourceActions?.(one))),
  );
}

function events(state) {
  if (!state.events.length) return empty("Nothing is heard");
  const row = (event) => [
    button(".link", span(event), () => state.hear(event)),
    h(`span.dot.${event.source.colour}`, event.source.name),
    event.label ? "✓" : percent(event.confidence),
    event.level?.toFixed(1),
    dotted(event.at && localTime(event.at), phrases(event.states)),
  ];
  const place = h("div.events");
  function page(offset) {
    const rows = state.events.slice(offset, offset + EVENTS_A_PAGE).map(row);
    return [
      table("Events", ["Time", "Source", "Sure", "LAeq", "Notes"], rows),
      pager(offset, EVENTS_A_PAGE, state.events.length, (to) => load(place, () => page(to))),
    ];
  }
  return fill(place, page(0));
}

function selectionBar(state, host) {
  const [about, actions] = [h("p.grows", { role: "status" }), h("div.row")];
  const bar = h("section.selection", { "aria-label": "Selection" }, about, actions);
  function show() {
    const chosen = state.selection;
    bar.classList.toggle("idle", !chosen);
    if (!chosen) {
      fill(
        about,
        h(
          "span.quiet",
          "Click an event to hear it, or drag over the spectrogram to select. ? lists the keys.",
        ),
      );
      return fill(actions);
    }
    const { source, label } = chosen;
    const name = source ? h(`strong.dot.${source.colour}`, source.name) : h("strong", label ?? "Selection");
    const word = source && label && dotted(`✓ ${label.by ? `by ${label.by}` : "by a person"}`);
    const sure = word || (chosen.confidence != null && `${percent(chosen.confidence)} sure`);
    fill(about, name, " ", h("span.quiet", dotted(span(chosen), sure, phrases(chosen.states ?? {}))));
    const focused = [...actions.children].indexOf(document.activeElement);
    fill(
      actions,
      button("", "Play", () => state.hear(chosen), { symbol: "play", key: "Enter" }),
      host.selectionActions?.(chosen),
      button("", "Clear the selection", () => state.select(null), {
        symbol: "close",
        bare: true,
        key: "Esc",
      }),
    );
    actions.children[focused]?.focus();
  }
  state.on("selection", show);
  show();
  return bar;
}

function bindKeys(state, host) {
  const { player } = state;
  const ofSource = (action) => () => state.selection?.source && action(state.selection.source.id);
  function jump(time) {
    const playing = player.seek(time);
    state.reveal({ start: player.position, end: player.position });
    return playing;
  }
  function mark(key) {
    const at = +player.position.toFixed(1);
    const { start = 0, end = state.duration } = state.selection?.source ? {} : (state.selection ?? {});
    const marked =
      key === "i"
        ? { start: at, end: end > at ? end : state.duration }
        : { start: start < at ? start : 0, end: at };
    if (marked.start < marked.end) state.select(marked);
  }
  const nudge = (key, event) =>
    jump(player.position + (key === "ArrowLeft" ? -1 : 1) * (event.shiftKey ? 1 : JUMP));
  bind(
    state.signal,
    [[" "], "Play or pause", () => player.toggle()],
    [["Enter"], "Play the selection", () => state.selection && state.hear(state.selection)],
    [["n", "p"], "Next or previous event", (key) => state.step(key === "n" ? 1 : -1)],
    [["ArrowLeft", "ArrowRight"], "Back or on by 5 s; with Shift, 1 s", nudge],
    [["Home"], "To the start", () => jump(0)],
    [["+", "=", "-"], "Zoom in or out", (key) => state.zoom(key === "-" ? 0.5 : 2)],
    [["z"], "Zoom to the selection", () => state.selection && state.frame(state.selection)],
    [["0"], "Show all", () => state.show(0, state.duration)],
    [["i", "o"], "Start or end a selection at the playhead", mark],
    [["Escape"], "Clear the selection", () => state.select(null)],
  );
  if (!host.toggle) return;
  bind(
    state.signal,
    [["s"], "Solo the selected source", ofSource((id) => host.toggle(state.solo, id))],
    [["m"], "Mute it", ofSource((id) => host.toggle(state.muted, id))],
  );
}
