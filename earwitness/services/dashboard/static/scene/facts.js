// A source's traits, states and attributes: in a few words beside its lane, and in full.

import { h } from "../dom.js";
import { capital, counted, dotted, length, percent, spaced } from "../words.js";

const PHRASES = {
  voice_type: "sounds #",
  emotion: "sounds #",
  language: "language #",
  words_per_minute: "# words a minute",
  tempo: "# BPM",
  arousal: "# arousal",
  rate: "# pace",
  loudness: "# voice",
};
const MINOR = ["arousal", "rate", "loudness"]; // left out of the few words, where attributes say as much
const UNITS = { db: "dB", hz: "Hz", s: "s" };

const listed = (estimates) =>
  Object.entries(estimates).flatMap(([name, own]) => [own].flat().map((one) => [name, one]));

export function phrases(estimates) {
  const major = listed(estimates).filter(([name]) => !MINOR.includes(name));
  return major.map(([name, { value }]) => (PHRASES[name] ?? "#").replace("#", () => value));
}

export function gist(source) {
  const terms = Object.values(source.attributes).filter((value) => typeof value === "string");
  return dotted(phrases(source.traits), phrases(source.states), terms);
}

function measured([name, value]) {
  const [, stem, unit] = name.match(/(.+)_(db|hz|s)$/) ?? [];
  return unit ? [`${stem} (${UNITS[unit]})`, `${value}`] : [name, `${value}`];
}

function group(title, rows) {
  const row = ([name, value, sure]) => [
    h("dt", capital(spaced(name))),
    h("dd", `${value}`, sure != null && h("span.quiet", ` ${percent(sure)}`)),
  ];
  return rows.length > 0 && h("div", h("h3", title), h("dl.facts", rows.map(row)));
}

function levelRows(levels) {
  return levels ? ["LAeq", "Lmax", "L10", "L90"].map((name) => [name, `${levels[name]} ${levels.unit}`]) : [];
}

export function portrait(source, actions) {
  const estimates = (own) => listed(own).map(([name, { value, confidence }]) => [name, value, confidence]);
  const heard = source.events.reduce((sum, { start, end }) => sum + end - start, 0);
  const summary = dotted(
    `${percent(source.confidence)} sure`,
    counted(source.events.length, "event"),
    length(heard),
    source.saliency != null && `${percent(source.saliency)} of the saliency`,
  );
  return h(
    `article.portrait.${source.colour}`,
    { id: `source-${source.id}`, tabindex: -1 },
    h("div.row", h("h2.dot", source.name), h("span.quiet.grows", summary)),
    h(
      "div.groups",
      group("Traits", estimates(source.traits)),
      group("States", estimates(source.states)),
      group(
        "Or perhaps",
        Object.entries(source.alternatives).map(([label, odds]) => [label, percent(odds)]),
      ),
      group("Levels", levelRows(source.levels)),
      group("Attributes", Object.entries(source.attributes).map(measured)),
    ),
    actions && h("div.row", actions),
  );
}
