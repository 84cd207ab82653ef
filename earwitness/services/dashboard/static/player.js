// Plays a recording, or some of its stems, piece by piece on one clock: tracks cannot drift apart.

export const OVERLAP = 0.05; // seconds that a piece runs on into the next
const FADE = [0.02, 0.03]; // within the overlap, clear of what a decoder does to a piece's edges
const LEAD = 0.04; // seconds between scheduling and sound
const SOFTEN = 0.005; // seconds of fade at a start or a stop, against clicks
const KEPT = 6; // decoded pieces
const shared = { context: null, output: null, playing: null, decibels: 0 };

export function setGain(decibels) {
  shared.decibels = decibels;
  shared.output?.gain.setTargetAtTime(10 ** (decibels / 20), 0, SOFTEN);
}

export function silence() {
  shared.playing?.pause();
}

/** It sends `change` when it starts, stops or jumps. One player sounds at a time. */
export class Player extends EventTarget {
  stems = null; // their names, or null for the recording itself
  #at = 0;
  #run = null;
  #pieces = new Map();

  constructor(media) {
    super();
    this.media = media;
  }

  get playing() {
    return Boolean(this.#run);
  }

  get position() {
    const run = this.#run;
    if (run?.origin === undefined) return this.#at;
    const heard = shared.context.currentTime - (shared.context.outputLatency ?? 0) - run.origin;
    return Math.min(Math.max(heard, this.#at), run.ready);
  }

  /** Resolves when it has ended or is paused. */
  async play(from = this.position, until = this.media.duration) {
    silence();
    const context = (shared.context ??= new AudioContext());
    if (!shared.output) {
      shared.output = new GainNode(context, { gain: 10 ** (shared.decibels / 20) });
      shared.output.connect(context.destination);
    }
    context.resume();
    const run = (this.#run = { until: Math.min(until, this.media.duration), output: new GainNode(context) });
    run.output.connect(shared.output);
    shared.playing = this;
    this.#moveTo(from);
    try {
      await this.#feed(run, from);
      if (this.#run === run) this.#at = Math.max(from, run.until);
    } finally {
      if (this.#run === run) this.pause();
    }
  }

  pause() {
    const [run, at] = [this.#run, Math.max(this.position, this.#at)];
    if (!run) return;
    run.output.gain.setTargetAtTime(0, shared.context.currentTime, SOFTEN);
    setTimeout(() => run.output.disconnect(), 1000 * OVERLAP);
    this.#run = shared.playing = null;
    this.#moveTo(at);
  }

  toggle() {
    if (this.playing) return this.pause();
    return this.play(this.position < this.media.duration ? this.position : 0);
  }

  seek(time) {
    time = Math.min(Math.max(time, 0), this.media.duration);
    return this.playing ? this.play(time) : this.#moveTo(time);
  }

  /** What was sounding goes on until the new mix is there. */
  async mix(stems) {
    this.stems = stems;
    if (!this.playing) return;
    await this.#piece(Math.floor(this.position / this.media.piece));
    if (this.playing && this.stems === stems) await this.play(this.position, this.#run.until);
  }

  forgetStems() {
    this.#pieces.clear();
  }

  #moveTo(time) {
    this.#at = time;
    this.dispatchEvent(new Event("change"));
  }

  /** Each piece is scheduled while the one before it sounds. If one comes late, the clock waits for it. */
  async #feed(run, from) {
    const [{ context }, { piece }] = [shared, this.media];
    for (let index = Math.floor(from / piece); index * piece < run.until; index++) {
      const [start, end] = [Math.max(from, index * piece), Math.min(run.until, (index + 1) * piece)];
      const brief = end - start < 1 && end < run.until;
      const [buffers] = await Promise.all([this.#piece(index), brief && this.#piece(index + 1)]);
      if (this.#run !== run) return;
      const fresh = !(run.origin + start > context.currentTime);
      if (fresh) {
        run.origin =
          Math.round((context.currentTime + LEAD - start) * context.sampleRate) / context.sampleRate;
        this.#at = start;
      }
      const fader = new GainNode(context, { gain: 0 });
      const rise = fresh ? [0, SOFTEN] : FADE;
      const fall = end < run.until ? FADE : [0, SOFTEN];
      fader.gain.setValueAtTime(0, run.origin + start + rise[0]);
      fader.gain.linearRampToValueAtTime(1, run.origin + start + rise[1]);
      fader.gain.setValueAtTime(1, run.origin + Math.max(end + fall[0], start + rise[1]));
      fader.gain.linearRampToValueAtTime(0, run.origin + Math.max(end + fall[1], start + OVERLAP));
      fader.connect(run.output);
      for (const buffer of buffers) {
        const source = new AudioBufferSourceNode(context, { buffer });
        source.connect(fader);
        source.start(run.origin + start, start - index * piece, end - start + OVERLAP);
      }
      run.ready = end;
      await reach(run.origin + (end < run.until ? start : end + SOFTEN));
      if (this.#run !== run) return;
    }
  }

  #piece(index) {
    if (this.stems?.length === 0) return [];
    const key = `${index} ${this.stems}`;
    if (!this.#pieces.has(key)) {
      const decode = (files) => Promise.all(files.map((file) => shared.context.decodeAudioData(file)));
      this.#pieces.set(key, this.media.audio(this.stems, index).then(decode));
      this.#pieces.get(key).catch(() => this.#pieces.delete(key));
      if (this.#pieces.size > KEPT) this.#pieces.delete(this.#pieces.keys().next().value);
    }
    return this.#pieces.get(key);
  }
}

/** Waits on the audio clock, as a tab in the background slows its timers. */
function reach(time) {
  const alarm = new ConstantSourceNode(shared.context, { offset: 0 });
  alarm.connect(shared.context.destination);
  alarm.start();
  alarm.stop(time);
  return new Promise((resolve) => (alarm.onended = resolve));
}
