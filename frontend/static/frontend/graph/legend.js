// The legend lists what is in the drawing. Its swatches are canvases, which the page and the PNG both use.
import { element } from "../common.js";
import { SIGNS, picture } from "./badges.js";
import { ROLES, palette } from "./style.js";
import { FRAUD_SIGN, capital, count } from "./text.js";

const HEIGHT = 18;
const SHARPNESS = 3;
const DOES = { payer: " paying", both: " passing on", payee: " paid" };
const SHAPES = {
  ellipse: `<circle r="8.5"/>`,
  "round-rectangle": `<rect x="-8" y="-8" width="16" height="16" rx="4"/>`,
  "round-hexagon": `<path d="M-9 0l4.5-8h9L9 0l-4.5 8h-9z"/>`,
};

async function swatch(width, markup, icon) {
  const canvas = element("canvas", { width: width * SHARPNESS, height: HEIGHT * SHARPNESS, ariaHidden: "true" });
  const images = [picture(markup, width, HEIGHT), icon].filter(Boolean).map((src) => element("img", { src }));
  await Promise.allSettled(images.map((image) => image.decode()));
  const pen = canvas.getContext("2d");
  pen.scale(SHARPNESS, SHARPNESS);
  pen.drawImage(images[0], 0, 0, width, HEIGHT);
  if (images[1]?.naturalWidth) pen.drawImage(images[1], 3.5, 3.5, 11, 11);
  return canvas;
}

function kindsOf(cy, colour) {
  const order = Object.keys(ROLES);
  const nodes = cy.nodes().map((node) => node.data());
  const kinds = new Map(nodes.map((node) => [`${order.indexOf(node.look)} ${node.noun}`, node]));
  return [...kinds.keys()].sort().map((key) => {
    const { look, noun, icon } = kinds.get(key);
    const hasRoles = nodes.some((node) => node.noun === noun && node.look !== look);
    const shape = `<g fill="${colour(ROLES[look].colour)}">${SHAPES[ROLES[look].shape]}</g>`;
    return [capital(noun) + (hasRoles ? (DOES[look] ?? "") : ""), HEIGHT, shape, icon];
  });
}

export async function legendOf({ cy, container, drawing }) {
  const colour = palette(container);
  const line = (name, more = "") => `<path d="M-12 0h22" stroke="${colour(name)}" stroke-width="1.8" ${more}/>`;
  const arrow = (name, more) => `${line(name, more)}<path d="M5-4l8 4-8 4z" fill="${colour(name)}"/>`;
  const glow = `<path d="M-10 0h20" stroke="${colour("mark")}" stroke-width="7" stroke-linecap="round"/>`;
  const ring = `<g fill="none" stroke="${colour("folded")}" stroke-width="1.4"><circle r="8"/><circle r="4.5" fill="${colour("folded")}"/></g>`;
  const unit = drawing.currency && ` (${drawing.currency})`;
  const signs = [
    ["node[kind = 'crowd']", "Group", HEIGHT, ring],
    ["node[?hub], node[?benign]", "Hub or benign", HEIGHT, `<circle r="8" fill="${colour("folded")}"/>`],
    ["node[shownRisk > 0]", "Top score", 20, SIGNS.risk(colour, 0.9, true)],
    ["node[?isFraud]", "In known fraud", HEIGHT, SIGNS.fraud(colour)],
    [(each) => each.data("tucked")?.length > 0, "Own identifiers", 20, SIGNS.tucked(colour, 3)],
    ["edge[kind = 'money']", `Money${unit}`, 26, arrow("money")],
    ["edge[kind = 'money'][fraud > 0]", `${FRAUD_SIGN} Fraud`, 26, arrow("danger")],
    ["edge[?onlyAttempted]", "Attempt", 26, arrow("money", `stroke-dasharray="1.5 2"`)],
    ["edge[kind = 'uses']", "Used", 26, line("uses")],
    ["edge[kind = 'near']", "Alike", 26, line("warn", `stroke-dasharray="9 3 2 3"`)],
    ["edge.marked", "Behind the score", 28, glow + line("money")],
    ["edge[?outside]", "Other activity", 26, line("money", `stroke-dasharray="5 4"`)],
  ];
  const present = signs.filter(([selector]) => cy.elements().filter(selector).length).map((sign) => sign.slice(1));
  const entries = [...kindsOf(cy, colour), ...present];
  return Promise.all(entries.map(async ([name, ...look]) => ({ name, swatch: await swatch(...look) })));
}

export function notesOf({ cy, drawing }) {
  const minor = cy.edges(".minor").length;
  return [...drawing.notes, ...(minor ? [`${count(minor, "lighter link")} show only at the node that you choose.`] : [])];
}
