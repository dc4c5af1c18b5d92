// One graph panel's state: the drawing that it shows, what is chosen in it, and what it says of that.
import { element } from "../common.js";
import { legendOf, notesOf } from "./legend.js";
import { marksOf } from "./explanation-marks.js";
import { Replay } from "./replay.js";
import { GraphCanvas } from "./canvas.js";
import { entityOf, toolsOf } from "./tools.js";
import { GraphParams } from "./params.js";
import { capital, describe, describeRoute, moment, titleOf } from "./text.js";

const HINT = "Choose a node or an arrow to see its transactions. Double-click a node to expand it.";

export const part = (name) => document.getElementById(`graph-${name}`);

export class Graph {
  chosen = null;
  pathStart = null; // the entity that a path is wanted from, until its other end is chosen
  links = []; // of the explanation on the page
  #requests = 0;

  constructor(panel, setup) {
    Object.assign(this, { panel, snapshot: setup.snapshot, params: new GraphParams(panel.dataset) });
    this.canvas = new GraphCanvas(document.getElementById("graph"), setup);
    this.replay = new Replay(part("replay"), (until, isMoving) => {
      this.canvas.until = until;
      this.canvas.decorate();
      if (this.canvas.drawing.route && !this.chosen) this.canvas.highlight(null);
      if (!this.pathStart) this.#describe();
      if (!isMoving || until === null) this.canvas.relabel(); // names would jump about in a moving replay
      if (!isMoving) this.#announce();
    });
    this.tools = toolsOf(this);
    if (!this.snapshot) return;
    Object.assign(this.canvas, { marks: this.snapshot.marks, until: this.snapshot.until });
    this.params.places = new Map(Object.entries(this.snapshot.positions));
  }

  change(added, replaced) {
    this.params.change(added, replaced);
    return this.load();
  }

  trace(route) {
    this.chosen = this.pathStart = null;
    return this.change({}, { route });
  }

  async load() {
    const request = ++this.#requests;
    this.panel.ariaBusy = "true";
    const answer = this.snapshot ?? (await this.params.fetch().catch((error) => error));
    if (request !== this.#requests) return;
    await (answer instanceof Error ? this.#fail(answer) : this.#show(answer));
    if (request === this.#requests) this.panel.ariaBusy = "false";
  }

  async #fail(error) {
    const [wasTouched, { drawing }] = [this.params.touched, this.canvas];
    if (drawing || error.status === 400) this.params.revert();
    if (drawing) return this.showDetail(element("span", { className: "danger", textContent: error.message }));
    // What was kept from an earlier visit may name transactions that a restored database lacks.
    if (wasTouched && error.status === 400) return this.load();
    const retry = element("button", { className: "slim", textContent: "Try again", onclick: () => this.load() });
    part("state").replaceChildren(`The graph could not be drawn. ${error.message}`, retry);
  }

  async #show(drawing) {
    const { canvas, params } = this;
    const [isFirst, chosenId] = [!canvas.drawing, this.chosen?.id()];
    const before = new Set(canvas.cy.nodes().map((node) => node.id()));
    canvas.show(drawing, params.places, params.asked.pinned);
    params.drawn = params.asked;
    params.remember(canvas.cy);
    part("state").hidden = drawing.nodes.length > 0;
    part("state").textContent = drawing.hidden.length ? "Everything is hidden." : "There is nothing to draw.";
    this.replay.show(drawing, canvas.until);
    this.#decorate();
    this.choose(canvas.cy.getElementById(chosenId ?? "")[0]);
    const added = canvas.cy.nodes().filter((node) => !before.has(node.id()));
    if (isFirst || drawing.route || (added.length && !canvas.isInViewport(added))) canvas.fit();
    await this.showLegend();
  }

  #decorate() {
    if (!this.snapshot) this.canvas.marks = marksOf(this.canvas, this.links);
    this.canvas.decorate();
    this.canvas.relabel();
  }

  async showLegend() {
    part("notes").textContent = notesOf(this.canvas).join(" ");
    const entries = await legendOf(this.canvas);
    part("legend").replaceChildren(...entries.map(({ name, swatch }) => element("li", {}, swatch, name)));
  }

  // Draw what an explanation rests on, even if it lies outside the graph or is folded.
  async mark(links) {
    const { canvas, params } = this;
    const isDrawn = ({ entity, transaction }) => canvas.standsAlone(entity) && canvas.payments.has(transaction);
    const hadAdded = params.wanted.include.length > 0;
    this.links = links;
    if (hadAdded || !links.every(isDrawn)) {
      params.wanted = { show: links.map((link) => link.entity), include: links.map((link) => link.transaction) };
      return this.load();
    }
    this.#decorate();
    this.offerTools();
    return this.showLegend();
  }

  choose(each, quietly = false) {
    if (this.pathStart && entityOf(each) && entityOf(each) !== this.pathStart && !quietly) {
      return this.trace({ path: [this.pathStart, entityOf(each)] });
    }
    const { canvas } = this;
    this.chosen = each ?? null;
    if (!each) this.pathStart = null;
    canvas.cy.elements().removeClass("chosen");
    each?.addClass("chosen");
    canvas.highlight(each && (each.isNode() ? each.closedNeighborhood() : each.union(each.connectedNodes())));
    this.#describe();
    this.offerTools();
    this.#announce();
  }

  #describe() {
    if (!this.chosen) {
      const hint = element("span", { className: "muted", textContent: this.snapshot ? "" : HINT });
      return this.showDetail(describeRoute(this.canvas) ?? hint);
    }
    const [title, facts] = describe(this.chosen, this.canvas);
    this.showDetail(element("b", { textContent: title }), " ", this.pathStart ? "Press Enter to end the path here." : facts);
  }

  // An entity that was found by its name. It may be folded, or not be in the graph at all.
  async find(entity, url) {
    const { canvas, params } = this;
    if (this.pathStart && entity !== this.pathStart) return this.trace({ path: [this.pathStart, entity] });
    if (!canvas.standsAlone(entity)) {
      await this.change({ show: [entity] }, { hide: params.asked.hide.filter((id) => id !== `e${entity}`) });
    }
    if (!canvas.standsAlone(entity)) {
      params.back();
      params.drawn = params.asked;
      this.choose(null);
      const add = () => this.change({ expand: [entity] }).then(() => this.choose(canvas.nodeOf(entity)[0]));
      const button = element("button", { className: "slim", textContent: "Add it", onclick: add });
      this.showDetail("It is not in this graph. ", button, " ", element("a", { href: url, textContent: "Open its page" }));
      return button.focus();
    }
    this.choose(canvas.nodeOf(entity)[0]);
    if (!canvas.isInViewport(this.chosen)) canvas.cy.center(this.chosen);
    canvas.container.focus();
  }

  startPath(node) {
    this.pathStart = entityOf(node);
    const title = element("b", { textContent: `Path from ${titleOf(node.data())}` });
    this.canvas.highlight(null);
    this.showDetail(title, " Choose its other end, or find any entity in the box above.");
    this.offerTools();
    this.canvas.container.focus();
  }

  showDetail(...pieces) {
    part("detail").replaceChildren(...pieces);
  }

  isOffered(name) {
    const [button, { when }] = [this.panel.querySelector(`[data-tool=${name}]`), this.tools[name]];
    return Boolean(button && this.canvas.drawing && (!when || when()));
  }

  offerTools() {
    for (const button of this.panel.querySelectorAll(".inspector [data-tool]")) {
      const { tool } = button.dataset;
      const hadFocus = button === document.activeElement;
      button.hidden = !this.isOffered(tool);
      if (!button.hidden && this.tools[tool].name) button.textContent = this.tools[tool].name(this.chosen);
      if (button.hidden && hadFocus) this.canvas.container.focus({ preventScroll: true });
    }
  }

  #announce() {
    const { chosen, canvas } = this;
    const { route, timeline, timezone } = canvas.drawing;
    const traced = route?.transactions.length ? route.transactions : null;
    const seqs = chosen?.data("transactions") ?? traced ?? (canvas.until === null ? [] : timeline.seqs);
    const what = chosen ? describe(chosen, canvas)[0] : traced && (route.kind === "path" ? "the path" : "the trail");
    const when = canvas.until !== null && `up to ${moment(canvas.until, timezone)}`;
    const nodes = chosen?.isEdge() ? chosen.connectedNodes() : (chosen ?? []);
    const detail = {
      transactions: canvas.soFar(seqs),
      entities: nodes.map((node) => node.data("members")).flat().filter((id) => id > 0),
      label: capital([what, when].filter(Boolean).join(", ")),
      source: "graph",
    };
    document.dispatchEvent(new CustomEvent("ringtrace:select", { detail }));
  }
}
