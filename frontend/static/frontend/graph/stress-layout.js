// Evens out a force layout, which leaves clumps and gaps, by stress majorization (Gansner, Koren and North, 2004):
// each pair of nodes moves towards lying as far apart on the screen as it does along the edges.
import { distance } from "./geometry.js";

const ROUNDS = 80;
const EDGE = 62;
const PER_TIE = 13; // a node with many ties needs longer ones, to have room for its neighbours

function alongEdges(nodes, edges) {
  const places = new Map(nodes.map((node, place) => [node.id(), place]));
  const apart = nodes.map((_, from) => nodes.map((__, to) => (from === to ? 0 : Infinity)));
  const ends = edges.map((edge) => [places.get(edge.data("source")), places.get(edge.data("target"))]);
  const ties = nodes.map((_, place) => ends.filter((pair) => pair.includes(place)).length);
  for (const [a, b] of ends) apart[a][b] = apart[b][a] = EDGE + PER_TIE * (Math.sqrt(ties[a]) + Math.sqrt(ties[b]));
  apart.forEach((via, stop) => {
    for (const from of apart) for (let to = 0; to < via.length; to++) from[to] = Math.min(from[to], from[stop] + via[to]);
  });
  // Parts that nothing joins lie a little further apart than the largest is wide.
  const widths = apart.map((from) => Math.max(...from.filter(Number.isFinite)));
  return apart.map((from, a) => from.map((each, b) => (each < Infinity ? each : (widths[a] + widths[b]) / 2 + 1.5 * EDGE)));
}

export function evenOut(nodes, edges) {
  const [apart, points] = [alongEdges(nodes, edges), nodes.map((node) => ({ ...node.position() }))];
  for (let round = 0; round < ROUNDS && points.length > 1; round++) {
    points.forEach((point, place) => {
      let [x, y, total] = [0, 0, 0];
      points.forEach((other, at) => {
        if (other === point) return;
        const [weight, stretch] = [apart[place][at] ** -2, apart[place][at] / (distance(point, other) || 1)];
        x += weight * (other.x + stretch * (point.x - other.x));
        y += weight * (other.y + stretch * (point.y - other.y));
        total += weight;
      });
      Object.assign(point, { x: x / total, y: y / total });
    });
  }
  nodes.positions((_, place) => points[place]);
}
