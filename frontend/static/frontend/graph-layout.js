// Where nodes and labels go. The same graph always gets the same drawing.
import { LONGEST_LABEL } from "./graph-style.js";

const FEW_EDGES = 90; // up to here several layouts are tried, and tidied
const TRIES = 4;
const MOST_SPREAD = 1.9;
const MOST_SQUEEZE = 0.74; // shorter edges keep names larger than zooming out does

// fcose draws on Math.random and takes no seed.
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

function runLayout(cy, seed, options = {}) {
  const layout = cy.layout({
    name: "fcose",
    quality: "proof",
    animate: false,
    fit: false,
    nodeRepulsion: 14000,
    idealEdgeLength: 85,
    ...options,
  });
  withSeed(seed, () => layout.run());
}

const ends = (edge) => [edge.source().position(), edge.target().position()];
const side = (a, b, c) => Math.sign((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x));
const cross = ([a, b], [c, d]) => side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0;
const boxAt = (x, y, width, height) => ({ x, y, width, height });
const overlap = (a, b) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;
const nodeBox = (node) => boxAt(node.position("x"), node.position("y"), node.width() + 8, node.height() + 8);

function passesThrough([a, b], { x, y, width, height }) {
  const apart = (from, to, centre, size) => Math.abs((from + to) / 2 - centre) > (Math.abs(to - from) + size) / 2;
  if (apart(a.x, b.x, x, width) || apart(a.y, b.y, y, height)) return false;
  const corner = (across, down) => ({ x: x + (across * width) / 2, y: y + (down * height) / 2 });
  const inside = (point) => overlap(boxAt(point.x, point.y, 0, 0), { x, y, width, height });
  const diagonals = [
    [corner(-1, -1), corner(1, 1)],
    [corner(-1, 1), corner(1, -1)],
  ];
  return inside(a) || inside(b) || diagonals.some((diagonal) => cross([a, b], diagonal));
}

export const positions = (cy) => new Map(cy.nodes().map((node) => [node.id(), { ...node.position() }]));

// An edge that runs under a node seems to end there, which misleads more than a crossing does.
function trouble(point, points, lines) {
  const under = (line, at) => !line.includes(at) && passesThrough(line, boxAt(at.x, at.y, 50, 50));
  const own = lines.filter((line) => line.includes(point));
  let cost = 4 * lines.filter((line) => under(line, point)).length;
  const crowds = (other) => other !== point && Math.abs(other.x - point.x) < 85 && Math.abs(other.y - point.y) < 55;
  cost += 5 * points.filter(crowds).length;
  for (const line of own) {
    cost += lines.filter((other) => cross(line, other)).length + 4 * points.filter((at) => under(line, at)).length;
  }
  return cost;
}

// Nudge each movable node to a nearby spot that is less troubled. Returns the places, and the trouble that is left.
function untangled(cy, movable = cy.nodes()) {
  const places = positions(cy);
  const points = [...places.values()];
  const lines = cy.edges().map((edge) => [places.get(edge.data("source")), places.get(edge.data("target"))]);
  const { x1, x2, y1, y2 } = cy.nodes().boundingBox({ includeLabels: false });
  for (const point of [...movable, ...movable].map((node) => places.get(node.id()))) {
    const start = { ...point };
    let best = { spot: start, cost: trouble(point, points, lines) };
    for (let step = 0; step < 24 && best.cost > 0; step++) {
      const [reach, angle] = [30 * (1 + Math.floor(step / 8)), (step * Math.PI) / 4];
      const spot = { x: start.x + reach * Math.cos(angle), y: start.y + reach * Math.sin(angle) };
      if (spot.x < x1 || spot.x > x2 || spot.y < y1 || spot.y > y2) continue;
      const cost = trouble(Object.assign(point, spot), points, lines);
      if (cost < best.cost) best = { spot, cost };
    }
    Object.assign(point, best.spot);
  }
  return { places, cost: points.reduce((sum, point) => sum + trouble(point, points, lines), 0) };
}

// Turn the drawing so that its long side lies along the panel's, then spread it over the room there is.
function fillPanel(cy) {
  const all = cy.nodes().map((node) => node.position());
  const mean = (value) => all.reduce((sum, point) => sum + value(point), 0) / all.length;
  const [x, y] = [mean((point) => point.x), mean((point) => point.y)];
  const turn =
    Math.atan2(2 * mean((p) => (p.x - x) * (p.y - y)), mean((p) => (p.x - x) ** 2 - (p.y - y) ** 2)) / 2;
  const move = (to) => cy.nodes().positions((node) => to({ ...node.position() }));
  move((p) => ({ x: p.x * Math.cos(turn) + p.y * Math.sin(turn), y: p.y * Math.cos(turn) - p.x * Math.sin(turn) }));

  const { w, h } = cy.nodes().boundingBox({ includeLabels: false });
  const room = [(cy.width() - LONGEST_LABEL) / w, (cy.height() - 70) / h];
  const shrink = Math.min(Math.min(...room) / MOST_SQUEEZE, 1);
  const [across, down] = room.map((factor) => Math.min(factor / shrink, MOST_SPREAD));
  move((p) => ({ x: p.x * across, y: p.y * down }));
}

export function arrange(cy) {
  let best = null;
  for (let seed = 1; seed <= TRIES && best?.cost !== 0; seed++) {
    runLayout(cy, seed);
    fillPanel(cy);
    if (cy.edges().length > FEW_EDGES) return;
    const tried = untangled(cy);
    if (!best || tried.cost < best.cost) best = tried;
  }
  cy.nodes().positions((node) => best.places.get(node.id()));
}

export function arrangeNewcomers(cy, places) {
  const staying = cy.nodes().filter((node) => places.has(node.id()));
  staying.positions((node) => places.get(node.id()));
  if (staying.length === cy.nodes().length) return;
  const fixedNodeConstraint = staying.map((node) => ({ nodeId: node.id(), position: { ...node.position() } }));
  runLayout(cy, 1, { fixedNodeConstraint });
  const tidied = untangled(cy, cy.nodes().difference(staying)).places;
  cy.nodes().positions((node) => tidied.get(node.id()));
}

// Each name goes on the side of its node where it covers least. An amount shows where it covers nothing.
export function placeLabels(cy) {
  const lines = cy.edges().map(ends);
  const middle = (edge, width, height) => {
    const [a, b] = ends(edge);
    return boxAt((a.x + b.x) / 2, (a.y + b.y) / 2, width, height);
  };
  const taken = [...cy.nodes().map(nodeBox), ...cy.edges(".marked").map((edge) => middle(edge, 22, 22))];
  const clashes = (box) => taken.filter((other) => overlap(box, other)).length;

  for (const node of cy.nodes().sort((a, b) => b.degree() - a.degree())) {
    const { x, y } = node.position();
    const width = Math.min(node.data("label").length * 6.6, LONGEST_LABEL);
    const [down, across] = [node.height() / 2 + 13, (node.width() + width) / 2 + 6];
    const choices = Object.entries({ below: [0, down], above: [0, -down], right: [across, 0], left: [-across, 0] });
    const [best] = choices
      .map(([name, [dx, dy]]) => ({ name, box: boxAt(x + dx, y + dy, width, 16) }))
      .map((choice) => {
        const covered = lines.filter((line) => passesThrough(line, choice.box)).length;
        return { ...choice, cost: 4 * clashes(choice.box) + covered };
      })
      .sort((a, b) => a.cost - b.cost);
    node.addClass(best.name);
    taken.push(best.box);
  }

  for (const edge of cy.edges("[kind = 'money']").not(".marked")) {
    const [a, b] = ends(edge);
    const [length, angle] = [edge.data("label").length * 5.6, Math.atan2(b.y - a.y, b.x - a.x)];
    const box = middle(edge, Math.abs(length * Math.cos(angle)) + 8, Math.abs(length * Math.sin(angle)) + 8);
    if (clashes(box)) continue;
    edge.addClass("labelled");
    taken.push(box);
  }
}
