// The decision pane. Roles and exceptions live in its form as hidden fields, so they outlast the members' paging.
import { element } from "./common.js";

const form = document.getElementById("decision");
const CHOICES = ["role", "left_out_member", "cover_own", "left_out"];

const valuesOf = (name) => new FormData(form).getAll(name);
const hiddenFields = (name) => [...form.querySelectorAll(`[type=hidden][name=${name}]`)];
const usualReasons = () => [...form.querySelectorAll(".usual:not([hidden]) button")].map((each) => each.textContent);

function add(name, value) {
  form.append(element("input", { type: "hidden", name, value }));
}

function remove(name, isIt = () => true) {
  for (const field of hiddenFields(name)) if (isIt(field.value)) field.remove();
}

function saveDraft() {
  const choices = CHOICES.map((name) => [name, valuesOf(name)]);
  const draft = { reason: form.reason.value, typology: form.typology.value, revision: form.revision.value, choices };
  sessionStorage.setItem(`verdict:${form.dataset.draft}`, JSON.stringify(draft));
}

function restoreDraft() {
  const draft = JSON.parse(sessionStorage.getItem(`verdict:${form.dataset.draft}`));
  if (!draft) return;
  form.reason.value = draft.reason;
  // Members and transactions may have left a changed alert.
  if (draft.revision !== form.revision.value) return;
  form.typology.value = draft.typology ?? form.typology.value;
  for (const [name, values] of draft.choices) {
    remove(name); // an undone verdict's, which the draft started from
    for (const value of values) add(name, value);
  }
}

function showChoices() {
  const roles = new Map(valuesOf("role").map((each) => each.split(":")));
  const leftOut = new Set(valuesOf("left_out_member"));
  const cleared = new Set(document.getElementById("cleared")?.dataset.members.split(" "));
  for (const row of document.querySelectorAll("[data-member]")) {
    const [role, box, id] = [row.querySelector("select"), row.querySelector("[type=checkbox]"), row.dataset.member];
    if (role) role.value = cleared.has(id) ? "" : (roles.get(id) ?? role.dataset.suggested);
    if (box) box.checked = leftOut.has(id);
  }
  // A restored exception passes to its row's box once the table shows that row.
  for (const field of hiddenFields("left_out")) {
    const box = document.querySelector(`[type=checkbox][name=left_out][value="${Number(field.value)}"]`);
    if (!box) continue;
    field.remove();
    if (!box.checked) box.click();
  }
  for (const part of form.querySelectorAll("[data-for]")) part.hidden = !part.dataset.for.split(" ").includes(form.verdict.value);
}

function changed() {
  showChoices();
  saveDraft();
  document.getElementById("coverage").dispatchEvent(new Event("refresh"));
}

function chooseForMember(control, id) {
  if (control.type === "checkbox") {
    remove("left_out_member", (value) => value === id);
    if (control.checked) add("left_out_member", id);
  } else {
    remove("role", (value) => value.startsWith(`${id}:`));
    if (control.value !== control.dataset.suggested) add("role", `${id}:${control.value}`);
  }
}

function setReason(words) {
  form.reason.value = words;
  form.reason.focus();
  saveDraft();
}

function onReasonKey(event) {
  if (event.isComposing) return;
  const [usual, typed] = [usualReasons(), form.reason.value];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Enter" && !event.shiftKey) form.requestSubmit();
  else if (step && usual.length && (!typed || usual.includes(typed))) {
    setReason(usual.at((typed ? usual.indexOf(typed) + step : Math.min(step, 0)) % usual.length));
  } else return;
  event.preventDefault();
}

function onClick(event) {
  const { target } = event;
  // Not on an arrow key, which clicks a radio button too.
  if (target.name === "verdict" && (!event.isTrusted || !target.matches(":focus-visible"))) form.reason.focus();
  if (target.matches(".usual button")) {
    const typed = form.reason.value.trim();
    setReason(typed && !usualReasons().includes(typed) ? `${typed} ${target.textContent}` : target.textContent);
  }
  if (target.id === "toggle-own") {
    if (valuesOf("cover_own").length) remove("cover_own");
    else add("cover_own", "yes");
    changed();
  }
}

if (form) {
  if (!("refused" in form.dataset)) restoreDraft();
  form.move_on.checked = localStorage.getItem("move-on") !== "no";
  showChoices();
  saveDraft();
  if (CHOICES.some((name) => valuesOf(name).length)) changed();
  form.addEventListener("click", onClick);
  form.reason.addEventListener("keydown", onReasonKey);
  form.reason.addEventListener("input", saveDraft);
  // A second Enter while the answer is on its way would be refused as stale.
  form.addEventListener("submit", (event) => ("sent" in form.dataset ? event.preventDefault() : (form.dataset.sent = "")));
  addEventListener("pageshow", () => delete form.dataset.sent);
  document.addEventListener("htmx:after:swap", showChoices);
  document.addEventListener("change", ({ target }) => {
    const member = target.closest("[data-member]")?.dataset.member;
    if (member) chooseForMember(target, member);
    if (target === form.move_on) localStorage.setItem("move-on", target.checked ? "yes" : "no");
    else if (member || (target.form === form && target !== form.reason)) changed();
  });
}
