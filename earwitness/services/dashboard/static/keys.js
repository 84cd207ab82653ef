// Keyboard shortcuts, and the sheet that lists those of the page.

import { h } from "./dom.js";
import { ask, complain } from "./widgets.js";

const NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };
const TYPING = "input:not([type=checkbox], [type=range]), textarea, select, dialog *";
const PRESSED = "button, summary, a, input";
const bindings = new Set([{ keys: ["?"], about: "This list", action: showKeys }]);
const scope = { enabled: true };

/** Each entry is [keys, what they do, action]. They hold until the signal aborts. */
export function bind(signal, ...entries) {
  for (const [keys, about, action] of entries) {
    const binding = { keys, about, action };
    bindings.add(binding);
    signal?.addEventListener("abort", () => bindings.delete(binding));
  }
}

export function showKeys() {
  const named = (key) => h("kbd", NAMES[key] ?? (key.length > 1 ? key : key.toUpperCase()));
  const rows = [...bindings].map(({ keys, about }) => [h("dt", keys.map(named)), h("dd", about)]);
  const onchange = (event) => (scope.enabled = event.target.checked);
  const toggle = h("input", { type: "checkbox", checked: scope.enabled, onchange });
  ask("Keyboard", [h("dl.keys", { tabindex: 0 }, rows), h("label.row", toggle, "Use these keys")]);
}

/** What the key does in the focused control comes first. A button that was clicked leaves Space to play. */
function isTaken({ target, key }) {
  if (target.matches?.(TYPING)) return true;
  if (key === " ") return target.matches?.(PRESSED) && target !== scope.clicked;
  if (key === "Enter") return target.matches?.(PRESSED);
  return /^(Arrow|Home|End)/.test(key) && target.matches?.("input, .scrolls");
}

addEventListener("pointerdown", (event) => (scope.clicked = event.target.closest?.(PRESSED)));
addEventListener("keydown", async (event) => {
  if (event.key === "Tab") scope.clicked = null;
  if (!scope.enabled || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.defaultPrevented || isTaken(event)) return;
  const key = event.key.length > 1 ? event.key : event.key.toLowerCase();
  const binding = [...bindings].find(({ keys }) => keys.includes(key));
  if (!binding) return;
  event.preventDefault();
  if (key === " ") scope.clicked?.blur();
  try {
    await binding.action(key, event);
  } catch (error) {
    complain(error);
  }
});
