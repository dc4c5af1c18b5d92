// A graph's parameters (what is expanded, hidden, pinned or traced) and node positions, kept in this browser as ids.
import { fetchOrThrow } from "../common.js";

const STORE = "graphs";
const MOST_GRAPHS = 100;
const MOST_PLACES = 400;
const UNTOUCHED = { expand: [], show: [], hide: [], pinned: [], route: {} };

function stored() {
  try {
    return JSON.parse(localStorage.getItem(STORE)) ?? {};
  } catch {
    return {};
  }
}

export class GraphParams {
  earlier = [];
  drawn = UNTOUCHED; // the last that was asked and answered
  wanted = { show: [], include: [] }; // by an explanation, for as long as it is on the page

  constructor({ scope, viewer, url }) {
    Object.assign(this, { scope, url, key: scope && `${viewer} ${scope}` });
    const { asked, places } = stored()[this.key] ?? {};
    // A route narrows the table, and a new visit should begin with all of it.
    this.asked = { ...UNTOUCHED, ...asked, route: {} };
    this.places = new Map(places);
  }

  get touched() {
    return JSON.stringify(this.asked) !== JSON.stringify(UNTOUCHED);
  }

  get query() {
    const { expand, show, hide, route } = this.asked;
    const lists = { expand, hide, show: [...show, ...this.wanted.show], include: this.wanted.include };
    const filled = Object.entries({ ...lists, ...route }).map(([name, values]) => [name, [...new Set(values)].join()]);
    return Object.fromEntries([...new URLSearchParams(this.scope), ...filled.filter(([, value]) => value)]);
  }

  // The lists in `added` grow, and those in `replaced` are set.
  change(added, replaced = {}) {
    this.earlier.push(this.asked);
    const grown = Object.entries(added).map(([name, values]) => [name, [...new Set([...this.asked[name], ...values])]]);
    this.asked = { ...this.asked, ...Object.fromEntries(grown), ...replaced };
  }

  back() {
    this.asked = this.earlier.pop() ?? UNTOUCHED;
  }

  revert() {
    if (this.earlier.at(-1) === this.drawn) this.earlier.pop();
    this.asked = this.drawn;
  }

  reset() {
    this.change({}, UNTOUCHED);
  }

  async fetch() {
    return (await fetchOrThrow(`${this.url}?${new URLSearchParams(this.query)}`)).json();
  }

  remember(cy) {
    for (const node of cy.nodes()) {
      this.places.delete(node.id());
      this.places.set(node.id(), [node.position("x"), node.position("y")]);
    }
    if (!this.key) return;
    const others = Object.entries(stored()).filter(([key]) => key !== this.key);
    const own = [this.key, { asked: this.asked, places: [...this.places].slice(-MOST_PLACES) }];
    try {
      localStorage.setItem(STORE, JSON.stringify(Object.fromEntries([...others, own].slice(-MOST_GRAPHS))));
    } catch {
      // With no room, the next visit lays the same graph out in the same way.
    }
  }
}
