// The rule editor: the backtest while one types, mistakes with their place and remedy, and completion of names.
import { element, fetchOrThrow } from "./common.js";

const PAUSE_MS = 350;
const [form, when, days, results, mistake, completions, spinner, makeLive] = ["rule", "when", "days", "backtest", "mistake", "completions", "testing", "make-live"].map((id) => document.getElementById(id));
const insertable = [...new Set([...document.querySelectorAll("[data-inserts]")].map((button) => button.dataset.inserts))];
const question = makeLive?.dataset.confirm;
let timer;
let isAsking = false;

const asked = () => ({ when: when.value, days: days.value, source: form.elements.source.value, ...(form.dataset.rule && { rule: form.dataset.rule }) });

function setBusy(isBusy, summary = "") {
  spinner.hidden = !isBusy;
  results.ariaBusy = String(isBusy);
  if (makeLive) makeLive.dataset.confirm = `${question} ${summary}`.trim();
}

// One request at a time. An answer to text that has since changed is dropped, and the new text is sent.
async function backtest() {
  if (isAsking) return;
  const sent = asked();
  if (!sent.when.trim()) return show(null);
  isAsking = true;
  const answer = element("div");
  try {
    answer.innerHTML = await (await fetchOrThrow(form.dataset.backtest, sent)).text();
  } catch (error) {
    answer.append(element("p", { className: "notice error", textContent: error.message }));
  }
  isAsking = false;
  if (JSON.stringify(sent) === JSON.stringify(asked())) show(answer.firstElementChild);
  else backtest();
}

function show(answer) {
  const summary = answer?.dataset.summary;
  const isRefused = Boolean(answer && !summary);
  setBusy(false, summary);
  when.ariaInvalid = String(Boolean(answer && "mistake" in answer.dataset));
  results.inert = isRefused; // the last figures stay, faded, until the condition is whole again
  mistake.replaceChildren(...(isRefused ? [answer, ...remedy(answer.dataset)] : []));
  if (!isRefused) results.replaceChildren(...(answer ? [answer] : []));
}

function remedy({ start, end, suggestion }) {
  if (start === undefined) return [];
  const characters = [...when.value]; // the server counts whole characters, and a string counts halves of some
  const [before, wrong, after] = [characters.slice(0, start), characters.slice(start, end), characters.slice(end)].map((part) => part.join(""));
  const place = element("pre", { className: "breaks" }, before.slice(-60), element("mark", {}, wrong.slice(0, 200) || " "), after.slice(0, 60));
  if (!suggestion) return [place];
  const mend = () => write(suggestion, before.length, before.length + wrong.length);
  return [place, element("p", {}, element("button", { type: "button", className: "slim", onclick: mend }, "Change to", element("code", {}, suggestion)))];
}

function write(text, start = when.selectionStart, end = when.selectionEnd) {
  when.focus();
  when.setSelectionRange(start, end);
  document.execCommand("insertText", false, text); // unlike setRangeText, it can be undone
  if (text.endsWith("()")) when.setSelectionRange(when.selectionEnd - 1, when.selectionEnd - 1);
}

function offerCompletions() {
  const before = when.value.slice(0, when.selectionStart);
  const isInQuotes = before.split('"').length % 2 === 0;
  const word = isInQuotes ? "" : (before.slice(-80).match(/[\p{L}_][\p{L}\d_]+$/u)?.[0].toLowerCase() ?? "");
  const found = word ? insertable.filter((name) => name.toLowerCase().startsWith(word) && name.toLowerCase() !== word) : [];
  const offer = (name) => element("button", { type: "button", className: "slim", onclick: () => write(name, before.length - word.length, before.length) }, element("code", {}, name));
  completions.replaceChildren(...found.slice(0, 8).map(offer));
  completions.hidden = !found.length;
}

function changed() {
  setBusy(true);
  mistake.replaceChildren();
  clearTimeout(timer);
  timer = setTimeout(backtest, PAUSE_MS);
}

when.addEventListener("input", () => {
  offerCompletions();
  changed();
});
for (const choice of [days, form.elements.source]) choice.addEventListener("change", changed);
form.addEventListener("click", ({ target }) => {
  const text = target.closest("[data-inserts]")?.dataset.inserts;
  if (text) write(text);
});
when.setSelectionRange(when.value.length, when.value.length);
setBusy(true);
backtest();
