// The Cytoscape canvas of a drawing: its elements, their places, and which of them are emphasised.
import { figuresOf, hopsOf, paymentsOf } from "./figures.js";
import { placeLabels } from "./label-placement.js";
import { arrange, placeNewcomers } from "./layout.js";
import { graphStyle } from "./style.js";
import { edgeLabel, labelsOf } from "./text.js";

const LARGEST_FIT = 1.15;
const MARGIN = 12;
const MANY_NODES = 24;
const SMALLEST_RISK = 0.01;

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
    if (!this.drawing) this.container.parentElement.classList.toggle("tall", drawing.nodes.length > MANY_NODES);
    this.drawing = drawing;
    this.payments = paymentsOf(drawing);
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
    const { edges } = this.drawing;
    const ties = edges.filter((edge) => edge.source === node.id || edge.target === node.id).length;
    const base = node.role === "identifier" ? 22 : 26;
    const weight = node.kind === "crowd" ? 4 + 4 * Math.log10(node.members.length) : 3.2 * Math.log2(Math.max(ties, 1));
    const labels = labelsOf(node, !this.unnamed.includes(node.type));
    return {
      ...node,
      whole: node,
      labels,
      label: labels[0],
      icon: this.icons[node.type],
      look: node.members[0] < 0 ? "transaction" : node.role,
      size: Math.round(Math.min(base + weight + 6 * node.focus, 44)),
      scale: 1,
      start: this.payments.get(node.transactions[0]).time,
      isBold: node.focus || node.kind === "crowd" || ties > 3,
    };
  }

  #edges() {
    const { edges } = this.drawing;
    const atStake = (edge) => Math.abs(edge.amount + (edge.pending_amount ?? 0));
    const largest = Math.max(...edges.map((edge) => (edge.kind === "money" ? atStake(edge) : 0)), 0.01);
    return edges.map((edge) => ({
      ...edge,
      whole: edge,
      label: "",
      scale: 1,
      weight: 0,
      start: this.payments.get(edge.transactions[0]).time,
      thickness: 1 + 1.5 * Math.sqrt(Math.min(atStake(edge) / largest, 1)),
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

  paymentsSoFar(seqs) {
    return this.soFar(seqs).map((seq) => this.payments.get(seq));
  }

  // Bring marks, the route and the replay to bear on each element's figures and label.
  decorate() {
    const { cy, until } = this;
    cy.batch(() => {
      for (const each of cy.elements()) {
        const { whole, start } = each.data();
        const payments = this.paymentsSoFar(whole.transactions);
        const isPartial = payments.length < whole.transactions.length;
        const figures = { ...whole, ...(isPartial && figuresOf(whole, payments)), made: payments.length };
        each.toggleClass("future", until !== null && start > until);
        if (each.isNode()) this.#decorateNode(each, figures);
        else this.#decorateEdge(each, figures, payments);
      }
    });
  }

  #decorateNode(node, { made, risk, fraud, pending, pending_amount, paid, received }) {
    const { role, hub, benign, labelled_fraud: isLabelled } = node.data();
    const acts = role === "payer" || role === "both";
    node.data({
      ...{ made, risk, fraud, pending, pending_amount, paid, received },
      // A shop that a fraudster paid is not thereby a fraudster, and its arrows say the rest.
      isFraud: isLabelled || (fraud > 0 && role !== "payee" && !hub && !benign),
      shownRisk: acts && risk >= SMALLEST_RISK ? risk : 0,
      isRisky: risk >= this.drawing.threshold,
    });
  }

  #decorateEdge(edge, { made, risk, fraud, pending, pending_amount, amount, attempts }, payments) {
    const { route } = this.drawing;
    const isMoney = edge.data("kind") === "money";
    const hops = isMoney ? hopsOf(payments) : [];
    const isOnRoute = route?.kind === "money" ? hops.length > 0 : Boolean(route?.edges[edge.id()]);
    const mark = isOnRoute ? null : this.marks[edge.id()];
    const number = mark ? String(mark.number) : "";
    edge.data({
      ...{ made, risk, fraud, pending, pending_amount, amount, attempts, hops, number },
      weight: mark?.weight ?? 0,
      onlyAttempted: isMoney && made > 0 && attempts === made,
      onlyPending: pending > 0 && pending + attempts === made,
    });
    edge.data("label", edgeLabel(edge.data(), number));
    edge.toggleClass("marked", Boolean(mark)).toggleClass("route", isOnRoute);
    edge.toggleClass("minor", edge.data("minor") && !mark && !isOnRoute);
    edge.toggleClass("current", payments.at(-1)?.time === this.until);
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
    this.relabel();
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
