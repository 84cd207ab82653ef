// A stretch of a stored recording in a list: it plays in place, and links to its moment in the scene.

import { mediaOf, sceneLink } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { Player } from "./player.js";
import { complain } from "./widgets.js";
import { dotted, fileName, percent, span } from "./words.js";

export function playButton({ recording, start, end }, label, stems = null) {
  const player = Object.assign(new Player(mediaOf(recording, end)), { stems });
  const onclick = () => (player.playing ? player.pause() : player.play(start).catch(complain));
  const properties = { type: "button", "aria-label": `Play ${label}`, "aria-pressed": false, onclick };
  const element = h("button.bare.round", properties, icon("play"));
  player.addEventListener("change", () => {
    fill(element, icon(player.playing ? "pause" : "play")).ariaPressed = player.playing;
  });
  return element;
}

export function clipRow(clip, title, detail, ...more) {
  const link = h(
    "a",
    { href: sceneLink({ recording: clip.recording, start: clip.start, end: clip.end, source: clip.source }) },
    title,
  );
  return h("li.clip", playButton(clip, title), h("div.grows", link, h("p.quiet", detail)), more);
}

/** Hits of a search. */
export function hitList(hits) {
  const row = (hit) => {
    const file = hit.path ? fileName(hit.path) : hit.recording.slice(0, 8);
    return clipRow(hit, file, dotted(hit.name, span(hit), hit.place), h("span.quiet", percent(hit.score)));
  };
  return h("ul.clips", hits.map(row));
}
