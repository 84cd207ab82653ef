// Solo, mute and downloads need stems. If the library has none at hand, a job renders them first.

import { get, repeat, send } from "../api.js";
import { fill, h } from "../dom.js";
import { button } from "../widgets.js";
import { fileName } from "../words.js";

const GLANCE_MS = 400;

export function stemsOf(state) {
  const base = `/api/scenes/${state.scene.recording.id}`;
  const notice = h("div.notice.row", { hidden: true });
  let rendering = null;

  async function render() {
    if ((await get(`${base}/stems`)).length) return;
    let job = await send("POST", `${base}/stems`);
    const [stage, bar] = [
      h("span.grows", { role: "status" }),
      h("progress", { "aria-label": "Progress of this stage" }),
    ];
    fill(
      notice,
      stage,
      bar,
      button("", "Cancel", () => send("POST", `/api/jobs/${job.id}/cancel`)),
    ).hidden = false;
    try {
      await repeat(GLANCE_MS, state.signal, async () => {
        job = await get(`/api/jobs/${job.id}`);
        fill(stage, `Separating the sources, which takes a second analysis: ${job.stage ?? job.state}`);
        bar.value = job.progress ?? 0;
        return !job.ended_at;
      });
    } finally {
      notice.hidden = true;
    }
    if (job.state === "failed") throw new Error(job.error.message);
    if (job.state !== "done") throw new DOMException("Cancelled", "AbortError");
    const scene = await get(base);
    const cast = ({ depth, sources }) =>
      JSON.stringify([depth, sources.map(({ id, concept }) => [id, concept])]);
    const changed = cast(scene) !== cast(state.scene);
    state.player.forgetStems();
    if (!changed) return;
    state.select(null);
    state.setScene(scene);
    throw new Error("The new analysis has other sources: pick one of them.");
  }

  const ready = () => (rendering ??= render().finally(() => (rendering = null)));

  /** A correction may move sound from one stem to another, so the mix goes back to the recording. */
  state.on("scene", async () => {
    if (!state.solo.size && !state.muted.size) return;
    if ((await get(`${base}/stems`).catch(() => [])).length) return;
    state.solo.clear();
    state.muted.clear();
    state.remix();
  });

  return {
    notice,
    async toggle(set, id) {
      if (!set.has(id)) await ready();
      state.toggle(set, id);
    },
    async download({ id, name }) {
      await ready();
      const recording = fileName(state.scene.recording.path).replace(/\.\w+$/, "");
      h("a", { href: `${base}/stems/${id}`, download: `${recording} - ${name}.wav` }).click();
    },
  };
}
