// The queue's filters, and its selection of rows.
import { count } from "./graph/text.js";

const boxes = [...document.querySelectorAll(".queue tbody [type=checkbox]")];
const bar = document.getElementById("selection-bar");
const all = document.getElementById("select-all");
const matching = document.getElementById("select-matching");
let anchor = null;
let offPage = []; // the selected alerts that other pages list

function selected() {
  const onPage = boxes.filter((box) => box.checked).map((box) => ({
    id: box.value,
    revision: box.dataset.revision,
    size: Number(box.closest("tr").dataset.size),
    events: Number(box.closest("tr").dataset.events),
  }));
  return [...onPage, ...offPage];
}

// An address holds only the filters that are set.
document.getElementById("filters")?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

function show() {
  const chosen = selected();
  const size = chosen.reduce((sum, alert) => sum + alert.size, 0);
  const events = chosen.reduce((sum, alert) => sum + alert.events, 0);
  const rows = [(size > events || !events) && count(size - events, "transaction"), events && count(events, "event")];
  bar.hidden = bar.disabled = !chosen.length;
  all.checked = chosen.length > 0 && boxes.every((box) => box.checked);
  all.indeterminate = chosen.length > 0 && !all.checked;
  if (matching) matching.hidden = offPage.length > 0;
  document.getElementById("selected-count").textContent = `${chosen.length} selected`;
  document.getElementById("selected-size").textContent =
    `It covers ${rows.filter(Boolean).join(" and ")} in ${count(chosen.length, "alert")}.`;
}

function tick(some, checked) {
  for (const box of some) box.checked = checked;
  show();
}

function tickPage(checked) {
  offPage = [];
  tick(boxes, checked);
}

function selectMatching() {
  const alerts = JSON.parse(document.getElementById("matching").textContent);
  const unlisted = new Map(alerts.map((alert) => [String(alert.id), alert]));
  for (const box of boxes) box.checked = unlisted.delete(box.value);
  offPage = [...unlisted.values()];
  show();
}

if (bar) {
  boxes.forEach((box, place) =>
    box.addEventListener("click", (event) => {
      const from = event.shiftKey ? (anchor ?? place) : place;
      tick(boxes.slice(Math.min(from, place), Math.max(from, place) + 1), box.checked);
      anchor = place;
    }),
  );
  all.addEventListener("change", () => tickPage(all.checked));
  matching?.addEventListener("click", selectMatching);
  document.getElementById("select-none").addEventListener("click", () => tickPage(false));
  for (const button of bar.querySelectorAll("[data-verdict]")) {
    const choice = document.querySelector(`#decide [value=${button.dataset.verdict}]`);
    button.addEventListener("click", () => (choice.checked = true));
  }
  for (const form of document.querySelectorAll("[data-for-selection]")) {
    form.addEventListener("formdata", ({ formData }) => {
      formData.set("query", location.search.slice(1));
      for (const alert of selected()) {
        formData.append("alerts", alert.id);
        formData.append("revisions", alert.revision);
      }
    });
  }
  addEventListener("pageshow", show);
  show();
}
