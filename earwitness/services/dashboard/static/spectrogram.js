// Draws any stretch of a recording from its tiles. A tile that is missing is stood in for by a coarser one.

import { brush, h } from "./dom.js";

const [COLUMNS, ROWS, BANDS] = [512, 192, 32];
const [FIRST_TILE, COARSEST] = [3.2, 16]; // seconds in a tile of level 0; each level doubles them
const KEPT = 96; // tiles, of half a megabyte each
const AT_ONCE = 3; // requests; the browser's other three connections are left to the audio
const MARKS = [100, 250, 500, 1000, 2000, 4000]; // hertz

const height = (hertz) => Math.log((hertz + 200) / 240) / Math.log(8220 / 240);

export class Spectrogram {
  saliency = true;
  #tiles = new Map();
  #asked = new Set();
  #surveying = false;
  #view = null;

  constructor(media) {
    this.media = media;
    this.canvas = h("canvas", { role: "img", "aria-label": "Spectrogram, from 40 Hz to 8 kHz" });
    this.note = h("p.note", { role: "status" });
    const label = (hertz) => (hertz < 1000 ? `${hertz}` : `${hertz / 1000}k`);
    const marks = MARKS.map((hertz) =>
      h("span.mark", { "--at": height(hertz), "aria-hidden": true }, label(hertz)),
    );
    this.element = h("div.spectrogram", this.canvas, marks, this.note);
  }

  draw(view = this.#view) {
    const { from, to } = (this.#view = view);
    const { context, width, height } = brush(this.canvas);
    if (!width) return;
    const fitting = Math.ceil(Math.log2((((to - from) / width) * COLUMNS) / FIRST_TILE) - 0.3);
    const level = Math.min(Math.max(fitting, this.media.finest), this.media.coarsest ?? COARSEST);
    const [seconds, scale] = [FIRST_TILE * 2 ** level, width / (to - from)];
    let whole = true;
    for (
      let index = Math.floor(from / seconds);
      index * seconds < Math.min(to, this.media.duration);
      index++
    ) {
      const left = Math.round((index * seconds - from) * scale);
      const wide = Math.round(((index + 1) * seconds - from) * scale) - left;
      whole = this.#want(level, index) && whole;
      for (let up = 0; level + up <= COARSEST; up++) {
        const image = this.#tiles.get(`${level + up}/${index >> up}`)?.image;
        if (!image) continue;
        const part = COLUMNS / 2 ** up;
        const first = (index % 2 ** up) * part;
        context.drawImage(image, first, 0, part, ROWS - 0.5, left, 0, wide, height);
        if (this.saliency)
          context.drawImage(image, first, ROWS + 0.5, part, BANDS - 0.5, left, 0, wide, height);
        break;
      }
    }
    this.element.ariaBusy = !whole && !this.failed;
  }

  /** Returns whether it is there, and else asks for it as soon as a connection is free. */
  #want(level, index) {
    const key = `${level}/${index}`;
    const tile = this.#tiles.get(key);
    if (tile) this.#keep(key, tile);
    if (this.failed || this.#asked.has(key)) return Boolean(tile);
    if (!tile && this.#asked.size < AT_ONCE) this.#fetch(level, index, false);
    else if (tile?.sketch && !this.#surveying && !this.#asked.size) this.#survey(level, index);
    return Boolean(tile);
  }

  async #survey(level, index) {
    this.#surveying = true;
    this.note.textContent = "A sketch, while the whole recording is read…";
    await this.#fetch(level, index, true);
    this.#surveying = false;
    if (this.failed) return;
    this.note.textContent = "";
    for (const key of [...this.#tiles.keys()]) {
      if (this.#tiles.get(key)?.sketch) await this.#fetch(...key.split("/").map(Number), true);
    }
  }

  async #fetch(level, index, wait) {
    const key = `${level}/${index}`;
    this.#asked.add(key);
    try {
      const { blob, sketch } = await this.media.tile(level, index, wait);
      this.#keep(key, { image: await createImageBitmap(blob), sketch });
    } catch (error) {
      this.failed = true;
      this.note.textContent = `No spectrogram: ${error.message}`;
    }
    this.#asked.delete(key);
    this.draw();
  }

  #keep(key, tile) {
    this.#tiles.delete(key);
    this.#tiles.set(key, tile);
    if (this.#tiles.size > KEPT) this.#tiles.delete(this.#tiles.keys().next().value);
  }
}
