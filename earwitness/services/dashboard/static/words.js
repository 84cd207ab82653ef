// Numbers, times and terms as people read them.

/** 1:05.3, or 2:01:05.3. */
export function clock(seconds, digits = 1) {
  const whole = Math.floor((seconds = Number(seconds.toFixed(digits))));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const rest = (seconds % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export const span = ({ start, end }) => `${clock(start)}–${clock(end)}`;

/** The reverse of `clock`. Plain seconds will do. */
export const seconds = (text) =>
  text
    .replace(",", ".")
    .split(":")
    .reduce((sum, part) => 60 * sum + +part, 0);

export function length(seconds) {
  if (seconds < 90) return `${+seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${number(+(seconds / 3600).toFixed(1))} h`;
}

export const number = (value) => value.toLocaleString("en");
export const percent = (share) => `${Math.round(100 * share)}%`;
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const spaced = (term) => term.replaceAll("_", " ");
export const fileName = (path) => path.split(/[\\/]/).pop();

/** "Walk" for "Walk, footsteps". */
export const short = (label) => label.split(",")[0];

/** On the clock of the place, which the browser's zone must not shift. */
export const localTime = (iso) => iso.slice(0, 16).replace("T", " ");

/** On the reader's clock. */
export const ownTime = (iso) => new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const origin = (about) => [about.started_at && localTime(about.started_at), about.place, about.device];
export const dotted = (...parts) => parts.flat().filter(Boolean).join(" · ");
