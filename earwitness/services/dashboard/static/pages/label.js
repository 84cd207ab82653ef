// Active labelling: the clips that would teach the most, one at a time, with a key for each answer.

import { get, mediaOf, sceneLink, send } from "../api.js";
import { playButton } from "../clips.js";
import { fill, h } from "../dom.js";
import { bind } from "../keys.js";
import { silence } from "../player.js";
import { Spectrogram } from "../spectrogram.js";
import { conceptField, explained, rater } from "../suggestions.js";
import { button, complain, empty, form, load, panel, table, toast } from "../widgets.js";
import { counted, dotted, number, percent, span } from "../words.js";

const ROUND = 8; // questions between two fits

export async function page({ signal }) {
  const [place, standing, raters] = [
    h("section.panel.question", { "aria-label": "Question" }),
    h("div"),
    h("div"),
  ];
  const [asked, waiting] = [[], []];
  let [current, answering] = [null, false];

  async function next(sound) {
    if (!waiting.length) {
      const round = await send("POST", "/api/labelling/rounds", { rater: rater.name, count: ROUND });
      waiting.push(...round.questions);
      fill(standing, progress(round));
      load(raters, raterTable, { quietly: true });
    }
    if (!(current = waiting[0]))
      return empty("Nothing is in doubt", "New questions come with new recordings.");
    const stems = await get(`/api/scenes/${current.recording}/stems`, {}, signal);
    const shown = question(
      current,
      stems.includes(current.source),
      { answer, back: asked.length > 0 && back },
      signal,
    );
    if (sound && !signal.aborted) shown.play.click();
    current.play = shown.play;
    return shown.content;
  }

  async function answer(words) {
    if (!current || answering) return;
    answering = true;
    try {
      const { label } = await send("POST", "/api/labelling/answers", {
        rater: rater.name,
        recording: current.recording,
        clip: current.clip,
        words,
      });
      toast(
        words === null
          ? "Skipped."
          : `Answered ${words}.${label && label !== words ? ` It now counts as ${label}.` : ""}`,
      );
      asked.push(waiting.shift());
      silence();
      await load(place, () => next(true));
    } finally {
      answering = false;
    }
  }

  function back() {
    if (!asked.length || answering) return;
    waiting.unshift(asked.pop());
    return load(place, () => next(true));
  }

  async function acceptAll() {
    fill(standing, progress(await send("POST", "/api/labelling/acceptance")));
    toast("The confident guesses of the whole library are accepted.");
  }

  const pick = (key) => current?.suggestions[key - 1] && answer(current.suggestions[key - 1].label);
  bind(
    signal,
    [[" "], "Play or pause", () => current?.play.click()],
    [[..."123456"], "Answer with that suggestion", pick],
    [["0"], "Nothing is there", () => answer("nothing")],
    [["s"], "Cannot tell", () => answer(null)],
    [["/"], "Type another answer", () => place.querySelector("input")?.focus()],
    [["b"], "Back to the last question", back],
  );
  load(place, () => next(false));
  const who = h(
    "p.quiet.grows",
    rater.name ? `Answering as ${rater.name}` : "With several raters, give your name at the top right.",
  );
  const whole = h("footer", button("", "Accept across the whole library", acceptAll));
  const aside = h("div.stack", panel(h("h2", "Progress"), standing, whole), panel(h("h2", "Raters"), raters));
  return [h("div.title-row", h("h1", "Label"), who), h("div.split.aside-last.wide", place, aside)];
}

function question(
  { recording, name, source, start, end, suggestions, second_opinion: again },
  hasStem,
  { answer, back },
  signal,
) {
  const clip = { recording, start, end };
  const spectrogram = Object.assign(new Spectrogram(mediaOf(recording, end, signal)), { saliency: false });
  new ResizeObserver(() => spectrogram.draw({ from: start, to: end })).observe(spectrogram.element);
  const play = playButton(clip, "the clip");
  play.classList.replace("bare", "primary");
  const alone = playButton(clip, "it alone", [source]);
  const warn = () => toast("Separating the sources first, which takes a second analysis.");
  if (!hasStem) alone.addEventListener("click", warn, { once: true });
  const option = (key, label, words, detail) =>
    button(".answer", [h("kbd", key), h("span.grows", label, h("span.quiet", detail))], () => answer(words));
  const content = [
    h(
      "header",
      play,
      h(
        "div.grows",
        h("h2", "What is this sound?"),
        h(
          "p.quiet",
          h("a", { href: sceneLink({ ...clip, source }) }, name),
          ` · ${dotted(span(clip), again && "a second opinion")}`,
        ),
      ),
      h("span.row.quiet", "Alone", alone),
      back && button("", "Back", back, { key: "B" }),
    ),
    spectrogram.element,
    h(
      "div.answers",
      suggestions.map((one, at) => option(`${at + 1}`, one.label, one.label, explained(one))),
      option("0", "Nothing is there", "nothing"),
      option("S", "Cannot tell", null),
    ),
    form(".padded.other", ({ words }) => answer(words), conceptField("Something else", null)),
  ];
  return { content, play };
}

function progress({ clips, labelled, accepted, renamed, open }) {
  const parts = [
    ["people", labelled, "Labelled by people"],
    ["accepted", accepted, "Confident guesses accepted"],
    ["open", open, "In doubt"],
  ];
  return h(
    "div.padded.stack.tight",
    h(
      "div.shares",
      { "aria-hidden": true },
      parts.map(([name, count]) => h(`span.${name}`, { "--count": count })),
    ),
    parts.map(([name, count, label]) =>
      h("p.row", h(`span.dot.grows.${name}`, label), h("strong", number(count))),
    ),
    h(
      "p.quiet",
      `Of ${counted(clips, "clip")} looked at. ${number(renamed)} of the accepted got another name.`,
    ),
  );
}

async function raterTable() {
  const raters = await get("/api/labelling/raters");
  if (!raters.length) return empty("No answers yet");
  function row({ name, answers, agreement, trust, stated }) {
    const input = h("input.short", {
      type: "number",
      min: 5,
      max: 99,
      value: stated && Math.round(100 * stated),
      "aria-label": `Trust to start from for ${name}, in percent`,
    });
    input.onchange = async () => {
      if (!input.reportValidity()) return;
      await send("PUT", "/api/labelling/raters", { name, trust: input.value / 100 || null }).catch(complain);
      load(input.closest(".scrolls").parentNode, raterTable);
    };
    return [name, number(answers), agreement == null ? "–" : percent(agreement), percent(trust), input];
  }
  return table("Raters", ["Name", "Answers", "Agrees", "Trust", "From"], raters.map(row));
}
