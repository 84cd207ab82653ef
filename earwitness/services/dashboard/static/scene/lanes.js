// The rows of the timeline. Each has a head, a canvas and a way to draw the stretch in view.

import { brush, h } from "../dom.js";
import { icon } from "../icons.js";
import { button } from "../widgets.js";
import { clock, percent } from "../words.js";
import { gist } from "./facts.js";

const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];
const TICK_ROOM = 80; // pixels for each label
const INSET = 7; // pixels above and below a bar

function row(selector, head, label, paint, more = {}) {
  const canvas = h("canvas", { role: "img", "aria-label": label });
  function draw({ from, to }) {
    const tools = brush(canvas);
    paint({ ...tools, from, to, x: (time) => ((time - from) / (to - from)) * tools.width });
  }
  return { element: h(`div.lane${selector}`, h("div.head", head), h("div.track", canvas)), draw, ...more };
}

export function ruler() {
  return row(".ruler", null, "Time", ({ context, width, height, from, to, x }) => {
    const tick = TICKS.find((one) => (one / (to - from)) * width >= TICK_ROOM) ?? TICKS.at(-1);
    for (let count = Math.floor(from / tick); count * tick < to; count++) {
      const [left, text] = [Math.round(x(count * tick)), clock(count * tick, tick < 1 ? 1 : 0)];
      context.fillRect(left, height - 14, 1, 14);
      if (left + 6 + context.measureText(text).width < width) context.fillText(text, left + 5, height - 6);
    }
  });
}

function bars({ context, width, height, style, from, to, x }, events, selection, caption) {
  const { color, caretColor: ink } = style;
  for (const event of events) {
    if (event.end < from || event.start > to) continue;
    const left = Math.max(x(event.start), -8);
    const wide = Math.max(Math.min(x(event.end), width + 8) - left, 1.5);
    context.fillStyle = color;
    if (wide < 6 && event !== selection) {
      context.fillRect(left, INSET, wide, height - 2 * INSET);
      continue;
    }
    context.beginPath();
    context.roundRect(left + 0.5, INSET + 0.5, wide - 1, height - 2 * INSET - 1, 4);
    context.globalAlpha = 0.1 + 0.22 * event.confidence;
    context.fill();
    context.globalAlpha = 1;
    context.strokeStyle = event === selection ? ink : color;
    context.lineWidth = event === selection ? 2 : 1;
    context.setLineDash(event.confidence < 0.5 ? [3, 3] : []);
    context.stroke();
    if (wide < 36) continue;
    context.fillStyle = ink;
    context.fillText(fitted(context, caption(event), wide - 14), Math.max(left, 0) + 7, height / 2 + 4);
  }
}

function fitted(context, text, room) {
  const needed = context.measureText(text).width;
  return needed <= room ? text : `${text.slice(0, Math.max(0, (text.length * room) / needed - 2)).trim()}…`;
}

/** `host` says what solo, mute, the download and the name do. */
export function sourceLane(state, source, host) {
  const { id, name, events = [] } = source;
  const toggle = (set, letter, verb) => {
    const properties = { "aria-label": `${verb} ${name}`, title: `${verb} (${letter})`, "data-set": set };
    return button(`.toggle.${set}`, letter, () => host.toggle(state[set], id), properties);
  };
  const toggles = host.toggle ? [toggle("solo", "S", "Solo"), toggle("muted", "M", "Mute")] : [];
  const save = { title: "Download the stem", "aria-label": `Download the stem of ${name}` };
  const facts = source.kind ? gist(source) : "What no source explains";
  const head = [
    h(
      "div.row",
      source.kind
        ? button(".link.dot", name, () => host.portray(source), { title: name })
        : h("span.dot", name),
      h("span.quiet.grows", source.kind && percent(source.confidence)),
      toggles,
      host.download && button(".toggle", icon("download"), () => host.download(source), save),
    ),
    h("p.gist", { title: facts }, facts),
  ];
  const caption = (event) => (event.label ? "✓ " : "") + (event.text ?? name);
  const paint = (tools) => bars(tools, events, state.selection, caption);
  function mixed() {
    lane.element.classList.toggle("silent", !state.audible(id));
    for (const one of toggles) one.ariaPressed = state[one.dataset.set].has(id);
  }
  const lane = row(`.source.${source.colour ?? "plain"}`, head, `Events of ${name}`, paint, {
    events,
    mixed,
  });
  return lane;
}

export function findingsLane(state, title, findings) {
  const events = findings.map((one) => ({ ...one }));
  const paint = (tools) => bars(tools, events, state.selection, ({ label }) => label);
  return row(".slim.plain", h("span.quiet", title), title, paint, { events });
}

export function noveltyLane({ moments }) {
  return row(
    ".slim.novel",
    h("span.quiet", "Novelty"),
    "Novelty of each moment",
    ({ context, height, x }) => {
      for (const { start, end, score } of moments) {
        const tall = 2 + (height - 6) * score ** 4; // familiar sounds spread evenly, so only the top matters
        context.globalAlpha = 0.25 + 0.6 * score ** 4;
        context.fillRect(x(start), height - tall, Math.max(x(end) - x(start), 1.5), tall);
      }
    },
  );
}
