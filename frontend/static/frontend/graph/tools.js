// What the graph's buttons and keys do. A tool with `when` is offered only while that holds.
import { arrange } from "./layout.js";
import { edgeOf } from "./explanation-marks.js";
import { askToReject } from "./near-links.js";
import { download, exportPicture } from "./export.js";

const AT_A_TIME = 12; // of a group's members, or of a party's own identifiers
const MOST_FOLLOWED = 300;
const ZOOM_STEP = 1.3;

export const entityOf = (each) => (each?.isNode() && each.data("kind") === "entity" ? each.data("members")[0] : null);

const hasFolded = (node) => node.data("kind") === "crowd" || node.data("tucked").length > 0;

export function toolsOf(graph) {
  const { canvas, params, panel } = graph;
  const { cy } = canvas;
  const isNode = () => graph.chosen?.isNode();
  const mayGrow = (node) => node.data("more") > 0 && !params.asked.expand.includes(entityOf(node));
  const marksOn = (edge) => graph.links.filter((link) => edgeOf(canvas, link) === edge);
  const payments = (each) => (each.isNode() ? each.connectedEdges() : each).filter("[kind = 'money']");

  return {
    expand: {
      when: () => isNode() && (hasFolded(graph.chosen) || mayGrow(graph.chosen)),
      run(node) {
        const { kind, members, tucked } = node.data();
        if (!hasFolded(node)) return graph.change({ expand: members });
        return graph.change({ show: (kind === "crowd" ? members : tucked).slice(0, AT_A_TIME) });
      },
      name: (node) => (hasFolded(node) ? "Unfold" : "Expand"),
    },
    follow: {
      when: () => graph.chosen && (entityOf(graph.chosen) ? cy.edges("[kind = 'money']") : payments(graph.chosen)).length > 0,
      run(each) {
        const seqs = payments(each).map((edge) => canvas.soFar(edge.data("transactions"))).flat().slice(0, MOST_FOLLOWED);
        graph.trace(entityOf(each) ? { follow: [entityOf(each)] } : { follow_transactions: seqs });
      },
    },
    path: { when: () => entityOf(graph.chosen) && !graph.pathStart, run: (node) => graph.startPath(node) },
    pin: {
      when: () => isNode(),
      run(node) {
        const others = params.asked.pinned.filter((id) => id !== node.id());
        if (node.locked()) return graph.change({}, { pinned: others });
        return graph.change({ pinned: [node.id()], show: [entityOf(node)].filter(Boolean) });
      },
      name: (node) => (node.locked() ? "Unpin" : "Pin"),
    },
    hide: { when: () => isNode(), run: (node) => graph.change({ hide: [node.id()] }) },
    discount: {
      when: () => graph.links.length > 0 && graph.chosen && (entityOf(graph.chosen) || marksOn(graph.chosen).length > 0),
      run(each) {
        const links = marksOn(each).map(({ transaction, link }) => ({ transaction, link }));
        const detail = entityOf(each) ? { entity: entityOf(each) } : { links };
        document.dispatchEvent(new CustomEvent("ringtrace:discount", { detail }));
      },
    },
    reject: {
      when: () => graph.chosen?.data("kind") === "near",
      run: (edge) => askToReject(document.getElementById("graph-reject"), edge),
    },
    rows: {
      when: () => document.getElementById("transactions") && (graph.chosen || canvas.drawing.route),
      run() {
        document.getElementById("transactions").scrollIntoView({ block: "nearest" });
        document.querySelector("#transactions [role=region]")?.focus({ preventScroll: true });
      },
    },
    open: {
      when: () => isNode() && graph.chosen.data("kind") !== "crowd",
      run(node) {
        const { kind, members } = node.data();
        location.assign(panel.dataset[kind].replace(/0\/$/, `${Math.abs(members[0])}/`));
      },
    },
    clearRoute: { when: () => !graph.chosen && canvas.drawing.route, run: () => graph.trace({}) },
    unhide: { when: () => !graph.chosen && canvas.drawing.hidden.length > 0, run: () => graph.change({}, { hide: [] }) },
    back: { when: () => params.earlier.length > 0, run: () => graph.load(params.back()) },
    reset: { when: () => !graph.chosen && params.touched, run: () => graph.load(params.reset()) },
    arrange: {
      when: () => !graph.chosen && cy.nodes().length > 2,
      run() {
        arrange(cy);
        params.places.clear();
        params.remember(cy);
        canvas.fit();
      },
    },
    play: { run: () => graph.replay.toggle() },
    png: { run: () => cy.nodes().length && exportPicture(canvas) },
    csv: { run: () => download(`${panel.dataset.export}?${new URLSearchParams(params.query)}`) },
    zoomIn: { run: () => canvas.zoomBy(ZOOM_STEP) },
    zoomOut: { run: () => canvas.zoomBy(1 / ZOOM_STEP) },
    fit: { run: () => canvas.fit() },
    enlarge: {
      run(_, button) {
        button.ariaPressed = String(panel.classList.toggle("enlarged"));
        cy.resize();
        canvas.fit();
      },
    },
  };
}
