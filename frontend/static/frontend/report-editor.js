// Saves and checks the narrative as it is typed, and shows what the chosen sentence rests on.
import { afterEdit, draw, inUnits, moved } from "./report-marks.js";
import { saveBeforeLeaving } from "./report-leaving.js";
import { fetchHtml } from "./common.js";

const PAUSE = 700;
const RETRY = 5000;

const marks = document.getElementById("marks");
const panel = document.getElementById("sentence");
const prompt = panel?.innerHTML;
const form = document.getElementById("editor");
const area = form?.elements.narrative;
const status = document.getElementById("saved");

const checked = JSON.parse(document.getElementById("checked").textContent);
let text = checked.text; // as drawn
let savedText = text;
let sentences = inUnits(checked);
let chosen = null;
let timer = null;
let saving = null;
let leaving = false;

const isUnsaved = () => Boolean(area) && area.value !== savedText;

function redraw() {
  if (area) {
    sentences = afterEdit(sentences, text, area.value);
    text = area.value;
  }
  draw(marks, text, sentences, { chosen, clickable: !area });
}

async function choose(number) {
  chosen = number;
  for (const mark of marks.querySelectorAll(".mark")) mark.classList.toggle("chosen", +mark.dataset.sentence === number);
  panel.ariaBusy = "true";
  const html = await fetchHtml(`${document.getElementById("narrative").dataset.sentences}${number}/`);
  if (chosen === number) showInPanel(html || prompt);
}

function showInPanel(html) {
  panel.innerHTML = html;
  panel.ariaBusy = "false";
}

function chooseAtCaret() {
  const found = sentences.find(({ start, end }) => start <= area.selectionStart && area.selectionStart <= end);
  if (found && !isUnsaved() && found.number !== chosen) choose(found.number);
}

function tell(words, failed = false) {
  status.textContent = words;
  status.classList.toggle("danger", failed);
}

// Resolves to whether everything typed is saved.
async function save() {
  clearTimeout(timer);
  while (saving) await saving;
  if (!isUnsaved()) return true;
  saving = send(area.value).finally(() => (saving = null));
  return (await saving) && save();
}

async function send(sent) {
  const response = await fetch(form.dataset.autosave, { method: "POST", body: new FormData(form) }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.status === 409 || response?.redirected) {
    // Sent as a form, the text comes back beside the version that overtook it, or after the login.
    leaving = true;
    form.submit();
    return false;
  }
  if (!answer?.sentences) {
    const loggedOut = response?.status === 403;
    const cause = loggedOut ? "You are logged out. Copy your text before you log in again." : "Trying again.";
    tell(`Not saved. ${answer?.detail ?? cause}`, true);
    if (!answer) timer = setTimeout(save, RETRY);
    return false;
  }
  // The server trims the text and masks card numbers.
  if (answer.text !== sent.trim() && area.value === sent) area.value = sent = answer.text;
  const indent = sent.length - sent.trimStart().length;
  sentences = answer.text === sent.trim() ? inUnits(answer).map((sentence) => moved(sentence, indent)) : [];
  text = savedText = area.defaultValue = sent;
  chosen = null;
  redraw();
  chooseAtCaret();
  if (chosen === null) showInPanel(prompt);
  for (const input of document.querySelectorAll("[name=revision]")) input.value = answer.revision;
  document.getElementById("version").textContent = answer.version;
  document.getElementById("check").innerHTML = answer.check;
  tell("Saved and checked");
  return true;
}

document.addEventListener("click", (event) => {
  const number = event.target.closest("[data-sentence]")?.dataset.sentence;
  if (number === undefined) return;
  choose(+number);
  marks.querySelector(`[data-sentence="${number}"]`)?.scrollIntoView({ block: "nearest" });
});

marks?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" && event.key !== " ") return;
  event.preventDefault();
  event.target.click();
});

if (marks) redraw();

if (area) {
  area.addEventListener("input", () => {
    redraw();
    if (!form.dataset.autosave) return;
    tell("Saving");
    clearTimeout(timer);
    timer = setTimeout(async () => (await save()) && tell("Saved and checked"), PAUSE);
  });
  for (const name of ["click", "keyup"]) area.addEventListener(name, chooseAtCaret);

  // A fact that was typed but not added would miss the review.
  const fact = document.getElementById("fact");
  document.getElementById("steps").addEventListener("submit", (event) => {
    if (event.submitter?.value !== "submit" || !fact.value.trim()) return;
    event.preventDefault();
    fact.setCustomValidity("Add this fact, or clear it, before you submit the report.");
    fact.reportValidity();
  });
  fact.addEventListener("input", () => fact.setCustomValidity(""));
  fact.form.querySelector("button").addEventListener("click", () => fact.setCustomValidity(""));

  saveBeforeLeaving({
    isUnsaved: () => !leaving && (isUnsaved() || Boolean(saving)),
    save: () => (form.dataset.autosave ? save() : tell("Not saved. Save or discard your text first.", true)),
    // Text that clashed with another's is saved by its own button, or discarded by a link that has asked.
    handles: (target) => (leaving ||= !form.dataset.autosave && (target === form || target.matches("a[data-confirm]"))),
  });
}
