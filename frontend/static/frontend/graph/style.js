// The graph's Cytoscape styles. Colours come from base.css, so the drawing follows the page's theme.
import { BADGE_ROOM, badgesOf } from "./badges.js";
import { AMOUNT_SIZE, LINE_HEIGHT, MARK_PADDING, NAME_SIZE, PADDING } from "./label-placement.js";

export const ROLES = {
  payer: { colour: "payer", shape: "ellipse" },
  both: { colour: "payer", shape: "round-hexagon" },
  payee: { colour: "payee", shape: "round-rectangle" },
  identifier: { colour: "identifier", shape: "ellipse" },
  transaction: { colour: "folded", shape: "ellipse" },
};

// A canvas can't read light-dark(), so the browser resolves each colour on an element first.
export function palette(probe) {
  const known = {};
  return (name) => {
    if (!known[name]) probe.style.color = `var(--${name})`;
    return (known[name] ??= getComputedStyle(probe).color);
  };
}

export function graphStyle(container) {
  const colour = palette(container);
  const fill = (node) => colour(ROLES[node.data("look")].colour);
  const inked = (name) => ({ "line-color": colour(name), "target-arrow-color": colour(name) });
  const sized = (size) => ({
    "font-family": getComputedStyle(container).fontFamily,
    "font-size": (each) => size * each.data("scale"),
    "text-background-color": colour("panel"),
    "text-background-opacity": 0.9,
    "text-background-padding": PADDING,
    "text-background-shape": "round-rectangle",
    "text-margin-x": (each) => each.data("shift")?.x ?? 0,
    "text-margin-y": (each) => each.data("shift")?.y ?? 0,
    "text-wrap": "wrap",
    "line-height": LINE_HEIGHT,
    "overlay-opacity": 0,
  });
  const extent = (node) => `${node.data("size") * 0.62}px ${node.data("size") + 2 * BADGE_ROOM}px`;
  const rules = {
    node: {
      ...sized(NAME_SIZE),
      width: "data(size)",
      height: "data(size)",
      shape: (node) => ROLES[node.data("look")].shape,
      color: colour("text"),
      "background-color": fill,
      "background-image": (node) => [node.data("icon"), badgesOf(node, colour)],
      "background-width": extent,
      "background-height": extent,
      "background-clip": ["node", "none"],
      "background-image-containment": ["inside", "over"],
      "bounds-expansion": BADGE_ROOM,
      "text-valign": "center",
      "text-justification": (node) => node.data("justified") ?? "center",
      "underlay-shape": (node) => (node.data("look") === "payee" ? "round-rectangle" : "ellipse"),
    },
    "node.labelled, node.near": { label: "data(label)" },
    "node.near": { "z-index": 3 },
    "node[?isBold]": { "font-weight": 600 },
    "node[kind = 'crowd']": { "outline-width": 2, "outline-offset": 4, "outline-color": fill, "outline-opacity": 0.6 },
    "node[?hub], node[?benign]": { "background-color": colour("folded") },
    "node[?outside]": { "background-opacity": 0.6, color: colour("muted") },
    "node[?focus]": { "underlay-color": fill, "underlay-opacity": 0.2, "underlay-padding": 7 },
    "node.chosen": { "underlay-color": colour("accent"), "underlay-opacity": 0.35, "underlay-padding": 9 },
    edge: { ...sized(AMOUNT_SIZE), width: 1.3, "curve-style": "bezier", ...inked("uses"), color: colour("muted") },
    "edge[kind = 'money']": {
      ...inked("money"),
      width: "data(thickness)",
      "z-index": 1,
      "target-arrow-shape": "triangle",
      "arrow-scale": 1.05,
      "target-distance-from-node": 3,
      "control-point-step-size": 44,
    },
    "edge[kind = 'money'][fraud > 0]": { ...inked("danger"), color: colour("danger") },
    "edge[?outside], edge[?onlyAttempted]": { "line-style": "dashed", "line-dash-pattern": [5, 4] },
    "edge[?onlyAttempted]": { "line-style": "dotted", "target-arrow-fill": "hollow" },
    "edge[kind = 'near']": { ...inked("warn"), color: colour("warn"), width: 2, "line-style": "dashed", "line-dash-pattern": [9, 3, 2, 3] },
    "edge.numbered": { label: "data(number)" },
    "edge.labelled, edge.near": { label: "data(label)" },
    "edge.minor": { display: "none" },
    "edge.minor.near, edge.minor.lit": { display: "element" },
    "edge.marked": {
      "underlay-color": colour("mark"),
      "underlay-opacity": 0.6,
      "underlay-padding": (edge) => 3 + 2 * edge.data("weight"),
      color: "#231700",
      "font-weight": 700,
      "z-index": 2,
      "text-background-color": colour("mark"),
      "text-background-opacity": 1,
      "text-background-padding": MARK_PADDING,
    },
    "edge.route, edge.chosen, edge.current": { width: 3.2, "z-index": 3, "font-weight": 600 },
    "edge.route, edge.chosen[fraud = 0], edge.current[fraud = 0]": inked("accent"),
    "node.faded": { opacity: 0.2, "underlay-opacity": 0 },
    "edge.faded": { opacity: 0.13, "text-opacity": 0 },
    "edge.faded.marked": { "underlay-opacity": 0.1 },
    ".future": { opacity: 0.06, "underlay-opacity": 0, "text-opacity": 0, events: "no" },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}
