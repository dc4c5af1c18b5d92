// Draws an alert's graph, and redraws it when htmx brings in a new explanation.
import { graphStyle } from "./graph-style.js";

const MOST_LABELLED_PAYMENTS = 24;
const LARGEST_FIT = 1.2;
const MARGIN = 26;

const container = document.getElementById("graph");
const detail = document.getElementById("graph-detail");
await document.fonts.ready;

const cy = cytoscape({
  container,
  style: graphStyle(container),
  minZoom: 0.1,
  maxZoom: 3,
  boxSelectionEnabled: false,
  autounselectify: true,
});
container.cy = cy;
let drawn = null;
let chosen = null;

// fcose draws on Math.random and takes no seed. With a fixed sequence, the same ring is always drawn the same way.
function withSeed(seed, work) {
  const random = Math.random;
  let state = seed * 7919;
  Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  try {
    work();
  } finally {
    Math.random = random;
  }
}

function runLayout(seed, options) {
  withSeed(seed, () =>
    cy
      .layout({
        name: "fcose",
        quality: "proof",
        animate: false,
        fit: false,
        nodeDimensionsIncludeLabels: true,
        nodeRepulsion: 9000,
        idealEdgeLength: (edge) => (edge.data("kind") === "money" ? 80 : 60),
        ...options,
      })
      .run(),
  );
}

function crossings() {
  const lines = cy.edges().map((edge) => [edge.source().position(), edge.target().position()]);
  const side = (a, b, c) => Math.sign((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x));
  const cross = ([a, b], [c, d]) => side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0;
  return lines.reduce((sum, line, at) => sum + lines.slice(0, at).filter((other) => cross(line, other)).length, 0);
}

const positions = () => new Map(cy.nodes().map((node) => [node.id(), { ...node.position() }]));

function arrange() {
  // Small graphs are cheap to lay out, so keep the least tangled of several tries.
  let best = null;
  for (let seed = 1; seed <= (cy.nodes().length > 60 ? 1 : 6) && best?.tangles !== 0; seed++) {
    runLayout(seed, {});
    const tangles = crossings();
    if (!best || tangles < best.tangles) best = { tangles, places: positions() };
  }
  cy.nodes().positions((node) => best.places.get(node.id()));
  fillWidth();
}

// Turn the drawing so that its long side lies along the panel's, and spread it there: labels are wide.
function fillWidth() {
  const span = () => cy.nodes().boundingBox({ includeLabels: false });
  if (span().h > span().w) cy.nodes().positions((node) => ({ x: node.position("y"), y: node.position("x") }));
  const stretch = Math.min(Math.max(cy.width() / cy.height() / (span().w / span().h), 1), 1.7);
  cy.nodes().positions((node) => ({ x: node.position("x") * stretch, y: node.position("y") }));
}

function arrangeNewcomers(places) {
  const staying = cy.nodes().filter((node) => places.has(node.id()));
  staying.positions((node) => places.get(node.id()));
  if (staying.length === cy.nodes().length) return;
  runLayout(1, {
    fixedNodeConstraint: staying.map((node) => ({ nodeId: node.id(), position: { ...node.position() } })),
  });
}

function fit() {
  cy.fit(undefined, MARGIN);
  if (cy.zoom() > LARGEST_FIT) cy.zoom(LARGEST_FIT).center();
}

function draw() {
  const text = document.getElementById("graph-data")?.textContent;
  if (!text || text === drawn) return;
  drawn = text;
  const { nodes, edges } = JSON.parse(text);
  const places = positions();
  cy.elements().remove();
  cy.add([...nodes, ...edges].map((data) => ({ data })));
  cy.edges().filter((edge) => edge.data("marks")).addClass("marked");
  const payments = cy.edges("[kind = 'money']");
  payments.toggleClass("labelled", payments.length <= MOST_LABELLED_PAYMENTS);
  if (nodes.some((node) => places.has(node.id))) arrangeNewcomers(places);
  else if (nodes.length) arrange();
  fit();
  choose(null);
}

function spotlight(element) {
  cy.elements().removeClass("faded near");
  detail.hidden = !element?.length;
  if (detail.hidden) return;
  const near = element.isNode() ? element.closedNeighborhood() : element.union(element.connectedNodes());
  near.addClass("near");
  cy.elements().difference(near).addClass("faded");
  detail.textContent = element.data("detail");
}

function choose(element) {
  chosen = element;
  spotlight(element);
  const ids = element ? (element.isNode() ? element : element.connectedNodes()).map((node) => node.id()) : [];
  for (const row of document.querySelectorAll("tr[data-nodes]")) {
    const named = row.dataset.nodes.split(" ");
    row.classList.toggle("selected", ids.length > 0 && ids.every((id) => named.includes(id)));
  }
}

function zoomBy(factor) {
  cy.zoom({ level: cy.zoom() * factor, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
}

cy.on("mouseover", "node, edge", (event) => spotlight(event.target));
cy.on("mouseout", "node, edge", () => spotlight(chosen));
cy.on("tap", (event) => choose(event.target === cy ? null : event.target));
cy.on("resize", fit);
// The wheel scrolls the page to the table below; with Ctrl, or a pinch, it zooms.
container.parentElement.addEventListener("wheel", (event) => event.ctrlKey || event.stopPropagation(), true);

document.getElementById("zoom-in").addEventListener("click", () => zoomBy(1.3));
document.getElementById("zoom-out").addEventListener("click", () => zoomBy(1 / 1.3));
document.getElementById("zoom-fit").addEventListener("click", fit);
document.addEventListener("mouseover", (event) => {
  const listed = event.target.closest("[data-edge]");
  if (listed) spotlight(cy.getElementById(listed.dataset.edge));
});
document.addEventListener("mouseout", (event) => event.target.closest("[data-edge]") && spotlight(chosen));
document.addEventListener("htmx:after:swap", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => cy.style(graphStyle(container)));
draw();
