// The small signs at a node's corners. Each has a shape and a place of its own, so none relies on its colour.
import { boxAt } from "./geometry.js";

export const BADGE_ROOM = 16; // around the node

const text = (words, fill) =>
  `<text y="3.2" text-anchor="middle" font-family="system-ui,sans-serif" font-size="9" font-weight="700" fill="${fill}">${words}</text>`;

function pill(words, fill, ink, edge) {
  const width = 6 + 5.6 * words.length;
  return `<rect x="${-width / 2}" y="-6.5" width="${width}" height="13" rx="6.5" fill="${fill}" stroke="${edge}"/>${text(words, ink)}`;
}

// Only numbers and the page's own colours are written into these.
export const SIGNS = {
  fraud: (colour) =>
    `<path d="M0-7.5L8 6.5H-8z" fill="#d1293d" stroke="${colour("panel")}" stroke-width="1.4" stroke-linejoin="round"/>` +
    `<path d="M0-2.2v3.8M0 4.1v.01" stroke="#fff" stroke-width="1.7" stroke-linecap="round"/>`,
  risk: (colour, risk, isHigh) => {
    const words = String(Math.min(Math.round(risk * 100), 99));
    if (isHigh) return pill(words, colour("text"), colour("panel"), colour("panel"));
    return pill(words, colour("panel"), colour("muted"), colour("line-strong"));
  },
  tucked: (colour, number) => pill(`+${number > 999 ? `${Math.floor(number / 1000)}k` : number}`, colour("panel"), colour("text"), colour("identifier")),
  pin: (colour) =>
    `<circle r="6.5" fill="${colour("panel")}" stroke="${colour("accent")}"/>` +
    `<path d="M-2-3.5h4M-1.3-3.5v3L-2.8 1h5.6L1.3-.5v-3M0 1v3" fill="${colour("accent")}" stroke="${colour("accent")}" stroke-linejoin="round"/>`,
};

export function picture(markup, width, height) {
  const frame = `width="${4 * width}" height="${4 * height}" viewBox="${-width / 2} ${-height / 2} ${width} ${height}"`;
  return `data:image/svg+xml,${encodeURIComponent(`<svg xmlns="http://www.w3.org/2000/svg" ${frame}>${markup}</svg>`)}`;
}

// Each badge that a node has: its place from the node's centre, its greatest width, and how to draw it.
function cornersOf(node) {
  const { size, isFraud, shownRisk, isRisky, tucked } = node.data();
  const at = (across, down, width, draw) => ({ x: across * size * 0.48, y: down * size * 0.44, width, draw });
  return [
    shownRisk && at(-1, -1, 18, (colour) => SIGNS.risk(colour, shownRisk, isRisky)),
    isFraud && at(1, -1, 16, SIGNS.fraud),
    tucked.length && at(1, 1, tucked.length > 9 ? 29 : 18, (colour) => SIGNS.tucked(colour, tucked.length)),
    node.hasClass("pinned") && at(-1, 1, 14, SIGNS.pin),
  ].filter(Boolean);
}

export function badgeBoxes(node) {
  const centre = node.position();
  return cornersOf(node).map(({ x, y, width }) => boxAt({ x: centre.x + x, y: centre.y + y }, width, 14));
}

export function badgesOf(node, colour) {
  const signs = cornersOf(node).map(({ x, y, draw }) => `<g transform="translate(${x} ${y})">${draw(colour)}</g>`);
  const extent = node.data("size") + 2 * BADGE_ROOM;
  return picture(signs.join(""), extent, extent);
}
