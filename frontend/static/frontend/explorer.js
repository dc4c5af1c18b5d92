// The explorer: marking and mending a mistake in the filter, clicks on bars, and choosing rows.
import { element } from "./common.js";

const field = document.getElementById("when");
const mistake = document.getElementById("mistake");
const refine = document.getElementById("refine");
let pieces = []; // the filter before, at and after its mistake

function markMistake() {
  const { start, end } = mistake.firstElementChild?.dataset ?? {};
  if (!start) return;
  const characters = [...field.value]; // the server counts code points
  pieces = [[0, start], [start, end], [end]].map((span) => characters.slice(...span).join(""));
  mistake.querySelector("code").replaceChildren(pieces[0].slice(-80), element("mark", {}, pieces[1] || " "), pieces[2].slice(0, 80));
  field.focus();
  field.setSelectionRange(pieces[0].length, pieces[0].length + pieces[1].length);
}

markMistake();
document.addEventListener("htmx:after:swap", markMistake);
mistake.addEventListener("click", ({ target }) => {
  if (!target.dataset.suggestion) return;
  field.value = pieces[0] + target.dataset.suggestion + pieces[2];
  field.form.requestSubmit();
});
field.addEventListener("input", () => mistake.querySelector("[data-suggestion]")?.remove());
field.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  field.form.requestSubmit();
});

document.addEventListener("click", (event) => {
  const clicked = event.target.closest("[data-clause], button[name=add]");
  if (!clicked) return;
  event.preventDefault();
  const asked = new URLSearchParams(new FormData(refine));
  asked.set(event.shiftKey ? "exclude" : "add", clicked.dataset.clause ?? clicked.value);
  location.assign(`${refine.action}?${asked}`);
});

const tickPage = document.getElementById("tick-page");
const chooseAll = document.getElementById("choose-all");
const suggest = document.getElementById("suggest");
const boxes = [...document.querySelectorAll("#rows tbody [type=checkbox]")];
const MOST_FIELDS = 900; // the server takes a thousand in a form

function choose(seqs = boxes.filter((box) => box.checked).map((box) => box.value)) {
  const words = `${seqs.length.toLocaleString("en")} ${document.getElementById("rows").dataset.noun}${seqs.length === 1 ? "" : "s"}`;
  document.getElementById("chosen-count").textContent = seqs.length ? `${words} chosen` : "None chosen";
  for (const each of document.querySelectorAll("[data-chosen-count]")) each.textContent = words;
  for (const each of document.querySelectorAll("[data-needs-rows]")) each.disabled = !seqs.length;
  for (const each of document.querySelectorAll("[name=seqs]")) each.value = seqs.join(",");
  const sent = seqs.length > MOST_FIELDS ? [["when", suggest.dataset.when]] : seqs.map((seq) => ["seq", seq]);
  suggest.querySelector("span").replaceChildren(...sent.map(([name, value]) => element("input", { type: "hidden", name, value })));
  tickPage.checked = seqs.length >= boxes.length;
  tickPage.indeterminate = seqs.length > 0 && !tickPage.checked;
  if (chooseAll) chooseAll.hidden = seqs.length > boxes.length;
}

function tickAll(checked) {
  for (const box of boxes) box.checked = checked;
}

if (tickPage) {
  choose();
  document.getElementById("rows").addEventListener("change", ({ target }) => {
    if (target === tickPage) tickAll(tickPage.checked);
    choose();
  });
  chooseAll?.addEventListener("click", () => {
    tickAll(true);
    choose(chooseAll.value.split(","));
  });
}
