// The parts that every page is made of.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { number, percent } from "./words.js";

const TOAST_MS = 8000; // long enough to reach for Undo
const NOVEL = 0.9; // the score from which a scene is called novel

/** A click that starts slow work marks the button as busy, and a failure becomes a toast. */
export function button(selector, label, action, { symbol, bare, key, ...properties } = {}) {
  const element = h(
    `button${selector}${bare ? ".bare" : ""}`,
    {
      type: "button",
      title: key ? `${label} (${key})` : bare && label,
      "aria-label": bare ? label : null,
      ...properties,
    },
    symbol && icon(symbol),
    !bare && label,
  );
  element.onclick = () => busy(element, () => action(element)).catch(complain);
  return element;
}

async function busy(element, work) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await work();
  } finally {
    element.ariaBusy = null;
  }
}

export function complain(error) {
  if (error.name !== "AbortError") toast(problem(error));
}

export function toast(...content) {
  const shelf =
    document.querySelector(".toasts") ?? document.body.appendChild(h("div.toasts", { role: "status" }));
  const note = h("div.toast", content);
  fill(shelf, note);
  setTimeout(() => note.remove(), TOAST_MS);
}

export function problem({ message }) {
  return h(
    "p.problem",
    { role: "alert" },
    message.replace(/^\p{Ll}(?=\p{Ll}* )/u, (first) => first.toUpperCase()),
  );
}

export const empty = (title, ...content) => h("div.empty", h("p.title", title), content);
export const field = (label, control) => h("label.field", label, control);
export const meter = (share) => h("span.meter", { "--share": share, "aria-hidden": true });
export const panel = (title, ...content) => h("section.panel", h("header", title), content);

export function choice(name, options, value) {
  const listed = options.map(([id, label]) => h("option", { value: id, selected: id === value }, label));
  return h("select", { name }, listed);
}

export function novelty(score) {
  const title = `Newer to the library than ${percent(score)} of familiar sounds`;
  return h(
    `span.novelty${score >= NOVEL ? ".high" : ""}`,
    { title },
    meter(score),
    `Novelty ${percent(score)}`,
  );
}

export function table(label, columns, rows) {
  const head = h(
    "tr",
    columns.map((name) => h("th", { scope: "col" }, name || h("span.unseen", "Actions"))),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      cells.map((cell) => h("td", cell)),
    ),
  );
  const whole = h("table", h("thead", head), h("tbody", body));
  return h("div.scrolls", { tabindex: 0, role: "group", "aria-label": label }, whole);
}

export function pager(offset, size, total, go) {
  if (total <= size) return null;
  const step = (label, to, disabled) => button("", label, () => go(to), { disabled });
  const last = size * Math.floor((total - 1) / size);
  return h(
    "div.pager",
    step("First", 0, !offset),
    step("Previous", Math.max(0, offset - size), !offset),
    h("span.quiet", `${number(offset + 1)}–${number(Math.min(total, offset + size))} of ${number(total)}`),
    step("Next", offset + size, offset >= last),
    step("Last", last, offset >= last),
  );
}

/** Fills the place with what `make` gives, and shows meanwhile that it loads, or else why it failed. */
export async function load(place, make, { quietly = false } = {}) {
  const turn = (place.turn = Symbol());
  if (!quietly) place.ariaBusy = "true";
  if (!place.firstChild) fill(place, h("p.loading", "Loading…"));
  let content;
  try {
    content = await make();
  } catch (error) {
    if (error.name === "AbortError") return;
    content = h(
      "div.empty",
      problem(error),
      button("", "Try again", () => load(place, make)),
    );
  }
  if (place.turn !== turn) return;
  place.ariaBusy = null;
  const fresh = fill(place.cloneNode(), content);
  // What has not changed keeps its scroll position and its selected text. A playing clip has a new button.
  if (quietly && fresh.isEqualNode(place) && !fresh.querySelector("[aria-pressed=true]")) return;
  const controls = () => [...place.querySelectorAll("a, button, input, select, [tabindex]")];
  const focused = controls().indexOf(document.activeElement);
  fill(place, [...fresh.childNodes]);
  controls()[focused]?.focus({ preventScroll: true });
}

export function loading(selector, make) {
  const place = h(selector);
  load(place, make);
  return place;
}

/** `submit` gets the fields by name. If it throws, the form says why and keeps what was typed. */
export function form(selector, submit, ...content) {
  const trouble = h("div.trouble");
  const element = h(`form${selector}`, content, trouble);
  element.onsubmit = (event) => {
    event.preventDefault();
    fill(trouble);
    const fields = Object.fromEntries(new FormData(element, event.submitter));
    busy(element, () => submit(fields)).catch((error) => fill(trouble, problem(error)));
  };
  return element;
}

/** A modal form. Without `submit` it only shows something. */
export function ask(title, content, verb, submit) {
  const finish = async (fields) => {
    await submit(fields);
    dialog.close();
  };
  const actions = h(
    "div.row.end",
    button("", submit ? "Cancel" : "Close", () => dialog.close()),
    submit && h("button.primary", verb),
  );
  const body = form(".stack", finish, h("h2", title), content, actions);
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, body);
  document.body.appendChild(dialog).showModal();
  return dialog;
}

/** `makers` gives each tab's content by its name. Only the open one is made. */
export function tabs(label, makers) {
  const place = h("div.tabpanel", { role: "tabpanel" });
  const names = Object.keys(makers);
  let current = names[0];
  const buttons = names.map((name) => h("button", { role: "tab", onclick: () => open(name) }, name));
  function open(name = current) {
    if (name !== current) fill(place);
    place.ariaLabel = current = name;
    buttons.forEach((tab, at) => {
      tab.ariaSelected = names[at] === name;
      tab.tabIndex = names[at] === name ? 0 : -1;
    });
    return load(place, makers[name]);
  }
  function onkeydown(event) {
    const step = { ArrowLeft: names.length - 1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const next = buttons[(names.indexOf(current) + step) % names.length];
    next.focus();
    next.click();
  }
  const list = h("div.tabs", { role: "tablist", "aria-label": label, onkeydown }, buttons);
  return { element: h("section.panel", list, place), open };
}
