// The scene view in a file of its own. Its audio and its tiles lie in the page.

import { fill, h } from "./dom.js";
import { showKeys } from "./keys.js";
import { State } from "./scene/state.js";
import { sceneView } from "./scene/view.js";
import { button } from "./widgets.js";
import { length } from "./words.js";

const { scene, piece, audio, tiles } = JSON.parse(document.getElementById("data").textContent);
const bytes = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0)).buffer;
const levels = Object.keys(tiles).map(Number);
const media = {
  duration: Math.min(scene.recording.duration, piece * (audio.mix?.length ?? 0)),
  piece,
  finest: levels[0] ?? 0,
  coarsest: levels.at(-1),
  audio: async (stems, index) =>
    (stems ?? ["mix"])
      .map((name) => audio[name][index])
      .filter(Boolean)
      .map(bytes),
  async tile(level, index) {
    if (!levels.length) throw new Error("the recording could not be read when this page was written");
    return { blob: new Blob([bytes(tiles[level][index])]) };
  },
};
const state = new State(scene, media);
const cut = media.duration > 0 && media.duration < scene.recording.duration;
const { element } = sceneView(state, {
  toggle: audio.residue && ((set, id) => state.toggle(set, id)),
  notice: cut && h("p.notice", `This page holds the first ${length(media.duration)} of the audio.`),
  tools: button("", "Keyboard shortcuts", showKeys, { symbol: "keys", bare: true }),
});
fill(document.querySelector("main"), element);
