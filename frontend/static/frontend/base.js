// What every page does: htmx's CSRF token and errors, dialogs, confirmations and unsent drafts.
import "./shortcuts.js";
import "./unsent.js";
import { csrfToken, element, showTrouble } from "./common.js";

const trouble = document.getElementById("trouble");
let leaving = false;

// A part that was on its way stops spinning, and offers another try.
function failed(text, { sourceElement: source, target } = {}) {
  const waiting = target?.matches(".loading") ? target : target?.querySelector(":scope > .loading");
  const url = source?.getAttribute("hx-get");
  if (!waiting || !url) return showTrouble(text);
  const again = () => htmx.ajax("GET", url, { source, target, swap: source.getAttribute("hx-swap") ?? "innerHTML" });
  waiting.role = "alert";
  waiting.replaceChildren(text, element("button", { type: "button", className: "slim", textContent: "Try again", onclick: again }));
}

document.addEventListener("htmx:config:request", (event) => {
  event.detail.ctx.request.headers["X-CSRFToken"] = csrfToken();
});

document.addEventListener("htmx:before:response", (event) => {
  const response = event.detail.ctx.response.raw;
  // If the session or the role has gone, load the whole page again rather than put a login form inside it.
  if (response.redirected || response.status === 403) {
    event.preventDefault();
    const isLogin = new URL(response.url).searchParams.get("next")?.endsWith("#unsent");
    location.assign(isLogin ? response.url : location.pathname + location.search);
  } else if (response.status >= 500) {
    failed("Part of this page could not be loaded. The server’s log has the cause.", event.detail.ctx);
  }
});

document.addEventListener("htmx:error", (event) => {
  const { ctx, error } = event.detail;
  if (error instanceof TypeError && !leaving) failed("The server can’t be reached. What you typed is still here.", ctx);
});
addEventListener("beforeunload", () => (leaving = true));
addEventListener("pageshow", () => (leaving = false));

document.addEventListener("click", (event) => {
  const question = event.target.closest("[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  document.getElementById(event.target.closest("[data-opens]")?.dataset.opens)?.showModal();
  event.target.closest("[data-closes]")?.closest("dialog").close();
  if (event.target.closest("#trouble button")) trouble.hidden = true;
});

document.addEventListener("change", ({ target }) => {
  const most = Number(target.dataset.mostBytes);
  if (most) target.setCustomValidity(target.files[0]?.size > most ? `The limit is ${most / 2 ** 20} MB.` : "");
  if (target.matches("[data-ticks-all]")) {
    for (const box of target.form.querySelectorAll("[type=checkbox]")) box.checked = target.checked;
  }
  if (target.closest("[data-submits]")) target.form?.requestSubmit();
});

// What is typed outlasts a reload, and the sending of another form on the page.
for (const field of document.querySelectorAll(":is(input, textarea)[data-draft]")) {
  const { draft } = field.dataset;
  field.value ||= sessionStorage.getItem(draft) ?? "";
  field.addEventListener("input", () => sessionStorage.setItem(draft, field.value));
  field.form.addEventListener("submit", () => sessionStorage.removeItem(draft));
}

for (const dialog of document.querySelectorAll("dialog[data-open]")) dialog.showModal();
