// Label placement. Names and amounts keep their size at any zoom, and one with no room shows on zooming in or pointing.
// No label covers another or a node. No name is cut off at the rim, and each lies nearest to its own node.
import { badgeBoxes } from "./badges.js";
import { boxAt, gapTo, overlap, passesThrough } from "./geometry.js";

export const NAME_SIZE = 11.5;
export const AMOUNT_SIZE = 10.5;
export const PADDING = 1.5;
export const MARK_PADDING = 3;
export const LINE_HEIGHT = 1.15;

// Where a name may lie around its node, and an amount along its edge, best first.
const SIDES = [[0, 1], [0, -1], [1, 0], [-1, 0]];
const AROUND = [
  ...SIDES,
  ...[[0.4, 1], [0.75, 1], [1, 0.5], [1, 1]].flatMap(([x, y]) => [[-x, y], [x, y], [x, -y], [-x, -y]]),
];
const ALONG = [0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8];
const GAPS = [3, 9]; // between a node and its name. The wider clears its badges
const CLEARLY = 4; // how much farther from a name any other node must be
const COSTS = { amongOthers: 4, overMoney: 5, overUse: 1, offCentre: 1, eachPixel: 0.15 };
// Who is named first. Anyone without a role comes between the mules and the victims.
const ROLE_RANKS = { organiser: 2, mule: 1, victim: -1, bystander: -2 };

const ruler = document.createElement("canvas").getContext("2d");

const ends = (edge) => [edge.source().position(), edge.target().position()];
const between = (a, b, part) => ({ x: a.x + part * (b.x - a.x), y: a.y + part * (b.y - a.y) });
const shift = (from, to) => ({ x: to.x - from.x, y: to.y - from.y });
const cheapest = (choices) => choices.sort((a, b) => a.cost - b.cost)[0];
const isWithin = ({ x, y, width, height }, { x1, x2, y1, y2 }) =>
  x - width / 2 >= x1 && x + width / 2 <= x2 && y - height / 2 >= y1 && y + height / 2 <= y2;

function urgency(node) {
  const { focus, kind, ring_role: role } = node.data();
  const isTraced = node.connectedEdges(".route").length > 0;
  return 1e5 * isTraced + 1e4 * focus + 1e3 * (ROLE_RANKS[role] ?? 0) + 500 * (kind === "crowd") + node.degree();
}

// Points on the edge as it is drawn. Two that join the same nodes are curves.
function pointsOn(edge) {
  if (edge.isLoop()) return [edge.midpoint()];
  const [from, to] = [edge.sourceEndpoint(), edge.targetEndpoint()];
  const bend = edge.controlPoints()?.[0] ?? between(from, to, 0.5);
  return ALONG.map((part) => between(between(from, bend, part), between(bend, to, part), part));
}

// `seen` is the part of the drawing that is in sight, if that is settled yet.
export function placeLabels(cy, zoom, seen) {
  const scale = Math.min(Math.max(1 / zoom, 0.6), 2.5);
  const font = getComputedStyle(cy.container()).fontFamily;
  const edges = cy.edges().filter((edge) => !edge.hasClass("minor"));
  const lines = edges.map((edge) => ({ edge, ends: ends(edge), isMoney: edge.data("kind") === "money" }));
  // Cytoscape gives no shape to an edge between nodes that cover each other.
  const shaped = edges.filter((edge) => Number.isFinite(edge.midpoint()?.x));
  const courses = new Map(shaped.map((edge) => [edge, { middle: edge.midpoint(), points: pointsOn(edge) }]));
  const bodies = new Map(cy.nodes().map((node) => [node, boxAt(node.position(), node.data("size") + 2, node.data("size") + 2)]));
  const taken = [...bodies.values(), ...cy.nodes().map(badgeBoxes).flat()];
  const isFree = (box) => !taken.some((other) => overlap(box, other));
  const under = (box) => lines.filter((line) => passesThrough(line.ends, box));

  function measured(text, size, weight, padding) {
    ruler.font = `${weight} ${size * scale}px ${font}`;
    const rows = text.split("\n");
    const width = Math.max(...rows.map((row) => ruler.measureText(row).width));
    return [width, rows.length * size * scale * LINE_HEIGHT].map((extent) => Math.ceil(extent) + 2 * padding + 1);
  }

  // A label that lies across other edges might be theirs, and one that fills its edge hides the arrow.
  function roomOn(edge, text) {
    const isEmphasised = edge.is(".marked, .route");
    const [width, height] = measured(text, AMOUNT_SIZE, 700, edge.hasClass("marked") ? MARK_PADDING : PADDING);
    const points = courses.get(edge)?.points ?? [];
    const on = points.map((point) => boxAt(point, width, height));
    const isRoomy = (box) => isFree(boxAt(box, width + 14, height + 10));
    const crossings = (box) => under(box).filter((line) => line.edge !== edge).length;
    const priced = (box, cost) => ({ ...box, cost: cost + COSTS.overMoney * crossings(box) });
    const choices = on.filter(isRoomy).map((box) => priced(box, 0));
    if (!isEmphasised && !edge.isLoop()) return cheapest(choices.filter((box) => crossings(box) < 2));
    // These matter enough to make do with a tight spot, or with one that only touches the edge.
    const beside = (box, [right, below]) => ({ ...box, x: box.x + (right * width) / 2, y: box.y + (below * height) / 2 });
    const tight = [...on, ...SIDES.flatMap((side) => on.map((box) => beside(box, side)))].filter(isFree);
    return cheapest([...choices, ...tight.map((box) => priced(box, COSTS.offCentre))]);
  }

  // A mark shows its number, and its amount beside it where that fits.
  function labelEdge(edge) {
    const full = roomOn(edge, edge.data("label"));
    const box = full ?? (edge.hasClass("marked") && roomOn(edge, edge.data("number")));
    edge.data({ scale, shift: box ? shift(courses.get(edge).middle, box) : null });
    edge.toggleClass("labelled", Boolean(full)).toggleClass("numbered", Boolean(box && !full));
    if (box) taken.push(box);
  }

  function roomAround(node, text) {
    const body = bodies.get(node);
    const others = [...bodies.values()].filter((other) => other !== body);
    const [width, height] = measured(text, NAME_SIZE, node.data("isBold") ? 600 : 400, PADDING);
    const mustFit = seen && isWithin(boxAt(body, 0, 0), seen);
    const isInSight = (box) => !mustFit || isWithin(box, seen);
    const isOwn = (box) => others.every((other) => gapTo(box, other) > gapTo(box, body) + CLEARLY);
    const boxes = GAPS.flatMap((gap) =>
      AROUND.map(([right, below]) => {
        const [across, down] = [width, height].map((extent) => (body.width + extent) / 2 + gap);
        const justified = Math.abs(right) < 1 ? "center" : right > 0 ? "left" : "right";
        const box = boxAt({ x: body.x + right * across, y: body.y + below * down }, width, height);
        return { ...box, justified, cost: (right && below ? COSTS.offCentre : 0) + COSTS.eachPixel * gapTo(box, body) };
      }),
    );
    const free = boxes.filter((box) => isInSight(box) && isFree(box) && isOwn(box));
    for (const box of free) {
      for (const line of under(box)) box.cost += line.isMoney ? COSTS.overMoney : COSTS.overUse;
      if (others.some((other) => gapTo(box, other) < gapTo(box, body) + 3 * CLEARLY)) box.cost += COSTS.amongOthers;
    }
    return { box: cheapest(free), whenPointedAt: boxes.find(isInSight) ?? boxes[0] };
  }

  // A name takes the longest of its forms that there is room for.
  function labelNode(node) {
    const { labels } = node.data();
    const fitting = labels.find((text) => roomAround(node, text).box);
    const label = fitting ?? labels[0];
    const { box, whenPointedAt } = roomAround(node, label);
    const place = box ?? whenPointedAt;
    node.data({ scale, label, justified: place.justified, shift: shift(node.position(), place) });
    node.toggleClass("labelled", Boolean(box));
    if (box) taken.push(box);
  }

  cy.batch(() => {
    const emphasised = edges.filter(".marked, .route");
    const payments = edges.difference(emphasised).filter("[kind = 'money']");
    emphasised.forEach(labelEdge);
    cy.nodes().sort((a, b) => urgency(b) - urgency(a)).forEach(labelNode);
    payments.sort((a, b) => b.data("amount") - a.data("amount")).forEach(labelEdge);
    cy.edges().difference(emphasised.union(payments)).data({ scale, shift: null }).removeClass("labelled numbered");
  });
}
