// What is said, turn by turn. It follows the playhead, and a click plays on from a turn.

import { fill, h } from "../dom.js";
import { panel } from "../widgets.js";
import { clock } from "../words.js";

const BATCH = 50; // turns in a block, which the browser lays out only when it comes into view

export function transcript(state) {
  const list = h("div.turns.scrolls", { tabindex: 0, role: "group", "aria-label": "Turns" });
  const find = h("input", {
    type: "search",
    placeholder: "Find words",
    "aria-label": "Find in the transcript",
  });
  const element = panel([h("h2.grows", "Transcript"), find], list);
  let [turns, sounding] = [[], []];

  function turn(event) {
    const onclick = () => getSelection().isCollapsed && state.hear(event, { onwards: true });
    const line = h(
      `div.turn.${event.source.colour}`,
      { onclick },
      h("span.quiet", clock(event.start, 0)),
      h("p", h("strong", event.source.name), h("bdi", event.text)),
    );
    return { event, line };
  }

  function build() {
    const spoken = state.events.filter(({ text }) => text);
    const words = find.value.trim().toLowerCase();
    element.hidden = !spoken.length;
    turns = spoken
      .filter(({ text, source }) => `${source.name} ${text}`.toLowerCase().includes(words))
      .map(turn);
    const blocks = [];
    for (let first = 0; first < turns.length; first += BATCH) {
      blocks.push(
        h(
          "div.block",
          turns.slice(first, first + BATCH).map(({ line }) => line),
        ),
      );
    }
    fill(list, blocks.length ? blocks : h("p.empty", "Nobody says that."));
    follow();
  }

  function follow() {
    const at = state.player.position;
    const now = turns.filter(({ event }) => event.start <= at && at < event.end).map(({ line }) => line);
    if (now.length === sounding.length && now.every((line, index) => line === sounding[index])) return;
    for (const line of sounding) line.ariaCurrent = null;
    for (const line of (sounding = now)) line.ariaCurrent = "true";
    if (!now.length || list.matches(":hover")) return;
    const { top } = now.at(-1).getBoundingClientRect();
    list.scrollTop += top - list.getBoundingClientRect().top - list.clientHeight / 3;
  }

  find.oninput = build;
  state.on("scene", build);
  state.on("tick", follow);
  build();
  return element;
}
