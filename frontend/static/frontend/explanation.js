// The explanation panel: it tells the graph which links to mark, and runs what-ifs for itself and for the graph.
import { element, fetchHtml } from "./common.js";

const announce = () => document.dispatchEvent(new CustomEvent("ringtrace:marks", { detail: window.ringtraceMarks }));

customElements.define("found-links", class extends HTMLElement {
  connectedCallback() {
    window.ringtraceMarks = { links: JSON.parse(this.dataset.marks) };
    announce();
  }
});

// What is discounted: entities' ids, and links as "seq:name". It starts afresh with each score's panel.
const discounted = new WeakMap();
let latest = 0;

async function rescore(change) {
  const footer = document.getElementById("what-if");
  if (!footer) return;
  const keys = discounted.get(footer) ?? new Set();
  discounted.set(footer, keys);
  change(keys);
  const asked = ++latest;
  footer.ariaBusy = "true";
  const query = new URLSearchParams([...keys].map((key) => ["without", key]));
  const html = await fetchHtml(`${footer.dataset.url}?${query}`);
  if (asked !== latest) return;
  footer.ariaBusy = null;
  if (html === null) {
    const notice = { className: "notice error", role: "alert", textContent: "The what-if got no answer. Reload the page to try again." };
    footer.replaceChildren(element("p", notice));
  } else {
    const focused = footer.contains(document.activeElement) && document.activeElement.id;
    footer.innerHTML = html;
    htmx.process(footer);
    if (focused !== false) (document.getElementById(focused) ?? footer.querySelector("button")).focus();
  }
  if (!footer.querySelector(".rescored")) keys.clear();
  footer.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", (event) => {
  const key = event.target.closest("[data-without]")?.dataset.without;
  if (key) rescore((keys) => keys.delete(key) || keys.add(key));
  if (event.target.closest("[data-restores]")) rescore((keys) => keys.clear());
});

document.addEventListener("ringtrace:discount", ({ detail }) => {
  const added = detail.links?.map((each) => `${each.transaction}:${each.link}`) ?? [String(detail.entity)];
  rescore((keys) => added.forEach((key) => keys.add(key)));
});
