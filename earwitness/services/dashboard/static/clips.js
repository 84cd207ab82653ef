// A stretch of a stored recording in a list: it plays in place, and links to its moment in the scene.

import { mediaOf, sceneLink } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { Player } from "./player.js";
import { complain } from "./widgets.js";
import { dotted, fileName, percent, span } from "./words.js";

const GLANCE_MS = 500;
let last = {}; // the clip that was started last: its key, its player and its button

// A list may be drawn anew while a clip plays. Its new button takes over, and without one it stops.
setInterval(() => last.element?.isConnected === false && last.player.pause(), GLANCE_MS);

export function playButton({ recording, start, end }, label, stems = null) {
  const key = String([recording, start, end, stems]);
  const goesOn = last.key === key && last.player.playing;
  const player = goesOn ? last.player : Object.assign(new Player(mediaOf(recording, end)), { stems });
  function onclick() {
    last = { key, player, element };
    if (player.playing) player.pause();
    else player.play(start).catch(complain);
  }
  const element = h("button.bare.round", { type: "button", "aria-label": `Play ${label}`, onclick });
  const show = () => (fill(element, icon(player.playing ? "pause" : "play")).ariaPressed = player.playing);
  player.addEventListener("change", show);
  if (goesOn) last.element = element;
  show();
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
