// The queue's filters, and its selection of rows.
import { count } from "./graph/text.js";

const boxes = [...document.querySelectorAll(".queue tbody [type=checkbox]")];
const bar = document.getElementById("selection-bar");
const all = document.getElementById("select-all");
const ticked = () => boxes.filter((box) => box.checked);
let anchor = null;

// An address holds only the filters that are set.
document.getElementById("filters")?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

function show() {
  const chosen = ticked();
  const size = chosen.reduce((sum, box) => sum + Number(box.closest("tr").dataset.size), 0);
  bar.hidden = bar.disabled = !chosen.length;
  all.checked = chosen.length > 0 && chosen.length === boxes.length;
  all.indeterminate = chosen.length > 0 && !all.checked;
  document.getElementById("selected-count").textContent = `${chosen.length} selected`;
  document.getElementById("selected-size").textContent =
    `It covers ${count(size, "transaction")} in ${count(chosen.length, "alert")}.`;
}

function tick(some, checked) {
  for (const box of some) box.checked = checked;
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
  all.addEventListener("change", () => tick(boxes, all.checked));
  document.getElementById("select-none").addEventListener("click", () => tick(boxes, false));
  for (const button of bar.querySelectorAll("[data-verdict]")) {
    const choice = document.querySelector(`#decide [value=${button.dataset.verdict}]`);
    button.addEventListener("click", () => (choice.checked = true));
  }
  for (const form of document.querySelectorAll("[data-for-selection]")) {
    form.addEventListener("formdata", ({ formData }) => {
      formData.set("query", location.search.slice(1));
      for (const box of ticked()) {
        formData.append("alerts", box.value);
        formData.append("revisions", box.dataset.revision);
      }
    });
  }
  addEventListener("pageshow", show);
  show();
}
