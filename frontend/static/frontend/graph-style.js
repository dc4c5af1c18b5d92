// How the graph looks. Colours come from base.css, so the drawing follows the page's light or dark scheme.

export const LONGEST_LABEL = 150;

function palette(container) {
  // A canvas can't read light-dark(), so the browser resolves each colour on an element first.
  return (name) => {
    container.style.color = `var(--${name})`;
    return getComputedStyle(container).color;
  };
}

export function graphStyle(container) {
  const colour = palette(container);
  const font = getComputedStyle(container).fontFamily;
  const plate = (fill) => ({
    "text-background-color": fill,
    "text-background-opacity": 0.92,
    "text-background-padding": 2,
    "text-background-shape": "round-rectangle",
  });
  const rules = {
    node: {
      width: "data(size)",
      height: "data(size)",
      label: "data(label)",
      color: colour("text"),
      "background-color": colour("identifier"),
      "background-image": "data(icon)",
      "background-width": "62%",
      "background-height": "62%",
      "font-family": font,
      "font-size": 12,
      "min-zoomed-font-size": 5,
      "text-wrap": "ellipsis",
      "text-max-width": LONGEST_LABEL,
      ...plate(colour("panel")),
    },
    "node.below": { "text-valign": "bottom", "text-margin-y": 5 },
    "node.above": { "text-valign": "top", "text-margin-y": -7 },
    "node.right": { "text-valign": "center", "text-halign": "right", "text-margin-x": 7 },
    "node.left": { "text-valign": "center", "text-halign": "left", "text-margin-x": -5 },
    "node[role = 'payer']": { "background-color": colour("payer") },
    "node[role = 'payee']": { "background-color": colour("payee"), shape: "round-rectangle" },
    "node[role = 'transaction']": { "background-color": colour("folded") },
    "node[role = 'folded']": { "background-color": colour("folded"), shape: "round-rectangle", color: colour("muted") },
    "node[?shared]": { "font-weight": 600 },
    "node[?earlier]": { "background-opacity": 0.55, color: colour("muted") },
    "node[?known]": {
      "border-width": 2.5,
      "border-color": colour("danger"),
      "background-image": (node) => [node.data("icon"), container.dataset.knownIcon],
      "background-width": ["62%", "17px"],
      "background-height": ["62%", "17px"],
      "background-position-x": ["50%", "100%"],
      "background-position-y": ["50%", "0%"],
      "background-offset-x": [0, 7],
      "background-offset-y": [0, -7],
      "background-clip": ["node", "none"],
      "background-image-containment": ["inside", "over"],
      "bounds-expansion": 9,
    },
    edge: {
      width: 1.5,
      "curve-style": "bezier",
      "line-color": colour("uses"),
      "font-family": font,
      "font-size": 10.5,
      "min-zoomed-font-size": 6,
      color: colour("muted"),
    },
    "edge[kind = 'money']": {
      width: (edge) => Math.min(1 + Math.log2(1 + edge.data("count")) * 0.6, 4),
      "z-index": 1,
      "line-color": colour("money"),
      "target-arrow-color": colour("money"),
      "target-arrow-shape": "triangle",
      "target-distance-from-node": 2,
    },
    "edge[kind = 'money'][?known]": {
      "line-color": colour("danger"),
      "target-arrow-color": colour("danger"),
      color: colour("danger"),
    },
    "edge.labelled, edge.near": { label: "data(label)", "text-rotation": "autorotate", ...plate(colour("panel")) },
    "edge[?earlier]": { "line-style": "dashed" },
    "edge.marked": {
      "underlay-color": colour("mark"),
      "underlay-opacity": 0.75,
      "underlay-padding": (edge) => 2.5 + 2.5 * edge.data("weight"),
      label: "data(marks)",
      color: "#231700",
      "font-size": 12,
      "font-weight": 700,
      "min-zoomed-font-size": 0,
      "text-rotation": "none",
      "z-index": 2,
      ...plate(colour("mark")),
      "text-background-opacity": 1,
      "text-background-padding": 4,
    },
    ".faded": { opacity: 0.14 },
    "edge.faded": { "underlay-opacity": 0.1 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}
