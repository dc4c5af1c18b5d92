// Label placement. Names and amounts keep their size at any zoom, and one with no room shows on zooming in or pointing.
import { boxAt, overlap, passesThrough } from "./geometry.js";

export const NAME_SIZE = 11.5;
export const AMOUNT_SIZE = 10.5;
// Where a name may lie around its node, and an amount along its edge, best first.
const AROUND = [[0, 1], [0, -1], [1, 0], [-1, 0], [-0.7, 1], [0.7, 1], [0.7, -1], [-0.7, -1]];
const ALONG = [0.5, 0.4, 0.6, 0.3, 0.7];
const COSTS = { clash: 40, outOfSight: 20, overMoney: 5, overUse: 1 };

const ruler = document.createElement("canvas").getContext("2d");

function measured(text, size, font) {
  ruler.font = `500 ${size}px ${font}`;
  const lines = text.split("\n");
  return [Math.max(...lines.map((line) => ruler.measureText(line).width)) + 4, lines.length * size * 1.15 + 2];
}

const ends = (edge) => [edge.source().position(), edge.target().position()];
const along = ([a, b], part) => ({ x: a.x + part * (b.x - a.x), y: a.y + part * (b.y - a.y) });
const shift = (from, to) => ({ x: to.x - from.x, y: to.y - from.y });
const isWithin = ({ x, y, width, height }, { x1, x2, y1, y2 }) =>
  x - width / 2 >= x1 && x + width / 2 <= x2 && y - height / 2 >= y1 && y + height / 2 <= y2;
const urgency = (node) =>
  100 * (node.hasClass("lit") + node.data("focus")) + 20 * (node.data("kind") === "crowd") + node.degree();

// `seen` is the part of the drawing that is in sight, if that is settled yet.
export function placeLabels(cy, zoom, seen) {
  const scale = Math.min(Math.max(1 / zoom, 0.6), 2.5);
  const font = getComputedStyle(cy.container()).fontFamily;
  const edges = cy.edges().filter((edge) => !edge.hasClass("minor"));
  const lines = edges.map((edge) => ({ ends: ends(edge), isMoney: edge.data("kind") === "money" }));
  const taken = cy.nodes().map((node) => boxAt(node.position(), node.data("size") + 4, node.data("size") + 4));
  const clashes = (box) => taken.filter((other) => overlap(box, other)).length;
  const under = (box) => lines.filter((line) => passesThrough(line.ends, box));

  // A label that lies across other edges might be theirs, and one that fills its edge hides the arrow.
  function roomOn(edge, text) {
    const [width, height] = measured(text, AMOUNT_SIZE * scale, font);
    const boxes = ALONG.map((part) => boxAt(along(ends(edge), part), width + 6, height + 4));
    const free = boxes.filter((box) => edge.isLoop() || (!clashes(boxAt(box, width + 14, height + 10)) && under(box).length < 3));
    return { middle: boxes[0], free: free.sort((a, b) => under(a).length - under(b).length)[0] };
  }

  // A mark's number is always shown, and its amount beside it where that fits.
  function labelEdge(edge) {
    const full = roomOn(edge, edge.data("label"));
    const brief = !full.free && edge.hasClass("marked") && roomOn(edge, edge.data("number"));
    const box = brief ? (brief.free ?? brief.middle) : full.free;
    edge.data({ scale, shift: shift(full.middle, box ?? full.middle) });
    edge.toggleClass("labelled", Boolean(full.free)).toggleClass("numbered", Boolean(brief));
    if (box) taken.push(box);
  }

  function labelNode(node) {
    const { x, y } = node.position();
    const [width, height] = measured(node.data("label"), NAME_SIZE * scale, font);
    const [across, down] = [width, height].map((extent) => (node.data("size") + extent) / 2 + 7);
    const mustFit = seen && isWithin(boxAt({ x, y }, 0, 0), seen);
    const choices = AROUND.map(([right, below]) => {
      const box = boxAt({ x: x + right * across, y: y + below * down }, width, height);
      const covered = under(box).reduce((sum, line) => sum + (line.isMoney ? COSTS.overMoney : COSTS.overUse), 0);
      const cost = COSTS.clash * clashes(box) + covered + (mustFit && !isWithin(box, seen) ? COSTS.outOfSight : 0);
      return { box, cost: cost + (right && below ? COSTS.overUse : 0), justified: below ? "center" : right > 0 ? "left" : "right" };
    });
    const [{ box, justified }] = choices.sort((a, b) => a.cost - b.cost);
    const isNamed = !clashes(box) || node.data("kind") === "crowd";
    node.data({ scale, justified, shift: shift({ x, y }, box) }).toggleClass("labelled", isNamed);
    if (isNamed) taken.push(box);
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
