// What the parts of the scene view share: the scene, the stretch in view, the selection and the mix.

import { Player } from "../player.js";
import { complain } from "../widgets.js";
import { short } from "../words.js";

const NARROWEST = 1; // seconds in view
const SHADES = { speech: 4, music: 1, sound: 6 }; // that base.css has for each kind

/** For each of a scene's sources, the class that gives its colour. */
export function colours(sources) {
  const seen = { speech: 0, music: 0, sound: 0 };
  return sources.map(({ kind }) => `${kind}-${seen[kind]++ % SHADES[kind]}`);
}

function nameOf(scene, source) {
  if (source.speaker) return source.speaker;
  if (source.kind === "speech" && scene.depth === "scene") {
    return `Speaker ${scene.sources.filter(({ kind }) => kind === "speech").indexOf(source) + 1}`;
  }
  const label = short(source.concept?.label ?? source.kind);
  return source.unknown && source.concept.id !== "ew:UnknownSound"
    ? `Unknown (${label.toLowerCase()})`
    : label;
}

/** It sends `scene`, `view`, `selection` and `mix`. A selection is an event with its source, or a bare span. */
export class State extends EventTarget {
  selection = null;
  solo = new Set();
  muted = new Set();

  constructor(scene, media, signal) {
    super();
    Object.assign(this, { media, signal, duration: scene.recording.duration, player: new Player(media) });
    this.view = { from: 0, to: this.duration };
    this.setScene(scene);
  }

  on(types, listener) {
    for (const type of types.split(" ")) this.addEventListener(type, () => listener());
  }

  emit(type) {
    this.dispatchEvent(new Event(type));
  }

  setScene(scene) {
    const classes = colours(scene.sources);
    this.scene = scene;
    this.sources = scene.sources.map((one, at) => ({
      ...one,
      name: nameOf(scene, one),
      colour: classes[at],
    }));
    for (const source of this.sources) source.events = source.events.map((event) => ({ ...event, source }));
    this.events = this.sources
      .flatMap(({ events }) => events)
      .sort((a, b) => a.start - b.start || a.end - b.end);
    this.emit("scene");
  }

  source(id) {
    return this.sources.find((source) => source.id === id);
  }

  show(from, to) {
    const wide = Math.min(Math.max(to - from, NARROWEST), this.duration);
    from = Math.min(Math.max(from, 0), this.duration - wide);
    this.view = { from, to: from + wide };
    this.emit("view");
  }

  /** The time `around` keeps its place. By default that is the playhead, if it is in view. */
  zoom(factor, around) {
    const [{ from, to }, at] = [this.view, this.player.position];
    around ??= from <= at && at <= to ? at : (from + to) / 2;
    factor = Math.min(factor, (to - from) / Math.min(NARROWEST, this.duration));
    this.show(around - (around - from) / factor, around + (to - around) / factor);
  }

  reveal({ start, end }) {
    const { from, to } = this.view;
    if (start < from || start >= to || (end > to && end - start < 0.9 * (to - from))) {
      this.show(start - 0.1 * (to - from), start + 0.9 * (to - from));
    }
  }

  /** With as much around it as gives a context. */
  frame({ start, end }, margin = 0.1 * (end - start)) {
    this.show(start - margin, end + margin);
  }

  select(selection) {
    this.selection = selection;
    this.emit("selection");
  }

  /** Selects it, and plays it to its end or, with `onwards`, to the recording's. */
  hear(selection, { onwards = false } = {}) {
    this.select(selection);
    this.reveal(selection);
    if (this.media.duration <= selection.start) return;
    this.player.play(selection.start, onwards ? undefined : selection.end).catch(complain);
  }

  /** From the selected event, or else from the playhead. With solos, only those sources count. */
  step(direction) {
    const events = this.events.filter(
      (e) => !this.solo.size || this.solo.has(e.source.id) || e === this.selection,
    );
    const at = this.player.position;
    const near = direction > 0 ? events.find((e) => e.start >= at) : events.findLast((e) => e.start < at);
    const next = this.selection?.source ? events[events.indexOf(this.selection) + direction] : near;
    if (next) this.hear(next);
  }

  audible(id) {
    return this.solo.size ? this.solo.has(id) : !this.muted.has(id);
  }

  toggle(set, id) {
    if (!set.delete(id)) set.add(id);
    this.remix();
  }

  remix() {
    const stems = [...this.sources.map(({ id }) => id), "residue"].filter((id) => this.audible(id));
    this.emit("mix");
    this.player.mix(this.solo.size || this.muted.size ? stems : null).catch(complain);
  }
}
