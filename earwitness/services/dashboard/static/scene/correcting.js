// Corrections: of one event, of a whole source, or of a selected span. Each can be taken back.

import { get, send } from "../api.js";
import { h } from "../dom.js";
import { bind } from "../keys.js";
import { conceptField, rater } from "../suggestions.js";
import { ask, button, empty, field, table, toast } from "../widgets.js";
import { clock, dotted, ownTime, seconds, span } from "../words.js";

const TIME = String.raw`(\d+:){0,2}\d+([.,]\d+)?`;

export function correcting(state) {
  const { id } = state.scene.recording;
  const base = `/api/scenes/${id}`;
  const made = []; // for each change on this page, the numbers of its corrections
  const numbers = async () => (await get(`${base}/corrections`)).map(({ number }) => number);
  let turn = Promise.resolve();

  /** Event ids change with a correction, so the selection is found again by its times. */
  function adopt(scene, kept) {
    state.setScene(scene);
    const there = state.events.filter(
      (one) => kept && one.start <= kept.start + 0.05 && one.end >= kept.end - 0.05,
    );
    const own = there.filter((one) => one.source.kind === (kept.source?.kind ?? one.source.kind));
    const exact = own.filter((one) => one.end - one.start <= kept.end - kept.start + 0.1);
    const same = (one) => one.source.id === kept.source?.id;
    state.select(exact.find(same) ?? exact.find((one) => one.label) ?? own.find(same) ?? null);
  }

  /** Changes take turns, so that each knows which corrections are its own. */
  function change(message, work, kept = state.selection) {
    const done = turn.then(async () => {
      const before = await numbers();
      const selected = state.selection;
      const scene = await work();
      adopt(scene, state.selection === selected ? kept : state.selection);
      made.push((await numbers()).filter((number) => !before.includes(number)));
      toast(h("span", message), button("", "Undo", undo, { key: "U" }));
    });
    turn = done.catch(() => {});
    return done;
  }

  async function withdraw(number) {
    adopt(await send("DELETE", `${base}/corrections/${number}`), state.selection);
  }

  async function undo() {
    await turn;
    const [last, standing] = [made.pop(), await numbers()];
    for (const number of last ?? []) if (standing.includes(number)) await withdraw(number);
    toast(last ? "Taken back." : "Nothing to take back here. The Corrections tab has the earlier ones.");
  }

  /** A target is an event, or `{ source }` for all of a source's events. */
  function correct(message, action, { source, start, end }, more, kept) {
    const body = { action, source: source.id, start, end, by: rater.name, ...more };
    return change(message, () => send("POST", `${base}/corrections`, body), kept);
  }

  const called = (target) =>
    target.end ? `${target.source.name} at ${clock(target.start)}` : `all of ${target.source.name}`;
  const confirm = (target) => correct(`Confirmed ${called(target)}.`, "confirm", target);
  const reject = (target) => correct(`Rejected ${called(target)}.`, "reject", target, {}, null);

  function retime(event, { start, end }) {
    const message = `Moved ${event.source.name} to ${span({ start, end })}.`;
    return correct(message, "retime", event, { to: [start, end] }, { start, end, source: event.source });
  }

  /** Words that no concept goes by become one, if the box is ticked. */
  function askConcept(title, verb, context, submit) {
    const coin = h(
      "label.row.quiet",
      h("input", { type: "checkbox", name: "coin" }),
      "Add it as a new concept",
    );
    ask(title, [conceptField("What is heard", context), coin], verb, async ({ words, coin }) => {
      if (coin) await send("POST", "/api/ontology/concepts", { label: words });
      await submit(words);
    });
  }

  function rename(target) {
    const context = { recording: id, source: target.source.id };
    const kept = target.end ? { start: target.start, end: target.end } : null;
    askConcept(`Rename ${called(target)}`, "Rename", context, (words) =>
      correct(`Renamed to ${words}.`, "rename", target, { words }, kept),
    );
  }

  function label({ start, end }) {
    askConcept(`Label ${span({ start, end })}`, "Label", null, (words) =>
      change(`Labelled as ${words}.`, () =>
        send("POST", `${base}/labels`, { words, start, end, by: rater.name }),
      ),
    );
  }

  function askTimes(event) {
    const time = (name) =>
      h("input", { name, value: clock(event[name]), pattern: TIME, required: true, title: "Such as 1:02.5" });
    ask(
      `Retime ${called(event)}`,
      [
        h("div.row", field("Start", time("start")), field("End", time("end"))),
        h("p.quiet", "You can also drag either edge of the selected event."),
      ],
      "Retime",
      ({ start, end }) => retime(event, { start: seconds(start), end: seconds(end) }),
    );
  }

  function name({ source }) {
    const input = h("input", { name: "name", value: source.speaker, maxlength: 100, autocomplete: "off" });
    ask(`Who is ${source.name}?`, field("Name", input), "Save", ({ name }) =>
      correct(name ? `Named ${name}.` : "Took the name off.", "name", { source }, { name }),
    );
  }

  function teach({ start, end }) {
    ask(
      `Teach the sound at ${span({ start, end })}`,
      [
        h("p.quiet", "Later analyses listen for it. A few examples from different recordings work best."),
        field(
          "Its name",
          h("input", { name: "label", required: true, maxlength: 100, placeholder: "gate buzzer" }),
        ),
        field("A kind of (optional)", h("input", { name: "parent", maxlength: 100, placeholder: "alarm" })),
      ],
      "Teach",
      async ({ label, parent }) => {
        const lesson = await send("POST", `${base}/lessons`, {
          label,
          parent: parent || null,
          start,
          end,
          by: rater.name,
        });
        adopt(lesson.scene, { start, end });
        toast(`Taught ${lesson.label}: the library has ${lesson.examples} of its examples.`);
      },
    );
  }

  const isSpeaker = ({ source }) => source?.kind === "speech" && state.scene.depth === "scene";
  const isEvent = ({ source, end }) => Boolean(source && end);
  const ACTIONS = [
    ["c", "Confirm", "check", confirm, ({ source }) => source],
    ["r", "Rename", "pen", rename, ({ source }) => source],
    ["e", "Retime", "edges", askTimes, isEvent],
    ["x", "Reject", "close", reject, ({ source }) => source],
    ["w", "Name speaker", "person", name, isSpeaker],
    ["l", "Label", "pen", label, ({ source }) => !source],
    ["t", "Teach", "teach", teach, ({ source, end }) => end && (source?.kind ?? "sound") === "sound"],
  ];
  const onSelection = (act, fits) => () => state.selection && fits(state.selection) && act(state.selection);
  bind(state.signal, ...ACTIONS.map(([key, verb, , act, fits]) => [[key], verb, onSelection(act, fits)]));
  bind(state.signal, [["u"], "Undo", undo]);

  return {
    retime,
    actions: (target) =>
      ACTIONS.filter(([, , , , fits]) => fits(target)).map(([key, verb, symbol, act]) => {
        const all = !target.end && act !== name ? " all" : "";
        return button("", verb + all, () => act(target), { symbol, key: target.end && key.toUpperCase() });
      }),
    async history() {
      const all = await get(`${base}/corrections`);
      if (!all.length)
        return empty(
          "No corrections yet",
          "Select an event to correct it. Corrections outlive a new analysis.",
        );
      const row = (one) => [
        one.text,
        button(".link", span(one), () => state.hear({ start: one.start, end: one.end })),
        h("span.quiet", dotted(one.by, ownTime(one.at))),
        button("", "Withdraw", () => withdraw(one.number)),
      ];
      return table("Corrections", ["Correction", "Time", "Made", ""], all.reverse().map(row));
    },
  };
}
