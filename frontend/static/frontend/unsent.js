// Carries what was typed through a login. It stays in this tab, goes back only to the same user, and is never sent.
import { element } from "./common.js";

const KEY = "unsent";
const NEVER_KEPT = "[type=password], [type=hidden], [type=file], [type=search], [autocomplete=one-time-code], [data-submits], [data-submits] *";
const { user, answersForm } = document.getElementById("content").dataset;
const kept = JSON.parse(sessionStorage.getItem(KEY));
const notice = element("div", { id: "unsent", className: "notice warning", role: "status" });
let waiting = [];
let loggingOut = false;

const isBox = (field) => field.type === "checkbox" || field.type === "radio";
const isText = (field) => !isBox(field) && field.tagName !== "SELECT";
const valueOf = (field) => (isBox(field) ? field.checked : field.value);

function defaultOf(field) {
  if (isText(field)) return field.defaultValue;
  return isBox(field) ? field.defaultChecked : ([...field.options].find((each) => each.defaultSelected) ?? field.options[0])?.value ?? "";
}

function fields() {
  const all = document.querySelectorAll(`:is(input, textarea, select)[name]:not(${NEVER_KEPT})`);
  return [...all].filter(({ form }) => form?.matches("[method=post], [hx-post]"));
}

function nameOf(field) {
  const { form } = field;
  const target = form.getAttribute("action") ?? form.getAttribute("hx-post");
  return JSON.stringify([target, form.closest("dialog")?.id, field.name, isBox(field) && field.value]);
}

// A refused form comes back with what was typed as its defaults.
const startOf = (field) => (answersForm ? (isBox(field) ? false : "") : defaultOf(field));

function keep() {
  const typed = fields()
    .filter((field) => valueOf(field) !== startOf(field))
    .map((field) => ({ name: nameOf(field), value: valueOf(field), was: startOf(field), isText: isText(field), inDialog: Boolean(field.closest("dialog[open]")) }));
  if (typed.length && !loggingOut) sessionStorage.setItem(KEY, JSON.stringify({ user, page: location.pathname, typed }));
}

// Text that somebody changed meanwhile is not written over.
function fillIn(field, { value, was, inDialog }) {
  if (!field || (isText(field) && ![was, value].includes(field.defaultValue))) return false;
  if (valueOf(field) !== value) {
    field[isBox(field) ? "checked" : "value"] = value;
    for (const kind of ["input", "change"]) field.dispatchEvent(new Event(kind, { bubbles: true }));
    field.closest("details")?.setAttribute("open", "");
  }
  if (inDialog) field.closest("dialog:not([open])")?.showModal();
  return true;
}

function restore() {
  const byName = new Map(fields().reverse().map((field) => [nameOf(field), field]));
  waiting = waiting.filter((each) => !fillIn(byName.get(each.name), each));
  const homeless = waiting.filter((each) => each.isText && each.value);
  const words = homeless.length ? "This is what you had typed:" : "What you typed is filled in again.";
  notice.replaceChildren(
    element("p", { textContent: `Your login had ended, so nothing was sent. ${words}` }),
    ...homeless.map(({ value }) => element("p", { className: "typed", textContent: value })),
  );
}

sessionStorage.removeItem(KEY);
// A form's target can't be loaded again, so a reload or a login leads to the page that the form was on.
if (answersForm && document.referrer.startsWith(`${location.origin}/`)) history.replaceState(null, "", document.referrer);

if (location.hash === "#unsent") {
  history.replaceState(null, "", location.pathname + location.search);
  if (kept?.user === user && kept.page === location.pathname) {
    waiting = kept.typed;
    document.getElementById("content").prepend(notice);
    document.addEventListener("DOMContentLoaded", restore); // after the page's own scripts, which follow these fields
    document.addEventListener("htmx:after:swap", restore);
  }
}

document.addEventListener("submit", ({ target }) => (loggingOut = target.matches("#account form")));
addEventListener("pagehide", keep);
