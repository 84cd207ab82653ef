// What each agent did in each round, and with which models.

import { h } from "../dom.js";
import { empty, table } from "../widgets.js";
import { capital } from "../words.js";

const AGENTS = ["interpretation", "decomposition", "understanding", "ontology"];
const DEEDS = {
  request: "Admitted",
  review: "Gave new leads for",
  salience: "Weighed the saliency of",
  split: "Split",
  extraction: "Pulled out",
  measurement: "Measured",
  metering: "Metered",
  verdicts: "Judged",
  naming: "Named",
  transcript: "Transcribed",
  portrayal: "Portrayed",
  matching: "Matched the words to",
  priors: "Set expectations for",
  grounding: "Grounded",
  answering: "Answered for",
  narrowing: "Narrowed",
  relating: "Related the sources of",
  inference: "Applied the rules to",
  description: "Described",
};
const NAMED = 4; // targets; more are counted

export function trace(state) {
  const { trace: entries, models } = state.scene;
  if (!entries.length) return empty("No trace", "This scene came without one.");
  function deed([edit, own]) {
    const names = own.map(
      ({ target }) => state.source(target)?.name ?? (/^s\d/.test(target) ? target : `the ${target}`),
    );
    const used = new Set(own.flatMap(({ model }) => model?.split(", ") ?? []));
    return h(
      "p.deed",
      h("strong", DEEDS[edit] ?? capital(edit)),
      ` ${names.length > NAMED ? `${names.length} sources` : names.join(", ")}`,
      h(
        "span.quiet",
        { title: [...used].join("\n") },
        [...used].map((name) => name.replace(/.*\/|@.*/g, "")).join(", "),
      ),
    );
  }
  const cell = (own, name) =>
    [
      ...Map.groupBy(
        own.filter(({ agent }) => agent === name),
        ({ edit }) => edit,
      ),
    ].map(deed);
  const rounds = [...Map.groupBy(entries, ({ round }) => round)];
  const rows = rounds.map(([round, own]) => [`${round}`, ...AGENTS.map((name) => cell(own, name))]);
  const slots = Object.entries(models).map(([slot, name]) => [h("dt", slot), h("dd", name)]);
  return h(
    "div.trace",
    table("Trace", ["Round", ...AGENTS.map(capital)], rows),
    h("details.padded", h("summary", "Models"), h("dl.facts", slots)),
  );
}
