// A field for a concept, with the ontology's suggestions under it.

import { get } from "./api.js";
import { h } from "./dom.js";
import { field, load } from "./widgets.js";
import { dotted, percent, short } from "./words.js";

export function explained({ under, word, odds }) {
  return dotted(odds != null && percent(odds), word && `“${word}”`, under && `under ${short(under)}`);
}

/** The field is called `words`. To pick a suggestion fills it in, and submits its form. */
export function conceptField(label, context, { required = true } = {}) {
  const input = h("input", { name: "words", required, maxlength: 500, autocomplete: "off" });
  const list = h("div.suggestions");
  function option(suggestion) {
    const onclick = () => {
      input.value = suggestion.label;
      input.form.requestSubmit();
    };
    return h("button", { type: "button", onclick }, suggestion.label, h("span.quiet", explained(suggestion)));
  }
  function suggest() {
    load(list, async () => {
      if (!(input.value || context)) return null;
      const found = await get("/api/ontology/suggestions", {
        text: input.value.trim(),
        limit: 8,
        ...context,
      });
      return found.length || !input.value ? found.map(option) : h("p.quiet", "No concept is called so.");
    });
  }
  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [input, ...list.querySelectorAll("button")];
    if (!step) return;
    event.preventDefault();
    stops[stops.indexOf(document.activeElement) + step]?.focus();
  }
  input.oninput = suggest;
  suggest();
  return h("div.stack.tight", { onkeydown }, field(label, input), list);
}

/** Who corrects and answers in this browser. */
export const rater = {
  get name() {
    return localStorage.getItem("rater") || undefined;
  },
  set name(value) {
    localStorage.setItem("rater", value.trim());
  },
};
