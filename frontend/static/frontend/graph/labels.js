// Names and amounts keep their size on the screen at any zoom. One that has no room shows on zooming in, or on pointing.
import { boxAt, centreOf, overlap, passesThrough } from "./geometry.js";

export const NAME_SIZE = 11.5;
export const AMOUNT_SIZE = 10.5;
const SIDES = ["below", "above", "right", "left"];

const ruler = document.createElement("canvas").getContext("2d");

function measured(text, size, font) {
  ruler.font = `500 ${size}px ${font}`;
  const lines = text.split("\n");
  return [Math.max(...lines.map((line) => ruler.measureText(line).width)) + 4, lines.length * size * 1.15 + 2];
}

const ends = (edge) => [edge.source().position(), edge.target().position()];
const urgency = (node) =>
  100 * (node.hasClass("lit") + node.data("focus")) + 20 * (node.data("kind") === "crowd") + node.degree();

export function placeLabels(cy, zoom = cy.zoom()) {
  const scale = Math.min(Math.max(1 / zoom, 0.6), 2.5);
  const font = getComputedStyle(cy.container()).fontFamily;
  const edges = cy.edges().filter((edge) => !edge.hasClass("minor"));
  const lines = edges.map(ends);
  const taken = cy.nodes().map((node) => boxAt(node.position(), node.data("size") + 4, node.data("size") + 4));
  const clashes = (box) => taken.filter((other) => overlap(box, other)).length;

  function labelEdge(edge, insist) {
    const [a, b] = ends(edge);
    const [width, height] = measured(edge.data("label"), AMOUNT_SIZE * scale, font);
    const box = boxAt(centreOf([a, b]), width + 6, height + 4);
    // A label that lies across other edges might be theirs, and one that fills its edge hides the arrow.
    const isClear = () => lines.filter((line) => passesThrough(line, box)).length < 3;
    const isFree = edge.isLoop() || (!clashes(boxAt(box, width + 22, height + 14)) && isClear());
    edge.data("scale", scale).toggleClass("labelled", insist || isFree);
    if (insist || isFree) taken.push(box);
  }

  cy.batch(() => {
    const emphasised = edges.filter(".marked, .route");
    emphasised.forEach((edge) => labelEdge(edge, edge.hasClass("marked")));
    for (const node of cy.nodes().sort((a, b) => urgency(b) - urgency(a))) {
      const { x, y } = node.position();
      const [width, height] = measured(node.data("label"), NAME_SIZE * scale, font);
      const [down, across] = [height, width].map((extent) => (node.data("size") + extent) / 2 + 7);
      const spots = [{ x, y: y + down - 2 }, { x, y: y - down }, { x: x + across, y }, { x: x - across, y }];
      const [best] = spots
        .map((spot, place) => ({ side: SIDES[place], box: boxAt(spot, width, height) }))
        .map((choice) => {
          const [covered, blocked] = [lines.filter((line) => passesThrough(line, choice.box)), clashes(choice.box)];
          return { ...choice, blocked, cost: 20 * blocked + covered.length };
        })
        .sort((a, b) => a.cost - b.cost);
      const isNamed = !best.blocked || node.data("kind") === "crowd";
      node.data("scale", scale).removeClass(SIDES).addClass(best.side).toggleClass("labelled", isNamed);
      if (isNamed) taken.push(best.box);
    }
    const payments = edges.difference(emphasised).filter("[kind = 'money']");
    payments.sort((a, b) => b.data("amount") - a.data("amount")).forEach((edge) => labelEdge(edge, false));
    cy.edges().difference(emphasised.union(payments)).data("scale", scale).removeClass("labelled");
  });
}
