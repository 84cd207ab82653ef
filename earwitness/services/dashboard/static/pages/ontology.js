// The ontology as a tree with counts and examples, and the concepts that the library proposes.

import { address, get, send } from "../api.js";
import { clipRow, hitList } from "../clips.js";
import { fill, h } from "../dom.js";
import { bind } from "../keys.js";
import { ask, button, complain, empty, field, load, panel, toast } from "../widgets.js";
import { counted, dotted, number, short, span } from "../words.js";

const [EXAMPLES, MEMBERS] = [6, 4]; // of a concept, the surest; of a proposal, the most typical

export async function page({ parameters, signal }) {
  const [branches, detail, proposed] = [
    h("div.tree.scrolls"),
    h("section.panel", { "aria-label": "Concept" }),
    h("div"),
  ];
  const find = h("input", { type: "search", placeholder: "Find a concept", "aria-label": "Find a concept" });
  const heardOnly = h("input", { type: "checkbox" });
  const opened = new Set();
  let [concepts, roots, chosen] = [new Map(), [], parameters.concept];

  async function fetchTree() {
    const found = await get("/api/ontology", {}, signal);
    [concepts, roots] = [new Map(found.concepts.map((one) => [one.label, one])), found.roots];
  }

  function entry(label, flat) {
    const { children, scenes } = concepts.get(label);
    const inside = flat ? [] : children.filter(isShown);
    const item = h("li");
    function toggle() {
      if (!opened.delete(label)) opened.add(label);
      const next = entry(label);
      item.replaceWith(next);
      next.querySelector("button").focus();
    }
    const twist = { symbol: "chevron", bare: true, title: null, "aria-expanded": opened.has(label) };
    const name = button(".grows.pick", label, () => choose(label), {
      "aria-current": label === chosen,
      "data-label": label,
    });
    return fill(
      item,
      h(
        "div.row.tight",
        inside.length ? button("", `Under ${label}`, toggle, twist) : h("span.leaf"),
        name,
        scenes > 0 && h("span.count", number(scenes)),
      ),
      opened.has(label) &&
        inside.length > 0 &&
        h(
          "ul",
          inside.map((one) => entry(one)),
        ),
    );
  }

  const isShown = (label) => !heardOnly.checked || concepts.get(label).scenes > 0;

  function draw() {
    const words = find.value.trim().toLowerCase();
    const labels = words
      ? [...concepts.keys()].filter((label) => label.toLowerCase().includes(words))
      : roots.filter(isShown);
    fill(
      branches,
      labels.length
        ? h(
            "ul",
            labels.map((label) => entry(label, words)),
          )
        : empty("No such concept"),
    );
  }

  function reveal(label) {
    for (const parent of concepts.get(label)?.parents.slice(0, 1) ?? []) {
      opened.add(parent);
      reveal(parent);
    }
  }

  async function choose(label) {
    reveal((chosen = label));
    history.replaceState(null, "", address("#/ontology", { concept: label }));
    for (const one of branches.querySelectorAll(".pick")) one.ariaCurrent = one.dataset.label === label;
    await load(detail, describe);
    detail.scrollIntoView({ block: "nearest" });
  }

  async function describe() {
    if (!concepts.has(chosen))
      return empty(
        "Pick a concept",
        "Its examples play here. The counts are scenes, with all that is narrower.",
      );
    const { label, facts, examples } = await get(
      "/api/ontology/concept",
      { label: chosen, limit: EXAMPLES },
      signal,
    );
    const { scenes, known } = concepts.get(label);
    const fact = ([name, values]) => [h("dt", name), h("dd", dotted(values))];
    return [
      h(
        "header",
        h(
          "div.grows",
          h("h2", label),
          known &&
            h("p.quiet", known === "taught" ? "Taught to this library" : "The models are trained on it"),
        ),
        button("", "Add under it", () => coin(label), { symbol: "plus" }),
      ),
      h("dl.facts.padded", Object.entries(facts).map(fact)),
      examples.length ? hitList(examples) : empty("Not heard in this library"),
      scenes > 0 &&
        h(
          "footer",
          h("a", { href: address("#/", { concept: label }) }, `${counted(scenes, "scene")} in the library`),
        ),
    ];
  }

  async function refresh() {
    await fetchTree();
    reveal(chosen);
    draw();
    await Promise.all([load(detail, describe), load(proposed, () => proposals(refresh, signal))]);
  }

  function coin(parent) {
    ask(
      `A new concept under ${short(parent)}`,
      field("Name", h("input", { name: "label", required: true, maxlength: 100 })),
      "Add",
      async ({ label }) => {
        chosen = (await send("POST", "/api/ontology/concepts", { label, parent })).label;
        heardOnly.checked = false;
        await refresh();
      },
    );
  }

  await fetchTree();
  heardOnly.checked = chosen
    ? concepts.get(chosen)?.scenes > 0
    : roots.some((label) => concepts.get(label).scenes);
  for (const label of heardOnly.checked ? roots : []) opened.add(label);
  reveal(chosen);
  draw();
  load(detail, describe);
  load(proposed, () => proposals(refresh, signal));
  find.oninput = heardOnly.onchange = draw;
  bind(signal, [["/"], "Find a concept", () => find.focus()]);
  const tree = panel([h("div.grows", find), h("label.row.quiet", heardOnly, "Heard here")], branches);
  return [
    h("div.title-row", h("h1", "Ontology"), h("p.quiet.grows", counted(concepts.size, "concept"))),
    h("div.split", tree, h("div.stack", detail, panel(h("h2", "Proposed concepts"), proposed))),
  ];
}

async function proposals(refresh, signal) {
  const { items, total } = await get("/api/ontology/proposals", {}, signal);
  if (!items.length)
    return empty(
      "No proposals",
      "A sound without a name is proposed once it comes back in several recordings.",
    );

  async function decide(id, verdict, body, message) {
    const { revision } = await send("POST", `/api/ontology/proposals/${id}/${verdict}`, body);
    const undo = async () => (
      await send("DELETE", `/api/ontology/revisions/${revision}`),
      toast("Taken back."),
      refresh()
    );
    toast(h("span", message), button("", "Undo", undo));
    refresh().catch(complain);
  }

  function accept({ id, parent }) {
    const fields = [
      field("Name", h("input", { name: "name", required: true, maxlength: 100, placeholder: "gate buzzer" })),
      field("A kind of (optional)", h("input", { name: "under", value: parent, maxlength: 100 })),
    ];
    ask("Accept this sound", fields, "Accept", ({ name, under }) =>
      decide(id, "accept", { name, parent: under || null }, `Added ${name}.`),
    );
  }

  const proposal = (one) =>
    h(
      "article.proposal",
      h(
        "div.row.padded",
        h(
          "h3.grows",
          dotted(
            `An unnamed sound in ${counted(one.recordings, "recording")}`,
            one.parent && `under ${short(one.parent)}`,
          ),
        ),
        button("", "Accept", () => accept(one), { symbol: "check" }),
        button("", "Reject", () => decide(one.id, "reject", undefined, "Rejected the proposal."), {
          symbol: "close",
        }),
      ),
      h(
        "ul.clips",
        one.members.slice(0, MEMBERS).map((member) => clipRow(member, member.name, span(member))),
      ),
    );
  return [
    items.map(proposal),
    total > items.length && h("p.quiet.caption", `${number(total - items.length)} more follow these.`),
  ];
}
