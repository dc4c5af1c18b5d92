// Suggestions under a search field, as an ARIA combobox.
import { element, fetchOrThrow } from "./common.js";

const PAUSE_MS = 120;

// `choose` takes a hit. `refine` may filter or reorder the server's hits.
export function suggest(input, choose, refine = (hits) => hits) {
  const list = element("ul", { id: `${input.id}-suggestions`, className: "suggestions", role: "listbox", hidden: true });
  list.ariaLabel = "Suggestions";
  input.after(list);
  Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false" });
  input.setAttribute("aria-controls", list.id);
  let [hits, active, timer, latest] = [[], -1, 0, 0];

  function show(found, otherwise = "") {
    hits = found;
    const options = hits.map((hit, place) => {
      const icon = element("img", { className: `icon ${hit.role}`, src: hit.icon, alt: "" });
      const name = element("span", { className: "clipped found", textContent: hit.name });
      const about = hit.kind === "transaction" ? hit.noun : hit.detail || hit.noun;
      const detail = element("span", { className: "muted clipped", textContent: about });
      return element("li", { id: `${list.id}-${place}`, role: "option", onclick: () => pick(hit) }, icon, name, detail);
    });
    if (!hits.length && otherwise) {
      options.push(element("li", { role: "option", ariaDisabled: "true", className: "muted", textContent: otherwise }));
    }
    list.replaceChildren(...options);
    list.hidden = !options.length;
    input.ariaExpanded = String(!list.hidden);
    activate(-1);
  }

  function activate(place) {
    active = place;
    [...list.children].forEach((option, at) => (option.ariaSelected = String(at === place)));
    if (place < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[place].id);
  }

  function close() {
    clearTimeout(timer);
    latest++;
    show([]);
  }

  function pick(hit) {
    close();
    choose(hit);
  }

  async function load() {
    const [request, q] = [++latest, input.value];
    try {
      const found = q.trim() ? refine((await (await fetchOrThrow(input.dataset.suggestions, { q })).json()).hits, q) : [];
      if (request === latest) show(found, q.trim() && "Nothing starts with this");
    } catch (error) {
      if (request === latest) show([], error.message);
    }
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    activate(-1);
    timer = setTimeout(load, PAUSE_MS);
  });
  input.addEventListener("keydown", async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && hits.length) {
      event.preventDefault();
      activate(((active + 1 + step + hits.length + 1) % (hits.length + 1)) - 1);
    } else if (event.key === "Enter" && (active >= 0 || !input.form)) {
      event.preventDefault();
      clearTimeout(timer);
      if (active < 0) await load();
      if (hits.length) pick(hits[Math.max(active, 0)]);
    }
  });
  input.addEventListener("blur", close);
  input.form?.addEventListener("submit", close);
  list.addEventListener("mousedown", (event) => event.preventDefault());
}
