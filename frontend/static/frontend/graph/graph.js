// One graph panel's state: the drawing that it shows, what is chosen in it, and what it says of that.
import { element } from "../server.js";
import { legendOf, notesOf } from "./legend.js";
import { marksOf } from "./marks.js";
import { Replay } from "./replay.js";
import { Scene } from "./scene.js";
import { entityOf, toolsOf } from "./tools.js";
import { View } from "./view.js";
import { capital, describe, moment, titleOf } from "./words.js";

const HINT = "Choose a node or an arrow to see its transactions. Double-click a node to expand it.";

export const part = (name) => document.getElementById(`graph-${name}`);

export class Graph {
  chosen = null;
  pathStart = null; // the entity that a path is wanted from, until its other end is chosen
  links = []; // of the explanation on the page
  #requests = 0;

  constructor(panel, setup) {
    Object.assign(this, { panel, snapshot: setup.snapshot, view: new View(panel.dataset) });
    this.scene = new Scene(document.getElementById("graph"), setup);
    this.replay = new Replay(part("replay"), (until, isMoving) => {
      this.scene.until = until;
      this.scene.dress();
      if (!isMoving) this.#announce();
    });
    this.tools = toolsOf(this);
    if (!this.snapshot) return;
    Object.assign(this.scene, { marks: this.snapshot.marks, until: this.snapshot.until });
    this.view.places = new Map(Object.entries(this.snapshot.positions));
  }

  change(added, replaced) {
    this.view.change(added, replaced);
    return this.load();
  }

  trace(route) {
    this.chosen = this.pathStart = null;
    return this.change({}, { route });
  }

  async load() {
    const request = ++this.#requests;
    this.panel.ariaBusy = "true";
    const answer = this.snapshot ?? (await this.view.fetch().catch((error) => error));
    if (request !== this.#requests) return;
    await (answer instanceof Error ? this.#fail(answer) : this.#show(answer));
    if (request === this.#requests) this.panel.ariaBusy = "false";
  }

  async #fail(error) {
    const [wasTouched, { drawing }] = [this.view.touched, this.scene];
    if (drawing || error.status === 400) this.view.revert();
    if (drawing) return this.say(element("span", { className: "danger", textContent: error.message }));
    // What was kept from an earlier visit may name transactions that a restored database lacks.
    if (wasTouched && error.status === 400) return this.load();
    const retry = element("button", { className: "slim", textContent: "Try again", onclick: () => this.load() });
    part("state").replaceChildren(`The graph could not be drawn. ${error.message}`, retry);
  }

  async #show(drawing) {
    const { scene, view } = this;
    const [isFirst, chosenId] = [!scene.drawing, this.chosen?.id()];
    const before = new Set(scene.cy.nodes().map((node) => node.id()));
    scene.show(drawing, view.places, view.asked.pinned);
    view.drawn = view.asked;
    view.remember(scene.cy);
    part("state").hidden = drawing.nodes.length > 0;
    part("state").textContent = drawing.hidden.length ? "Everything is hidden." : "There is nothing to draw.";
    this.replay.show(drawing, scene.until);
    this.#dress();
    this.choose(scene.cy.getElementById(chosenId ?? "")[0]);
    const added = scene.cy.nodes().filter((node) => !before.has(node.id()));
    if (isFirst || drawing.route || (added.length && !scene.isInSight(added))) scene.fit();
    await this.explainSigns();
  }

  #dress() {
    if (!this.snapshot) this.scene.marks = marksOf(this.scene, this.links);
    this.scene.dress();
    this.scene.relabel();
  }

  async explainSigns() {
    part("notes").textContent = notesOf(this.scene).join(" ");
    const entries = await legendOf(this.scene);
    part("legend").replaceChildren(...entries.map(({ name, swatch }) => element("li", {}, swatch, name)));
  }

  // Draw what an explanation rests on, even if it lies outside the graph or is folded.
  async mark(links) {
    const { scene, view } = this;
    const isDrawn = ({ entity, transaction }) => scene.standsAlone(entity) && scene.payments.has(transaction);
    const hadAdded = view.wanted.include.length > 0;
    this.links = links;
    if (hadAdded || !links.every(isDrawn)) {
      view.wanted = { show: links.map((link) => link.entity), include: links.map((link) => link.transaction) };
      return this.load();
    }
    this.#dress();
    this.offerTools();
    return this.explainSigns();
  }

  choose(each, quietly = false) {
    if (this.pathStart && entityOf(each) && entityOf(each) !== this.pathStart && !quietly) {
      return this.trace({ path: [this.pathStart, entityOf(each)] });
    }
    const { scene } = this;
    this.chosen = each ?? null;
    if (!each) this.pathStart = null;
    scene.cy.elements().removeClass("chosen");
    each?.addClass("chosen");
    scene.light(each && (each.isNode() ? each.closedNeighborhood() : each.union(each.connectedNodes())));
    if (each) {
      const [title, facts] = describe(each, scene.drawing.currency);
      this.say(element("b", { textContent: title }), " ", this.pathStart ? "Press Enter to end the path here." : facts);
    } else {
      this.say(scene.drawing.route?.summary ?? element("span", { className: "muted", textContent: this.snapshot ? "" : HINT }));
    }
    this.offerTools();
    this.#announce();
  }

  // An entity that was found by its name. It may be folded, or not be in the graph at all.
  async find(entity, url) {
    const { scene, view } = this;
    if (this.pathStart && entity !== this.pathStart) return this.trace({ path: [this.pathStart, entity] });
    if (!scene.standsAlone(entity)) {
      await this.change({ show: [entity] }, { hide: view.asked.hide.filter((id) => id !== `e${entity}`) });
    }
    if (!scene.standsAlone(entity)) {
      view.back();
      view.drawn = view.asked;
      this.choose(null);
      const add = () => this.change({ expand: [entity] }).then(() => this.choose(scene.nodeOf(entity)[0]));
      const button = element("button", { className: "slim", textContent: "Add it", onclick: add });
      this.say("It is not in this graph. ", button, " ", element("a", { href: url, textContent: "Open its page" }));
      return button.focus();
    }
    this.choose(scene.nodeOf(entity)[0]);
    if (!scene.isInSight(this.chosen)) scene.cy.center(this.chosen);
    scene.container.focus();
  }

  startPath(node) {
    this.pathStart = entityOf(node);
    const title = element("b", { textContent: `Path from ${titleOf(node.data())}` });
    this.scene.light(null);
    this.say(title, " Choose its other end, or find any entity in the box above.");
    this.offerTools();
    this.scene.container.focus();
  }

  say(...pieces) {
    part("detail").replaceChildren(...pieces);
  }

  isOffered(name) {
    const [button, { when }] = [this.panel.querySelector(`[data-tool=${name}]`), this.tools[name]];
    return Boolean(button && this.scene.drawing && (!when || when()));
  }

  offerTools() {
    for (const button of this.panel.querySelectorAll(".inspector [data-tool]")) {
      const { tool } = button.dataset;
      const hadFocus = button === document.activeElement;
      button.hidden = !this.isOffered(tool);
      if (!button.hidden && this.tools[tool].name) button.textContent = this.tools[tool].name(this.chosen);
      if (button.hidden && hadFocus) this.scene.container.focus({ preventScroll: true });
    }
  }

  #announce() {
    const { chosen, scene } = this;
    const { route, timeline, timezone, currency } = scene.drawing;
    const traced = route?.transactions.length ? route.transactions : null;
    const seqs = chosen?.data("transactions") ?? traced ?? (scene.until === null ? [] : timeline.seqs);
    const what = chosen ? describe(chosen, currency)[0] : traced && (route.kind === "path" ? "the path" : "the trail");
    const when = scene.until !== null && `up to ${moment(scene.until, timezone)}`;
    const nodes = chosen?.isEdge() ? chosen.connectedNodes() : (chosen ?? []);
    const detail = {
      transactions: scene.soFar(seqs),
      entities: nodes.map((node) => node.data("members")).flat().filter((id) => id > 0),
      label: capital([what, when].filter(Boolean).join(", ")),
      source: "graph",
    };
    document.dispatchEvent(new CustomEvent("ringtrace:select", { detail }));
  }
}
