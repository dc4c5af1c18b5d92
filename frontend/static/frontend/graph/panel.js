// Starts the graph panel, and connects it to the pointer, the keyboard and the rest of the page.
import { element } from "../common.js";
import { suggest } from "../suggestions.js";
import { Graph, part } from "./graph.js";
import { offerSnapshots } from "./export.js";
import { entityOf } from "./tools.js";
import { keyboardNavigator } from "./keyboard.js";
import { offerRejection } from "./near-links.js";
import { describe } from "./text.js";

const RELABEL_AFTER_MS = 80;
const MOST_FOUND = 8;

await document.fonts.ready;
const panel = document.getElementById("graph-panel");
const graph = new Graph(panel, JSON.parse(part("setup").textContent));
const { canvas, params } = graph;
const { cy, container } = canvas;
const navigate = keyboardNavigator(cy);
let relabelling = 0;
let lastTwoTapped = [];

function use(name, button) {
  if (graph.isOffered(name)) graph.tools[name].run(graph.chosen, button);
}

function point(each, at) {
  const tip = part("tip");
  cy.elements(".near").removeClass("near");
  container.classList.toggle("pointing", Boolean(each));
  tip.hidden = !each;
  if (!each) return;
  each.union(each.isNode() ? each.connectedEdges(".minor") : each.connectedNodes()).addClass("near");
  const [title, facts] = describe(each, canvas);
  tip.replaceChildren(element("b", { textContent: title }), facts);
  const isLow = at.y + tip.offsetHeight + 30 > cy.height();
  tip.style.left = `${Math.max(Math.min(at.x + 14, cy.width() - tip.offsetWidth - 8), 0)}px`;
  tip.style.top = `${isLow ? at.y - tip.offsetHeight - 24 : at.y + 24}px`;
}

cy.on("mouseover", "node, edge", (event) => point(event.target, event.renderedPosition));
cy.on("mouseout tapstart remove", () => part("tip").hidden || point(null));
container.addEventListener("mouseleave", () => point(null));
cy.on("tap", (event) => {
  lastTwoTapped = [lastTwoTapped[1], event.target];
  if (canvas.drawing) graph.choose(event.target === cy ? null : event.target);
  container.focus({ preventScroll: true });
});
// Cytoscape takes any two quick taps for a double one, even on different nodes.
cy.on("dbltap", "node", () => lastTwoTapped[0] === lastTwoTapped[1] && use("expand"));
cy.on("dragfree", () => params.remember(cy));
cy.on("viewport dragfree", () => {
  clearTimeout(relabelling);
  relabelling = setTimeout(() => canvas.relabel(), RELABEL_AFTER_MS);
});
// The wheel scrolls the page. With Ctrl, with a pinch, or in the enlarged graph, it zooms.
const zooms = (event) => event.ctrlKey || event.metaKey || panel.classList.contains("enlarged");
container.parentElement.addEventListener("wheel", (event) => zooms(event) || event.stopPropagation(), true);
// Cytoscape remembers where on the page it lies, and doesn't notice when a part above it loads or opens.
for (const name of ["pointerenter", "pointerdown"]) container.addEventListener(name, () => cy.resize());
addEventListener("resize", () => {
  cy.resize();
  canvas.fit();
  graph.replay.paint();
});

panel.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-tool]");
  if (button) use(button.dataset.tool, button);
});
// The page's key for the graph clicks it.
container.addEventListener("click", (event) => event.isTrusted || container.focus());
container.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !canvas.drawing) return;
  const next = navigate(event.key, graph.chosen);
  if (next) {
    graph.choose(next, true);
    if (!canvas.isInViewport(next)) cy.center(next);
  } else if (event.key === "Enter") {
    if (graph.pathStart) graph.choose(graph.chosen);
    else use("expand");
  } else if (event.key === "Escape") {
    if (graph.chosen) graph.choose(null);
    else if (graph.isOffered("clearRoute")) use("clearRoute");
    else if (panel.classList.contains("enlarged")) panel.querySelector("[data-tool=enlarge]").click();
  } else return;
  event.preventDefault();
});

document.addEventListener("ringtrace:theme", () => {
  canvas.restyle();
  if (!canvas.drawing) return;
  graph.replay.paint();
  graph.showLegend();
});
document.addEventListener("ringtrace:select", ({ detail: { transactions = [], entities = [], source } }) => {
  if (source === "graph" || !canvas.drawing) return;
  if (source === "all") {
    graph.replay.end();
    return canvas.drawing.route && !graph.snapshot ? graph.trace({}) : graph.choose(null);
  }
  const named = cy.collection(entities.flatMap((entity) => canvas.nodeOf(entity).toArray()));
  const lit = transactions.length ? canvas.elementsWith(transactions).union(named) : named.closedNeighborhood();
  canvas.highlight(lit.length ? lit : graph.chosen?.closedNeighborhood());
});

// Names in the drawing match anywhere. The server adds what is folded, and what lies outside.
function found(hits, typed) {
  const own = cy.nodes().filter((node) => entityOf(node) && node.data("name").toLowerCase().includes(typed.trim().toLowerCase()));
  const drawn = own.map((node) => ({ ...node.data(), id: entityOf(node) }));
  const others = hits.filter((hit) => hit.kind === "entity" && !drawn.some((node) => node.id === hit.id));
  const rank = (hit) => 2 * canvas.nodeIds.has(hit.id) + (hit.exact || hit.name.toLowerCase() === typed.toLowerCase());
  return [...drawn, ...others].sort((a, b) => rank(b) - rank(a)).slice(0, MOST_FOUND);
}

if (part("find")) {
  const choose = (hit) => {
    part("find").value = "";
    graph.find(hit.id, hit.url);
  };
  suggest(part("find"), choose, (hits, typed) => (canvas.drawing ? found(hits, typed) : []));
}
offerSnapshots(part("snapshot"), panel.dataset.save, canvas, params, (saved) => {
  graph.showDetail(element("a", { href: saved.url, textContent: "The snapshot" }), ` is saved to case ${saved.case}.`);
});
offerRejection(part("reject"), async (entity) => {
  await graph.load();
  const href = panel.dataset.entity.replace(/0\/$/, `${entity}/#near-links`);
  graph.showDetail("The near link is rejected. ", element("a", { href, textContent: "The value’s page" }), " can undo that.");
});

await graph.load();
if (!graph.snapshot) {
  document.addEventListener("ringtrace:marks", ({ detail }) => canvas.drawing && graph.mark(detail.links));
  if (window.ringtraceMarks && canvas.drawing) graph.mark(window.ringtraceMarks.links);
}
