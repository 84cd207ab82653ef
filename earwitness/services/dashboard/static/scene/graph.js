// The scene graph: the scene and what is inferred on the left, its sources in a column, their relations as arcs.

import { fill, h, svg } from "../dom.js";
import { empty } from "../widgets.js";
import { capital, counted, dotted, percent, spaced } from "../words.js";

const [ROW, TALL, WIDTH] = [58, 42, 640];
const COLUMNS = { root: [4, 128], layer: [172, 76], source: [288, 176] }; // left edge and width
const LABELLED = 6; // relations; with more, only those of the source in focus are named
const CHARACTER = 7; // pixels, about

const cut = (text, room) =>
  text.length > room / CHARACTER ? `${text.slice(0, room / CHARACTER - 1)}…` : text;
const mean = (values) => values.reduce((a, b) => a + b) / values.length;

function node(selector, column, y, title, detail, properties = {}) {
  const [x, width] = COLUMNS[column];
  const tall = detail ? TALL : 28;
  return svg(
    `g.node${selector}`,
    properties,
    svg("title", dotted(title, detail)),
    svg("rect", { x, y: y - tall / 2, width, height: tall, rx: detail ? 8 : 14 }),
    svg("text", { x: x + width / 2, y: y + (detail ? -3 : 4) }, cut(title, width - 8)),
    detail && svg("text.detail", { x: x + width / 2, y: y + 13 }, cut(detail, width + 16)),
  );
}

function branch(selector, from, y1, to, y2) {
  const [x1, x2] = [COLUMNS[from][0] + COLUMNS[from][1], COLUMNS[to][0]];
  return svg(`path.branch${selector}`, {
    d: `M${x1} ${y1}C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}`,
  });
}

/** One for each rule, however often it holds. */
function findingsOf({ scene, events }) {
  const owners = new Map(events.map((event) => [event.id, event.source.id]));
  const situations = [...Map.groupBy(scene.situations, ({ label }) => label)].map(([label, all]) => ({
    label,
    detail: all.length > 1 ? `${all.length} times` : `situation, ${percent(all[0].confidence)}`,
    evidence: [...new Set(all.flatMap(({ evidence }) => evidence.map((id) => owners.get(id))))],
  }));
  const setting = scene.setting && {
    ...scene.setting,
    detail: `setting, ${percent(scene.setting.confidence)}`,
  };
  return [setting, ...situations].filter(Boolean);
}

export function graph(state) {
  const { scene } = state;
  if (!state.sources.length) return empty("Nothing is heard", "So there is no graph.");
  const layers = Map.groupBy(state.sources, ({ kind }) => kind);
  const sources = [...layers.values()].flat();
  const findings = findingsOf(state);
  const rows = Math.max(sources.length, findings.length + 1);
  const y = new Map(sources.map(({ id }, at) => [id, ROW * (at + 0.5 + (rows - sources.length) / 2)]));
  const left = (at) => ROW * (at + (rows - findings.length) / 2);
  const edge = COLUMNS.source[0] + COLUMNS.source[1];
  const sentence = (one) =>
    `${state.source(one.subject).name} ${spaced(one.predicate)} ${state.source(one.object).name}`;

  const arcs = scene.relations.map((relation) => {
    const [from, to] = [y.get(relation.subject), y.get(relation.object)];
    const [apart, masks] = [Math.abs(to - from) / ROW, relation.predicate === "masks"];
    const fan = (Math.sign(to - from) * 15) / apart; // so that a source's arcs leave it side by side
    const bulge = 34 + (110 * (apart - 1)) / Math.max(sources.length - 2, 1) + 14 * masks;
    const d = `M${edge} ${from + fan}C${edge + bulge * 1.33} ${from + fan} ${edge + bulge * 1.33} ${to - fan} ${edge + 3} ${to - fan}`;
    const at = { x: Math.min(edge + bulge, WIDTH - 44), y: (from + to) / 2 + 4 + 13 * masks };
    const path = svg("path", { d, "marker-end": "url(#arrow)" }, svg("title", sentence(relation)));
    return {
      relation,
      element: svg(`g.arc${masks ? ".masks" : ""}`, path, svg("text", at, spaced(relation.predicate))),
    };
  });

  if (arcs.length > LABELLED) {
    // Most pairs merely follow each other, which would drown those that sound together.
    for (const { relation, element } of arcs)
      element.classList.toggle("faint", relation.predicate === "after");
  }

  const caption = h("p.quiet.caption");
  function attend(source) {
    const own = arcs.filter(
      ({ relation }) => source && [relation.subject, relation.object].includes(source.id),
    );
    for (const arc of arcs)
      arc.element.classList.toggle("lit", source ? own.includes(arc) : arcs.length <= LABELLED);
    fill(
      caption,
      dotted(own.map(({ relation }) => sentence(relation))) || "Point at a source to read its relations.",
    );
  }

  function sourceNode(source) {
    const hear = () =>
      state.hear(source.events.find(({ start }) => start > state.player.position) ?? source.events[0]);
    const detail = dotted(percent(source.confidence), counted(source.events.length, "event"));
    return node(`.source.${source.colour}`, "source", y.get(source.id), source.name, detail, {
      tabindex: 0,
      role: "button",
      onclick: hear,
      onkeydown(event) {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        hear();
      },
      onpointerenter: () => attend(source),
      onfocus: () => attend(source),
      onpointerleave: () => attend(),
      onblur: () => attend(),
    });
  }

  const middle = (own) => mean(own.map(({ id }) => y.get(id)));
  const arrow = {
    id: "arrow",
    viewBox: "0 0 8 8",
    refX: 6,
    refY: 4,
    markerWidth: 6,
    markerHeight: 6,
    orient: "auto",
  };
  const drawing = svg(
    "svg.graph",
    { viewBox: `0 0 ${WIDTH} ${rows * ROW}`, role: "group", "aria-label": "Scene graph" },
    svg("marker", arrow, svg("path", { d: "M0 0 8 4 0 8z" })),
    findings.map(({ evidence }, at) =>
      evidence.map((id) => y.has(id) && branch(".evidence", "root", left(at + 1), "source", y.get(id))),
    ),
    [...layers].map(([kind, own]) => [
      branch("", "root", left(0), "layer", middle(own)),
      own.map((source) => branch(`.${source.colour}`, "layer", middle(own), "source", y.get(source.id))),
      node("", "layer", middle(own), capital(kind)),
    ]),
    arcs.map(({ element }) => element),
    node(".root", "root", left(0), "Scene", counted(sources.length, "source")),
    findings.map(({ label, detail }, at) => node(".finding", "root", left(at + 1), capital(label), detail)),
    sources.map(sourceNode),
  );
  attend();
  return [h("div.scrolls.drawing", drawing), arcs.length > 0 && caption];
}
