// The Cytoscape canvas of a drawing: its elements, their places, and which of them are emphasised.
import { placeLabels } from "./label-placement.js";
import { arrange, placeNewcomers } from "./layout.js";
import { graphStyle } from "./style.js";
import { FRAUD_SIGN, labelOf, rounded } from "./text.js";

const LARGEST_FIT = 1.15;
const MARGIN = 12;
const MANY_NODES = 24;
const SMALLEST_RISK = 0.01;

// Such as "120 + 80 pending".
function sums(payments) {
  const [paid, pending] = ["amount", "pending"].map((name) => payments.reduce((sum, each) => sum + each[name], 0));
  if (!pending) return rounded(paid);
  return `${paid ? `${rounded(paid)} + ` : ""}${rounded(pending)} pending`;
}

export class GraphCanvas {
  marks = {}; // {number, weight} by the id of an edge
  until = null; // where the replay stands, or null at its end

  constructor(container, { icons, unnamed }) {
    Object.assign(this, { container, icons, unnamed });
    const options = { minZoom: 0.1, maxZoom: 3, boxSelectionEnabled: false, autounselectify: true };
    this.cy = cytoscape({ container, style: graphStyle(container), ...options });
  }

  restyle() {
    this.cy.style(graphStyle(this.container));
  }

  show(drawing, places, pinned) {
    const { cy } = this;
    const { seqs, times, amounts } = drawing.timeline;
    if (!this.drawing) this.container.parentElement.classList.toggle("tall", drawing.nodes.length > MANY_NODES);
    this.drawing = drawing;
    const pending = drawing.timeline.pending_amounts ?? []; // an old snapshot has none
    this.payments = new Map(
      seqs.map((seq, place) => [seq, { time: times[place], amount: amounts[place], pending: pending[place] ?? 0 }]),
    );
    this.nodeIds = new Map(drawing.nodes.flatMap((node) => [...node.members, ...node.tucked].map((id) => [id, node.id])));
    cy.resize().elements().remove();
    cy.add([...drawing.nodes.map((node) => this.#node(node)), ...this.#edges()].map((data) => ({ data })));

    const staying = cy.nodes().filter((node) => places.has(node.id()));
    staying.positions((node) => ({ x: places.get(node.id())[0], y: places.get(node.id())[1] }));
    if (staying.length) placeNewcomers(cy, cy.nodes().difference(staying));
    else if (drawing.nodes.length) arrange(cy);
    this.pin(pinned);
  }

  #node(node) {
    const { edges, threshold } = this.drawing;
    const ties = edges.filter((edge) => edge.source === node.id || edge.target === node.id).length;
    const acts = node.role === "payer" || node.role === "both";
    const base = node.role === "identifier" ? 22 : 26;
    const weight = node.kind === "crowd" ? 4 + 4 * Math.log10(node.members.length) : 3.2 * Math.log2(Math.max(ties, 1));
    return {
      ...node,
      label: labelOf(node, !this.unnamed.includes(node.type)),
      icon: this.icons[node.type],
      look: node.members[0] < 0 ? "transaction" : node.role,
      size: Math.round(Math.min(base + weight + 6 * node.focus, 44)),
      scale: 1,
      start: this.payments.get(node.transactions[0]).time,
      isBold: node.focus || node.kind === "crowd" || ties > 3,
      // A shop that a fraudster paid is not thereby a fraudster, and its arrows say the rest.
      isFraud: node.labelled_fraud || (node.fraud > 0 && node.role !== "payee" && !node.hub && !node.benign),
      shownRisk: acts && node.risk >= SMALLEST_RISK ? node.risk : 0,
      isRisky: node.risk >= threshold,
    };
  }

  #edges() {
    const { edges } = this.drawing;
    const atStake = (edge) => Math.abs(edge.amount + (edge.pending_amount ?? 0));
    const largest = Math.max(...edges.map((edge) => (edge.kind === "money" ? atStake(edge) : 0)), 0.01);
    return edges.map((edge) => ({
      ...edge,
      label: "",
      scale: 1,
      weight: 0,
      start: this.payments.get(edge.transactions[0]).time,
      thickness: 1 + 1.5 * Math.sqrt(Math.min(atStake(edge) / largest, 1)),
      onlyAttempted: edge.kind === "money" && edge.attempts === edge.transactions.length,
      onlyPending: edge.pending > 0 && edge.pending + edge.attempts === edge.transactions.length,
    }));
  }

  pin(ids) {
    for (const node of this.cy.nodes()) {
      node.toggleClass("pinned", ids.includes(node.id()))[ids.includes(node.id()) ? "lock" : "unlock"]();
    }
  }

  // The node that an entity is drawn as, or is folded into.
  nodeOf(entity) {
    return this.cy.getElementById(this.nodeIds.get(entity) ?? "");
  }

  standsAlone(entity) {
    return this.nodeIds.get(entity) === `e${entity}`;
  }

  elementsWith(seqs) {
    const wanted = new Set(seqs);
    const holds = (each) => each.data("transactions").some((seq) => wanted.has(seq));
    return this.cy.elements().filter(holds);
  }

  soFar(seqs) {
    return this.until === null ? seqs : seqs.filter((seq) => this.payments.get(seq).time <= this.until);
  }

  // Bring marks, the route and the replay to bear, and write each edge's label.
  decorate() {
    const { cy, until } = this;
    const route = this.drawing.route;
    cy.batch(() => {
      cy.elements().forEach((each) => each.toggleClass("future", until !== null && each.data("start") > until));
      for (const edge of cy.edges()) {
        const [mark, step] = [this.marks[edge.id()], route?.edges[edge.id()]];
        const paid = this.soFar(edge.data("transactions")).map((seq) => this.payments.get(seq));
        const amount = edge.data("onlyAttempted") ? "tried" : sums(paid);
        const words = [edge.data("fraud") && FRAUD_SIGN, amount, paid.length > 1 && `(${paid.length})`];
        const money = edge.data("kind") === "money" ? words.filter(Boolean).join(" ") : "";
        const hop = route?.kind === "money" && step ? `hop ${step}: ` : "";
        const number = mark && !step ? String(mark.number) : "";
        edge.data({ number, label: number && money ? `#${number} · ${money}` : number || hop + money, weight: mark?.weight ?? 0 });
        edge.toggleClass("marked", Boolean(mark) && !step).toggleClass("route", Boolean(step));
        edge.toggleClass("minor", edge.data("minor") && !mark && !step);
        edge.toggleClass("current", until !== null && paid.at(-1)?.time === until);
      }
    });
  }

  // Fade all but the elements given, or with none, all but the route.
  highlight(elements) {
    const all = this.cy.elements();
    const route = all.filter(".route");
    const lit = elements?.length ? elements : route.union(route.connectedNodes());
    this.cy.batch(() => {
      all.removeClass("lit faded");
      if (lit.length) all.difference(lit.addClass("lit")).addClass("faded");
    });
  }

  relabel() {
    placeLabels(this.cy, this.cy.zoom(), this.cy.extent());
  }

  // Labels keep their size on the screen, so the room that they need depends on the zoom.
  fit() {
    const { cy } = this;
    if (!cy.nodes().length) return;
    const { w, h } = cy.nodes().boundingBox({ includeLabels: false });
    let zoom = Math.min((cy.width() - 100) / w, (cy.height() - 30) / h, LARGEST_FIT);
    placeLabels(cy, zoom);
    const box = cy.nodes().boundingBox();
    zoom = Math.min((cy.width() - 36 - 2 * MARGIN) / box.w, (cy.height() - 2 * MARGIN) / box.h, LARGEST_FIT);
    const pan = { x: (cy.width() - 30 - zoom * (box.x1 + box.x2)) / 2, y: (cy.height() - zoom * (box.y1 + box.y2)) / 2 };
    cy.viewport({ zoom, pan });
  }

  isInViewport(nodes) {
    const [box, seen] = [nodes.boundingBox(), this.cy.extent()];
    return box.x1 >= seen.x1 && box.x2 <= seen.x2 && box.y1 >= seen.y1 && box.y2 <= seen.y2;
  }

  zoomBy(factor) {
    const { cy } = this;
    cy.zoom({ level: cy.zoom() * factor, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
  }
}
