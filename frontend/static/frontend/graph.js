// Draws an alert's graph, and redraws it when htmx brings in a new explanation.
import { arrange, arrangeNewcomers, placeLabels, positions } from "./graph-layout.js";
import { graphStyle } from "./graph-style.js";

const LARGEST_FIT = 1.1;
const MARGIN = 22;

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
let drawn = null;
let chosen = null;

function fit() {
  cy.fit(undefined, MARGIN);
  if (cy.zoom() > LARGEST_FIT) cy.zoom(LARGEST_FIT).center();
}

function draw() {
  const text = document.getElementById("graph-data")?.textContent;
  if (!text || text === drawn) return;
  drawn = text;
  const { nodes, edges } = JSON.parse(text);
  const places = positions(cy);
  cy.elements().remove();
  cy.add([...nodes, ...edges].map((data) => ({ data })));
  cy.edges().filter((edge) => edge.data("marks")).addClass("marked");
  if (nodes.some((node) => places.has(node.id))) arrangeNewcomers(cy, places);
  else if (nodes.length) arrange(cy);
  placeLabels(cy);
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
