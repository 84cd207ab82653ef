// Files that are dropped or picked: they go up one at a time, and their jobs are followed on any page.

import { address, get, repeat, send } from "./api.js";
import { fill, h } from "./dom.js";
import { button, complain } from "./widgets.js";
import { capital, dotted } from "./words.js";

const GLANCE_MS = 500;
const WATCHED = 8; // of the open jobs, the oldest; the queue runs them first
const SHOWN = 6; // rows, besides those that have failed
const WITH_STEMS = 16 * 2 ** 20; // bytes. A larger file's stems may take gigabytes, so they wait to be asked for
const items = []; // { name, file, sent, upload, job, error }
const busy = { sending: false, watching: false };

/** It sends `done` when a scene has come. */
export const uploads = new EventTarget();
export const tray = h("section.panel.tray", { hidden: true, "aria-label": "Uploads" });

const failure = (item) => item.error ?? item.job?.error?.message;
const isOpen = (item) => !item.error && !item.job?.ended_at;

export function add(files) {
  items.push(...[...files].map((file) => ({ name: file.name, file })));
  show();
  sendAll();
}

export function follow(...jobs) {
  items.push(
    ...jobs
      .filter(({ id }) => !items.some(({ job }) => job?.id === id))
      .map((job) => ({ name: job.name, job })),
  );
  watch();
}

/** Jobs from before a reload, or from other clients. */
export async function resume() {
  const pages = await Promise.all(
    ["running", "queued"].map((state) => get("/api/jobs", { state, limit: 200 })),
  );
  if (!busy.sending) follow(...pages.flatMap((page) => page.items.reverse()));
}

async function sendAll() {
  if (busy.sending) return;
  busy.sending = true;
  for (let item; (item = items.find((one) => one.file && !one.job && !one.error));) {
    try {
      const { upload_megabytes: most } = (await get("/api/status")).limits;
      if (item.file.size > most * 2 ** 20) throw new Error(`larger than the server's limit of ${most} MB`);
      item.job = await upload(item);
    } catch (error) {
      item.error = error.message;
    }
    watch();
  }
  busy.sending = false;
}

/** Only XMLHttpRequest tells how much has been sent. */
function upload(item) {
  const request = (item.upload = new XMLHttpRequest());
  request.open("POST", address("/api/jobs", { name: item.name, stems: item.file.size <= WITH_STEMS }));
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => {
    item.sent = loaded / total;
    show();
  };
  return new Promise((resolve, reject) => {
    request.onloadend = () => {
      if (request.status === 202) resolve(request.response);
      else reject(new Error(request.response?.message ?? "the upload broke off"));
    };
    request.send(item.file);
  });
}

async function watch() {
  show();
  if (busy.watching) return;
  busy.watching = true;
  const open = () => items.filter((item) => item.job && isOpen(item)).slice(0, WATCHED);
  await repeat(GLANCE_MS, null, async () => {
    for (const item of open()) {
      try {
        item.job = await get(`/api/jobs/${item.job.id}`);
      } catch (error) {
        if (error.status) item.error = error.message; // without one the server is away, and the job outlives that
      }
      if (item.job.state === "done") uploads.dispatchEvent(new Event("done"));
    }
    show();
    return (busy.watching = open().length > 0);
  });
}

async function cancel(item) {
  if (item.job) item.job = await send("POST", `/api/jobs/${item.job.id}/cancel`);
  else {
    items.splice(items.indexOf(item), 1);
    item.upload?.abort();
  }
  show();
}

function retry(item) {
  Object.assign(item, { error: null, job: null, sent: undefined });
  sendAll();
}

/** A row is made anew only when its kind changes, so that its button can be pressed meanwhile. */
function row(item) {
  const { job, name } = item;
  const kind = failure(item) ? "failed" : isOpen(item) ? "open" : job.state;
  if (item.kind !== kind) {
    const action = {
      open: [
        h("progress", { "aria-label": `Progress of ${name}` }),
        button("", `Cancel ${name}`, () => cancel(item), { symbol: "close", bare: true }),
      ],
      failed: item.file && button("", "Try again", () => retry(item)),
    }[kind];
    const title =
      kind === "done" ? h("a.name", { href: `#/scene/${job.recording}` }, name) : h("span.name", name);
    Object.assign(item, { kind, row: h(`li.${kind}`, title, h("span.stage"), action) });
  }
  const stage = job
    ? job.recalled
      ? "in the library already"
      : (job.stage ?? job.state)
    : item.sent
      ? "uploading"
      : "waiting";
  item.row.querySelector(".stage").textContent = capital(failure(item) ?? stage);
  item.row.querySelector("progress")?.setAttribute("value", (job ? job.progress : item.sent) ?? 0);
  return item.row;
}

const [summary, list] = [h("h2.grows", { "aria-live": "polite" }), h("ul")];
const clear = button("", "Clear the finished", () => {
  items.splice(0, items.length, ...items.filter(isOpen));
  show();
});
fill(tray, h("header", summary, clear), list);

function show() {
  const [open, failed] = [items.filter(isOpen), items.filter(failure)];
  const done = items.filter(({ job }) => job?.state === "done");
  const shown = new Set([
    ...failed,
    ...[...open, ...items.filter((item) => !isOpen(item)).reverse()].slice(0, SHOWN),
  ]);
  const rows = items.filter((item) => shown.has(item)).map(row);
  const counts = [
    [open, "to go"],
    [done, "done"],
    [failed, "failed"],
  ].map(([own, word]) => own.length && `${own.length} ${word}`);
  if (summary.textContent !== dotted(counts)) summary.textContent = dotted(counts);
  if (rows.length !== list.children.length || rows.some((one, at) => one !== list.children[at]))
    fill(list, rows);
  [tray.hidden, clear.hidden] = [!rows.length, open.length === items.length];
  document.querySelector("nav a").toggleAttribute("data-busy", open.length > 0);
}

/** A folder gives its files, but for hidden ones. */
async function filesIn(entry) {
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const [reader, files] = [entry.createReader(), []];
  for (
    let batch;
    (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;
  ) {
    for (const one of batch) if (!one.name.startsWith(".")) files.push(...(await filesIn(one)));
  }
  return files;
}

export function watchDrops() {
  const dragging = (on) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", on);
  };
  addEventListener("dragover", dragging(true));
  addEventListener("dragleave", dragging(false));
  addEventListener("drop", (event) => {
    dragging(false)(event);
    const dropped = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    const found = dropped.map((item) =>
      item.webkitGetAsEntry()?.isDirectory ? filesIn(item.webkitGetAsEntry()) : item.getAsFile(),
    );
    if (found.length && !tray.isConnected) location.hash = "#/";
    Promise.all(found).then((files) => add(files.flat()), complain);
  });
  addEventListener("beforeunload", (event) => busy.sending && event.preventDefault());
}
