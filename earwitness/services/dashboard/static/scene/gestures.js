// The pointer on the timeline: click to hear or seek, drag to select, pan or retime, wheel or pinch to zoom.

import { complain } from "../widgets.js";

const SLACK = 5; // pixels within which a press is a click, and an edge or a thin event is hit
const STEP = 0.1; // seconds; the scene's own grid

/** `rowAt` gives the row of an element. `retime`, if any, takes an event and its new start and end. */
export function attachGestures(area, state, rowAt, retime) {
  const pointers = new Map();
  let drag = null;

  function locate(event) {
    const { left, width } = area.querySelector(".track").getBoundingClientRect();
    const perPixel = (state.view.to - state.view.from) / width;
    return { perPixel, time: state.view.from + (event.clientX - left) * perPixel };
  }

  function under(event) {
    const { time, perPixel } = locate(event);
    const [events, selected] = [rowAt(event.target)?.events ?? [], state.selection];
    const away = ({ start, end }) => Math.max(start - time, time - end) / perPixel;
    const hit = events.filter((one) => away(one) < SLACK).sort((a, b) => away(a) - away(b))[0];
    const grips =
      retime && selected?.source && hit === selected && hit.end - hit.start > 4 * SLACK * perPixel;
    return {
      hit,
      edge: grips && ["start", "end"].find((edge) => Math.abs(hit[edge] - time) < SLACK * perPixel),
    };
  }

  const snapped = (time) =>
    Math.min(Math.max(+(Math.round(time / STEP) * STEP).toFixed(1), 0), state.duration);

  area.onpointerdown = (event) => {
    if (event.button || !event.target.closest(".track")) return;
    pointers.set(event.pointerId, event.clientX);
    const onPicture = event.target.closest(".spectrogram");
    const pans = event.target.closest(".ruler") || (event.pointerType === "touch" && !onPicture);
    drag = pointers.size > 1 ? null : { ...under(event), x: event.clientX, time: locate(event).time, pans };
    area.setPointerCapture(event.pointerId);
  };

  area.onpointermove = (event) => {
    const { time } = locate(event);
    if (pointers.size === 2 && pointers.has(event.pointerId)) {
      const apart = () => Math.max(SLACK, Math.abs([...pointers.values()].reduce((a, b) => a - b)));
      const before = apart();
      pointers.set(event.pointerId, event.clientX);
      const middle = [...pointers.values()].reduce((a, b) => a + b) / 2;
      return state.zoom(apart() / before, locate({ clientX: middle }).time);
    }
    if (!drag) {
      const { hit, edge } = under(event);
      area.dataset.over = edge ? "edge" : hit ? "event" : "";
    } else if ((drag.moved ||= Math.abs(event.clientX - drag.x) > SLACK)) {
      if (drag.pans && !drag.edge)
        return state.show(state.view.from + drag.time - time, state.view.to + drag.time - time);
      const anchor = drag.edge ? drag.hit[drag.edge === "start" ? "end" : "start"] : snapped(drag.time);
      const [start, end] = [anchor, snapped(time)].sort((a, b) => a - b);
      if (start < end) state.select({ start, end });
    }
  };

  area.onpointerup = area.onpointercancel = async (event) => {
    const ended = event.type === "pointerup" && drag;
    pointers.delete(event.pointerId);
    drag = null;
    try {
      if (ended?.moved && ended.edge) await retime(ended.hit, state.selection);
      else if (!ended || ended.moved) return;
      else if (ended.hit) state.hear(ended.hit);
      else {
        state.select(null);
        await state.player.seek(ended.time);
      }
    } catch (error) {
      complain(error);
    }
  };

  function onwheel(event) {
    const { time, perPixel } = locate(event);
    const sideways = event.shiftKey
      ? event.deltaX || event.deltaY
      : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
    if (event.ctrlKey || event.metaKey)
      state.zoom(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100), time);
    else if (sideways) state.show(state.view.from + sideways * perPixel, state.view.to + sideways * perPixel);
    else return;
    event.preventDefault();
  }
  area.addEventListener("wheel", onwheel, { passive: false });
}
