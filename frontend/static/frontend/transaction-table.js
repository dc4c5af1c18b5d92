// The transaction table: paging and sorting in place, and a selection that it shares with the graph.
import { csrfToken, element, fetchOrThrow } from "./common.js";

const panel = document.getElementById("transactions");
const [rows, filter, status, carried] = ["table-rows", "table-filter", "table-status", "left-out"].map((id) =>
  document.getElementById(id),
);
const isNew = new Set(panel.dataset.new.split(","));
const leftOut = new Set([...carried.children].map((input) => input.value));
let [changes, selected, latest] = [{}, new Set(), 0];

const boxes = () => [...rows.querySelectorAll("[name=left_out]")];

function asked() {
  const own = Object.fromEntries(new URLSearchParams(panel.dataset.query));
  return { ...own, ...changes, ...("deciding" in panel.dataset && { deciding: "" }) };
}

// A tick on another page of the table still counts in the verdict.
function carryTicks() {
  for (const box of boxes()) leftOut[box.checked ? "add" : "delete"](box.value);
  const here = new Set(boxes().map((box) => box.value));
  const elsewhere = [...leftOut].filter((seq) => !here.has(seq));
  carried.replaceChildren(...elsewhere.map((value) => element("input", { type: "hidden", name: "left_out", value })));
  for (const input of carried.children) input.setAttribute("form", "decision");
  status.textContent = leftOut.size && "deciding" in panel.dataset ? `${leftOut.size} left out` : "";
}

function showSelected() {
  for (const row of rows.querySelectorAll("[data-seq]")) row.classList.toggle("selected", selected.has(row.dataset.seq));
}

async function explain(score) {
  const url = panel.dataset.explanation.replace(/0\/$/, `${score}/`);
  await htmx.ajax("GET", url, { target: "#explanation", swap: "outerHTML" });
  document.getElementById("explanation").scrollIntoView({ block: "nearest" });
}

function offerExplanations() {
  for (const cell of rows.querySelectorAll("[data-score]:not([data-score=''])")) {
    const properties = { type: "button", className: "plain", title: "Explain this score", textContent: cell.textContent };
    cell.replaceChildren(element("button", { ...properties, onclick: () => explain(cell.dataset.score) }));
  }
}

function decorate() {
  if (document.getElementById("explanation")) offerExplanations();
  // The decision pane restores a draft's ticks as fields of its own.
  for (const restored of document.querySelectorAll("#decision [type=hidden][name=left_out]")) {
    leftOut.add(restored.value);
    restored.remove();
  }
  for (const box of boxes()) box.checked ||= leftOut.has(box.value);
  for (const row of rows.querySelectorAll("[data-seq]")) {
    if (!isNew.has(row.dataset.seq)) continue;
    row.querySelector(".review-status").append(" ", element("span", { className: "chip warn", textContent: "New" }));
  }
  carryTicks();
  showSelected();
}

async function load(change) {
  const request = ++latest;
  changes = { ...changes, ...change };
  if (!changes.seqs) delete changes.seqs;
  try {
    const html = await (await fetchOrThrow(panel.dataset.url, asked())).text();
    if (request !== latest) return;
    const focused = rows.contains(document.activeElement) && document.activeElement.id;
    carryTicks();
    rows.replaceChildren(...new DOMParser().parseFromString(html, "text/html").body.children);
    decorate();
    if (focused) document.getElementById(focused)?.focus();
  } catch (error) {
    status.textContent = error.message;
  }
}

function announce(transactions, source) {
  document.dispatchEvent(new CustomEvent("ringtrace:select", { detail: { transactions, entities: [], source } }));
}

document.addEventListener("ringtrace:select", ({ detail: { transactions = [], source, label } }) => {
  // What is chosen in the graph may lie on any page of the table, so the table narrows to it.
  if (source === "graph" || source === "all") {
    selected = new Set();
    filter.hidden = !transactions.length;
    filter.firstElementChild.textContent = label ?? "";
    if (transactions.join() !== (changes.seqs ?? "")) load({ seqs: transactions.join(), page: 1 });
  } else {
    selected = new Set(transactions.map(String));
  }
  showSelected();
});

rows.addEventListener("click", ({ target }) => {
  const { page, sort } = target.closest("button")?.dataset ?? {};
  const seq = !target.closest("a, input, button") && target.closest("[data-seq]")?.dataset.seq;
  if (page) load({ page });
  else if (sort) load({ sort, page: 1 });
  else if (seq) announce(selected.has(seq) && !target.closest(".current") ? [] : [Number(seq)], "table");
});
rows.addEventListener("focusin", ({ target }) => target.dataset.seq && announce([Number(target.dataset.seq)], "table"));
document.addEventListener("change", ({ target }) => target.name === "left_out" && carryTicks());
filter.querySelector("button").addEventListener("click", () => announce([], "all"));

document.getElementById("table-export").addEventListener("click", () => {
  const fields = Object.entries({ ...asked(), csrfmiddlewaretoken: csrfToken() });
  const inputs = fields.map(([name, value]) => element("input", { type: "hidden", name, value }));
  const form = element("form", { method: "post", action: panel.dataset.export }, ...inputs);
  panel.append(form);
  form.submit();
  form.remove();
});

decorate();
