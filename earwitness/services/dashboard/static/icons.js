// Line icons on a grid of 24.

import { svg } from "./dom.js";

const PATHS = {
  play: "M8 5v14l11-7z",
  pause: "M7 5h3v14H7zM14 5h3v14h-3z",
  previous: "M6 6v12M18 6v12l-9-6z",
  next: "M18 6v12M6 6v12l9-6z",
  plus: "M5 12h14M12 5v14",
  minus: "M5 12h14",
  fit: "M4 9V5h4M20 9V5h-4M4 15v4h4M20 15v4h-4",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.5 15.5 20 20",
  check: "M5 13l4 4L19 7",
  close: "M6 6l12 12M18 6 6 18",
  pen: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  edges: "M4 5v14M20 5v14M8 12h8M10 9l-3 3 3 3M14 9l3 3-3 3",
  similar: "M4 9c3-4 5 4 8 0s5 4 8 0M4 16c3-4 5 4 8 0s5 4 8 0",
  teach: "M2 9l10-5 10 5-10 5zM6 11.5V16c3 3 9 3 12 0v-4.5",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M5 20c1-6 13-6 14 0",
  bin: "M5 7h14M9 7V4h6v3M7 7l1 13h8l1-13",
  theme: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16v16M13.5 4.5v15M15 5v14M16.5 6v12M18 7.5v9",
  keys: "M3 7h18v11H3zM7 11h.1M11 11h.1M15 11h.1M8 14.5h8",
  chevron: "M9 6l6 6-6 6",
};

export function icon(name) {
  return svg(
    `svg.icon.${name}`,
    { viewBox: "0 0 24 24", "aria-hidden": true },
    svg("path", { d: PATHS[name] }),
  );
}
