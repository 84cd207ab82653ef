// The server's public API, and the dashboard's own addresses.

import { OVERLAP } from "./player.js";

const PIECE = 5; // seconds of audio in one request; short enough that a seek or a solo is heard at once

/** Parameters that are empty are left out, and a list repeats its name. */
export function address(path, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) =>
    [value].flat().map((one) => [name, one]),
  );
  const query = String(new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")));
  return query ? `${path}?${query}` : path;
}

export async function request(url, options) {
  let response;
  try {
    response = await fetch(url, options);
  } catch (error) {
    throw error.name === "AbortError" ? error : new Error("The server does not answer. Is it running?");
  }
  if (response.status === 401) location.reload(); // which shows the sign-in
  if (response.ok) return response;
  const { message } = await response.json().catch(() => ({}));
  const { status } = response;
  throw Object.assign(new Error(message ?? `The server failed with status ${status}. Its log says why.`), {
    status,
  });
}

export const get = async (path, parameters, signal) =>
  (await request(address(path, parameters), { signal })).json();

export async function send(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await request(path, { method, headers, body: body && JSON.stringify(body) });
  return response.status === 204 ? null : response.json();
}

/** Does the work now, and again after each pause for as long as it returns true. */
export async function repeat(milliseconds, signal, work) {
  while (!signal?.aborted && (await work()))
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
}

export const sceneLink = ({ recording, start, end, source, ...more }) =>
  address(`#/scene/${recording}`, { t: start, end, source, ...more });

/** A stored recording's sound and spectrogram, as the player and the timeline take them. */
export function mediaOf(id, duration, signal) {
  const base = `/api/scenes/${id}`;
  return {
    duration,
    piece: PIECE,
    finest: 0,
    async audio(stems, index) {
      const url = address(`${base}/clip`, {
        start: index * PIECE,
        end: (index + 1) * PIECE + OVERLAP,
        stems,
      });
      return [await (await request(url, { signal })).arrayBuffer()];
    },
    async tile(level, index, wait) {
      const response = await request(address(`${base}/spectrogram/${level}/${index}`, { wait }), { signal });
      return { blob: await response.blob(), sketch: response.status === 202 };
    },
  };
}
