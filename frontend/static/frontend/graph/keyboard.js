// Moving through the graph by keyboard.
import { distance } from "./geometry.js";

const WAYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const turn = (all, from, step) => all[(all.indexOf(from) + step + all.length + (all.includes(from) ? 0 : step < 0)) % all.length];

// The element that a key leads to from the chosen one, or undefined if the key is not for walking.
export function keyboardNavigator(cy) {
  let base = null; // the node whose edges are being gone through
  return (key, chosen) => {
    const nodes = cy.nodes().not(".future");
    if (!(key in WAYS || ".,".includes(key)) || !nodes.length) return undefined;
    if (!chosen) return nodes.max((node) => node.degree() + 1000 * node.data("focus")).ele;
    if (chosen.isNode() || !base?.inside() || !chosen.connectedNodes().contains(base)) {
      base = chosen.isNode() ? chosen : chosen.source();
    }
    if (!(key in WAYS)) return turn(base.connectedEdges().not(".future").toArray(), chosen, key === "." ? 1 : -1) ?? chosen;

    const [across, down] = WAYS[key];
    const from = chosen.isNode() ? chosen.position() : chosen.midpoint();
    const ahead = (node) => (node.position("x") - from.x) * across + (node.position("y") - from.y) * down;
    const candidates = (chosen.isNode() ? nodes : chosen.connectedNodes()).filter((node) => ahead(node) > 0);
    return candidates.min((node) => 3 * distance(node.position(), from) - 2 * ahead(node)).ele ?? chosen;
  };
}
