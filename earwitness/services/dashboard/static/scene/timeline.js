// The transport, the spectrogram and the lanes, under one playhead.

import { fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { setGain } from "../player.js";
import { Spectrogram } from "../spectrogram.js";
import { button, complain } from "../widgets.js";
import { clock } from "../words.js";
import { attachGestures } from "./gestures.js";
import { findingsLane, noveltyLane, ruler, sourceLane } from "./lanes.js";

const MOST_GAIN = 40; // dB; field recordings often peak that far below full scale

export function timeline(state, host) {
  const { player, signal } = state;
  const spectrogram = new Spectrogram(state.media);
  const time = h("span.time", { role: "timer", "aria-label": "Position" });
  const play = h("button.primary.round", { title: "Play or pause (Space)" });
  const [lanes, playhead, marked] = [h("div"), h("div.playhead"), h("div.marked")];
  const pan = h("input.pan", { type: "range", min: 0, step: "any", "aria-label": "Scroll through time" });
  const scale = ruler();
  const picture = h(
    "div.lane.picture",
    h("div.head", legend(spectrogram)),
    h("div.track", spectrogram.element),
  );
  const area = h("div.lanes", scale.element, picture, lanes, h("div.overlay", marked, playhead));
  let [rows, frame, last] = [[], 0, 0];

  function build() {
    const { situations, hits, use_case: useCase } = state.scene;
    rows = [
      ...state.sources.map((source) => sourceLane(state, source, host)),
      host.toggle &&
        state.scene.depth === "scene" &&
        sourceLane(state, { id: "residue", name: "Residue" }, host),
      situations.length > 0 && findingsLane(state, "Situations", situations),
      hits.length > 0 && findingsLane(state, `Hits of ${useCase}`, hits),
      host.novelty && noveltyLane(host.novelty),
    ].filter(Boolean);
    fill(
      lanes,
      rows.map(({ element }) => element),
    );
    mixed();
  }

  function mixed() {
    for (const row of rows) row.mixed?.();
    redraw();
  }

  function redraw() {
    frame ||= requestAnimationFrame(() => {
      const { from, to } = state.view;
      frame = 0;
      for (const part of [scale, spectrogram, ...rows]) part.draw(state.view);
      Object.assign(pan, {
        max: state.duration - (to - from),
        value: from,
        disabled: to - from >= state.duration,
      });
      pan.style.setProperty("--share", (to - from) / state.duration);
      pan.ariaValueText = `${clock(from)} to ${clock(to)}`;
      marked.hidden = !state.selection;
      if (state.selection) place(marked, state.selection.start, state.selection.end);
      tick();
    });
  }

  function place(element, start, end) {
    const { from, to } = state.view;
    element.style.setProperty("--start", (start - from) / (to - from));
    element.style.setProperty("--end", (end - from) / (to - from));
  }

  /** The view turns its page when the playhead runs out of it, and not after the user has scrolled away. */
  function tick() {
    const [at, { from, to }] = [player.position, state.view];
    if (player.playing && from <= last && last <= to && at > to) state.show(at, at + to - from);
    place(playhead, (last = at), at);
    time.textContent = clock(at);
    state.emit("tick");
  }

  let ticking = 0;
  function animate() {
    cancelAnimationFrame(ticking);
    tick();
    if (player.playing) ticking = requestAnimationFrame(animate);
  }

  function showTransport() {
    fill(play, icon(player.playing ? "pause" : "play")).ariaLabel = player.playing ? "Pause" : "Play";
    animate();
  }

  play.disabled = !state.media.duration;
  play.onclick = () => player.toggle()?.catch(complain);
  pan.oninput = () => state.show(+pan.value, +pan.value + state.view.to - state.view.from);
  player.addEventListener("change", showTransport);
  state.on("scene", build);
  state.on("mix", mixed);
  state.on("view selection", redraw);
  attachGestures(area, state, (target) => rows.find(({ element }) => element.contains(target)), host.retime);
  new ResizeObserver(redraw).observe(area);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw, { signal });
  addEventListener("theme", redraw, { signal });
  build();
  showTransport();

  const tool = (label, symbol, key, action) => button("", label, action, { symbol, key, bare: true });
  const transport = h(
    "div.transport",
    play,
    tool("Previous event", "previous", "P", () => state.step(-1)),
    tool("Next event", "next", "N", () => state.step(1)),
    h("span.clock.grows", time, h("span.quiet", ` / ${clock(state.duration)}`)),
    gainSlider(signal),
    h(
      "div.row.tight",
      tool("Zoom out", "minus", "-", () => state.zoom(0.5)),
      tool("Zoom in", "plus", "+", () => state.zoom(2)),
      tool("Show all", "fit", "0", () => state.show(0, state.duration)),
    ),
  );
  return h("section.panel.timeline", { "aria-label": "Timeline" }, transport, host.notice, area, pan);
}

function legend(spectrogram) {
  function onchange({ target }) {
    spectrogram.saliency = target.checked;
    spectrogram.draw();
  }
  return [
    h("span.quiet.swatch.levels", "Spectrogram"),
    h(
      "label.row.quiet",
      { title: "What draws the ear: contrast and surprise" },
      h("span.swatch.glow", "Saliency"),
      h("input", { type: "checkbox", checked: true, onchange }),
    ),
  ];
}

function gainSlider(signal) {
  const shown = h("span.level", "0 dB");
  function oninput({ target }) {
    setGain(+target.value);
    target.ariaValueText = shown.textContent = `${target.value > 0 ? "+" : ""}${target.value} dB`;
  }
  signal?.addEventListener("abort", () => setGain(0)); // the next recording may be a loud one
  const slider = h("input", {
    type: "range",
    min: -20,
    max: MOST_GAIN,
    value: 0,
    "aria-label": "Gain",
    oninput,
  });
  return h("label.row.quiet.gain", "Gain", slider, shown);
}
