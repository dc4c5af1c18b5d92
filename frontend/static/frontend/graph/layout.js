// The layout: where nodes go. The same graph always gets the same drawing, and a node that has a place keeps it.
import { inColumns } from "./column-layout.js";
import { boxAt, centreOf, cross, distance, passesThrough } from "./geometry.js";
import { evenOut } from "./stress-layout.js";

const MOST_SPREAD = 2;
const MOST_SQUEEZE = 0.72; // shorter edges keep names larger than zooming out does
const FOR_COLUMNS = 3; // the trouble for each edge that is worth accepting so that money runs from left to right

const firm = (cy) => cy.edges().filter((edge) => !edge.data("minor") && !edge.isLoop());
const positions = (nodes) => new Map(nodes.map((node) => [node.id(), { ...node.position() }]));
const linesIn = (edges, places) =>
  edges.map((edge) => [places.get(edge.data("source")), places.get(edge.data("target"))]).filter(([a, b]) => a && b);

// fcose draws on Math.random and takes no seed.
function byForce(cy, seed, options) {
  const random = Math.random;
  let state = seed * 7919;
  Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  try {
    const settings = { quality: "proof", animate: false, fit: false, nodeRepulsion: 14000, idealEdgeLength: 85 };
    cy.nodes().union(firm(cy)).layout({ name: "fcose", ...settings, ...options }).run();
  } finally {
    Math.random = random;
  }
}

// An edge that runs under a node seems to end there, which misleads more than a crossing does.
function trouble(point, points, lines, own) {
  const under = (line, at) => line[0] !== at && line[1] !== at && passesThrough(line, boxAt(at, 40, 40));
  let cost = 0;
  for (const line of lines) cost += 4 * under(line, point);
  for (const other of points) {
    const [across, down] = [Math.abs(other.x - point.x), Math.abs(other.y - point.y)];
    if (other !== point && across < 80 && down < 52) cost += across < 44 && down < 44 ? 30 : 5;
  }
  for (const line of own) {
    for (const other of lines) cost += cross(line, other);
    for (const at of points) cost += 4 * under(line, at);
  }
  return cost;
}

// Move a point to the least troubled spot around a centre. `price` adds to each spot's trouble.
function settle(point, centre, reaches, places, lines, price) {
  const [points, own] = [[...places.values()], lines.filter((line) => line.includes(point))];
  let best = { cost: Infinity };
  for (const reach of reaches) {
    for (let step = 0; step < (reach ? 12 : 1) && best.cost > 0; step++) {
      const angle = (step * Math.PI) / 6 + reach;
      const spot = { x: centre.x + reach * Math.cos(angle), y: centre.y + reach * Math.sin(angle) };
      let cost = price(spot);
      if (cost < best.cost) cost += trouble(Object.assign(point, spot), points, lines, own);
      if (cost < best.cost) best = { spot, cost };
    }
  }
  Object.assign(point, best.spot);
}

function rated(cy, places) {
  const [points, lines] = [[...places.values()], linesIn(firm(cy), places)];
  const costs = points.map((point) => trouble(point, points, lines, lines.filter((line) => line.includes(point))));
  return { places, cost: costs.reduce((sum, cost) => sum + cost, 0) };
}

function untangled(cy) {
  const places = positions(cy.nodes());
  const lines = linesIn(firm(cy), places);
  const { x1, x2, y1, y2 } = cy.nodes().boundingBox({ includeLabels: false });
  const inside = ({ x, y }) => (x < x1 || x > x2 || y < y1 || y > y2 ? Infinity : 0);
  for (const point of [...places.values(), ...places.values()]) {
    settle(point, { ...point }, [0, 28, 56, 84], places, lines, inside);
  }
  return rated(cy, places);
}

// Turn the drawing so that its long side lies along the panel's, then spread it over the room there is.
function fillPanel(cy) {
  const all = cy.nodes().map((node) => node.position());
  const { x, y } = centreOf(all);
  const sum = (value) => all.reduce((total, point) => total + value(point.x - x, point.y - y), 0);
  const turn = Math.atan2(2 * sum((a, b) => a * b), sum((a, b) => a * a - b * b)) / 2;
  const move = (to) => cy.nodes().positions((node) => to({ ...node.position() }));
  move((p) => ({ x: p.x * Math.cos(turn) + p.y * Math.sin(turn), y: p.y * Math.cos(turn) - p.x * Math.sin(turn) }));

  const { w, h } = cy.nodes().boundingBox({ includeLabels: false });
  const room = [(cy.width() - 130) / w, (cy.height() - 64) / h];
  const shrink = Math.min(Math.sqrt(room[0] * room[1]) / MOST_SQUEEZE, 1);
  const [across, down] = room.map((factor) => Math.min(factor / shrink, MOST_SPREAD));
  const flow = cy.edges("[kind = 'money']").map((edge) => edge.target().position("x") - edge.source().position("x"));
  const rightwards = flow.reduce((total, each) => total + Math.sign(each), 0) < 0 ? -1 : 1;
  move((p) => ({ x: p.x * across * rightwards, y: p.y * down }));
}

export function arrange(cy) {
  const pinned = cy.nodes(":locked").map((node) => ({ nodeId: node.id(), position: { ...node.position() } }));
  if (pinned.length) return byForce(cy, 1, { fixedNodeConstraint: pinned });
  const columns = inColumns(cy.nodes(), firm(cy), cy.width() - 260, cy.height() - 80);
  let best = columns ? rated(cy, columns) : { cost: Infinity };
  best.cost -= FOR_COLUMNS * cy.edges().length;
  const tries = cy.nodes().length > 40 ? 2 : 4;
  for (let seed = 1; seed <= tries && best.cost > 0; seed++) {
    byForce(cy, seed, { quality: "default", numIter: 400 });
    evenOut(cy.nodes(), firm(cy));
    fillPanel(cy);
    const tried = untangled(cy);
    if (tried.cost < best.cost) best = tried;
  }
  cy.nodes().positions((node) => best.places.get(node.id()));
}

// Each new node goes to a free spot near its neighbours. Nothing else moves.
export function placeNewcomers(cy, newcomers) {
  const [places, edges] = [positions(cy.nodes().difference(newcomers)), firm(cy)];
  const middle = centreOf([...places.values()]);
  const waiting = new Map(newcomers.map((node) => [node, node.neighborhood("node").map((other) => other.id())]));
  while (waiting.size) {
    const placedOf = (node) => waiting.get(node).map((id) => places.get(id)).filter(Boolean);
    const node = [...waiting.keys()].reduce((best, each) => (placedOf(each).length > placedOf(best).length ? each : best));
    const [near, point] = [placedOf(node), {}];
    const centre = near.length ? centreOf(near) : middle;
    // The panel is wide, so straying up or down costs more than straying sideways.
    const price = (spot) => distance(spot, centre) / 50 + Math.abs(spot.y - middle.y) / 120;
    places.set(node.id(), point);
    settle(point, centre, [0, 100, 135, 175, 225, 285, 360, 450], places, linesIn(edges, places), price);
    node.position(point);
    waiting.delete(node);
  }
}
