// Keyboard shortcuts. Pages declare them in markup: `data-key` on a control, and `data-row` on the rows for j and k.
import { element } from "./common.js";

const FIELDS = "input:not([type=checkbox], [type=radio], [type=range], [type=file]), textarea, select, [contenteditable]";
const ROW_KEYS = [["Enter", "Open the row"], ["x", "Tick the row"]];
const FIELD_KEYS = [["Esc", "Leave a field"], ["Ctrl+Enter", "Send the form"]];
const help = document.getElementById("keys");
const enabled = document.getElementById("keys-enabled");
const PAUSE = 1000; // milliseconds without a key, after which typing has ended
let prefix = "";
let typedInDialog = -Infinity;

const scope = () => document.querySelector("dialog[open]") ?? document;
const controls = () => [...scope().querySelectorAll("[data-key]")].filter((control) => !control.matches(":disabled"));
const rows = () => [...scope().querySelectorAll("[data-row]")].filter((row) => row.checkVisibility());
const currentRow = () => rows().find((row) => row.classList.contains("current"));

function use(control) {
  if (!control.matches(FIELDS)) return control.click();
  control.focus();
  if (control.type === "search") control.select();
}

function step(by) {
  const all = rows();
  const from = currentRow();
  const to = all[from ? all.indexOf(from) + by : 0];
  if (!to) return;
  from?.classList.remove("current");
  to.classList.add("current");
  to.tabIndex = -1;
  to.focus({ preventScroll: true });
  to.scrollIntoView({ block: "nearest" });
}

function onRows(key, target) {
  const row = currentRow();
  if (rows().length && /^[jk]$/i.test(key)) step(/j/i.test(key) ? 1 : -1);
  else if (row && key === "Enter" && [row, document.body].includes(target)) row.querySelector("a.name, a[href]")?.click();
  else if (row && key === "x") row.querySelector("[type=checkbox]")?.click();
  else return false;
  return true;
}

function onControls(key) {
  const typed = prefix ? `${prefix} ${key}` : key;
  const control = controls().find((each) => each.dataset.key === typed);
  const wasChord = Boolean(prefix);
  prefix = controls().some((each) => each.dataset.key.startsWith(`${typed} `)) ? typed : "";
  if (control) use(control);
  return Boolean(control || prefix || wasChord);
}

// A space on a button closes a dialog in mid-sentence. The rest of the sentence is no shortcuts.
function isRestOfTyping({ key, timeStamp }) {
  const isText = key.length === 1;
  const goesOn = scope() === document && (isText || key === "Enter") && timeStamp - typedInDialog < PAUSE;
  typedInDialog = isText && (goesOn || scope() !== document) ? timeStamp : -Infinity;
  return goesOn;
}

// However a dialog is opened, typing goes to its first field. A browser would choose its Close button.
new MutationObserver((changes) => {
  for (const { target: dialog } of changes.filter(({ target }) => target.matches("dialog[open]"))) {
    prefix = "";
    if (dialog.contains(document.activeElement) && document.activeElement.matches(`[autofocus], ${FIELDS}`)) continue;
    dialog.tabIndex = -1;
    ([...dialog.querySelectorAll(FIELDS)].find((field) => field.checkVisibility() && !field.disabled) ?? dialog).focus();
  }
}).observe(document.body, { subtree: true, attributeFilter: ["open"] });

document.addEventListener("pointerdown", () => (typedInDialog = -Infinity));
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.defaultPrevented || event.isComposing || key === "Shift") return;
  const isRest = isRestOfTyping(event);
  if (target.matches(FIELDS)) {
    if (key === "Escape" && scope() === document) target.blur();
    if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.form) {
      event.preventDefault();
      [...target.form.elements].find((each) => each.type === "submit")?.click();
    }
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (isRest) return event.preventDefault();
  if (!enabled.checked) return;
  // A key that is held down must not decide the next alert too.
  if (event.repeat && controls().some((control) => control.dataset.key === key)) return;
  if (!onControls(key) && !onRows(key, target)) return;
  event.preventDefault();
  typedInDialog = -Infinity;
});

function line([key, label]) {
  const keys = key.split(" ").map((each) => element("kbd", {}, each));
  return element("div", {}, element("dt", {}, label), element("dd", {}, ...keys));
}

function labelOf(control) {
  const words = [...control.childNodes].filter((node) => node.nodeName !== "KBD").map((node) => node.textContent);
  return control.dataset.keyLabel ?? control.ariaLabel ?? words.join("").trim();
}

function groupOf(control) {
  if (control.closest(".top")) return "Anywhere";
  const region = control.closest("aside, .panel");
  const title = region?.ariaLabel ?? region?.querySelector("h2")?.firstChild.textContent.trim();
  return region?.querySelectorAll("[data-key]").length > 3 && title ? title : "This page";
}

function group([title, keys]) {
  return element("section", {}, element("h3", {}, title), element("dl", {}, ...[...new Map(keys)].map(line)));
}

document.getElementById("show-keys").addEventListener("click", () => {
  const groups = new Map(["Decision", "This page", "Anywhere"].map((title) => [title, []]));
  for (const control of controls().filter((each) => !help.contains(each))) {
    const title = groupOf(control);
    groups.set(title, [...(groups.get(title) ?? []), [control.dataset.key, labelOf(control)]]);
  }
  const [next, previous] = controls().some((control) => control.dataset.key === "j") ? "JK" : "jk";
  if (rows().length) groups.get("This page").push([next, "Next row"], [previous, "Previous row"], ...ROW_KEYS);
  groups.get("Anywhere").push(...FIELD_KEYS);
  document.getElementById("keys-list").replaceChildren(...[...groups].filter(([, keys]) => keys.length).map(group));
  help.showModal();
});

enabled.checked = localStorage.getItem("keys") !== "off";
enabled.addEventListener("change", () => localStorage.setItem("keys", enabled.checked ? "on" : "off"));
