// Saves the typed details before any other button or link acts, and steps through the problems.
import { saveBeforeLeaving } from "./report-leaving.js";
import { showTrouble } from "./common.js";

const form = document.getElementById("form");
// A refused form comes back with what was typed, which is still unsaved.
let unsaved = form.method === "post" && Boolean(document.getElementById("content").dataset.answersForm);
let saving = null;

async function save() {
  while (saving) await saving;
  if (!unsaved) return true;
  saving = send().finally(() => (saving = null));
  return (await saving) && save();
}

async function send() {
  const body = new FormData(form);
  body.set("then", "stay");
  unsaved = false;
  const response = await fetch(form.action, { method: "POST", body }).catch(() => null);
  if (!response || response.status >= 500) {
    unsaved = true;
    showTrouble("The form could not be saved. What you typed is still here.");
    return false;
  }
  if (!response.ok || response.redirected) {
    // Sent as a form, it comes back with the cause, or after the login.
    unsaved = false;
    setTimeout(() => form.submit());
    return false;
  }
  for (const [name, value] of Object.entries(await response.json())) {
    for (const input of document.querySelectorAll(`[type=hidden][name=${name}]`)) input.value = value;
  }
  return true;
}

form.addEventListener("input", ({ target }) => (unsaved ||= target.name !== "entity"));
form.addEventListener("submit", () => (unsaved = false));
saveBeforeLeaving({ isUnsaved: () => unsaved || Boolean(saving), save, handles: (target) => target === form });

let shown = 0;
document.getElementById("next-problem")?.addEventListener("click", () => {
  const problems = form.querySelectorAll("[aria-invalid], [data-problem]");
  const problem = problems[shown++ % problems.length];
  problem?.scrollIntoView({ block: "center" });
  problem?.focus({ preventScroll: true });
});
