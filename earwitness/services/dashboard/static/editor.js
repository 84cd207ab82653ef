// A SPARQL editor: a text area over a coloured copy of its text, in which an error is marked where it lies.

import { fill, h } from "./dom.js";

const TOKENS = new RegExp(
  [
    String.raw`(?<term><[^\s<>]*>|\b[a-z][\w-]*:[\w.:-]*)`,
    String.raw`(?<text>"(?:[^"\\\n]|\\.)*"(?:@[\w-]+)?)`,
    String.raw`(?<comment>#.*)`,
    String.raw`(?<variable>[?$]\w+)`,
    String.raw`(?<keyword>\b[A-Z_]{2,}\b)`,
  ].join("|"),
  "g",
);

function coloured(text) {
  const parts = [];
  let at = 0;
  for (const found of text.matchAll(TOKENS)) {
    const kind = Object.keys(found.groups).find((name) => found.groups[name]);
    parts.push(text.slice(at, found.index), h(`span.${kind}`, found[0]));
    at = found.index + found[0].length;
  }
  return [...parts, text.slice(at)];
}

export function editor(label) {
  const input = h("textarea", {
    "aria-label": label,
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
  });
  const copy = h("pre", { "aria-hidden": true });
  const paint = () => fill(copy, coloured(input.value), "\n");
  input.oninput = paint;
  return {
    element: h("div.editor", copy, input),
    input,
    set(text) {
      input.value = text;
      paint();
    },
    /** Both count from 1, and the column counts characters. */
    point(line, column) {
      const lines = input.value.split("\n");
      const before = [
        ...lines.slice(0, line - 1),
        [...(lines[line - 1] ?? "")].slice(0, column - 1).join(""),
      ].join("\n");
      const [word] = input.value.slice(before.length).match(/^\S*/);
      fill(
        copy,
        coloured(before),
        h("mark", word),
        coloured(input.value.slice(before.length + word.length)),
        "\n",
      );
      input.focus();
      input.setSelectionRange(before.length, before.length);
    },
  };
}
