import "./keys.js";

const trouble = document.getElementById("trouble");
let leaving = false;

function showTrouble(text) {
  trouble.querySelector("span").textContent = text;
  trouble.hidden = false;
}

document.addEventListener("htmx:config:request", (event) => {
  event.detail.ctx.request.headers["X-CSRFToken"] = document.querySelector("[name=csrfmiddlewaretoken]").value;
});

document.addEventListener("htmx:before:response", (event) => {
  const response = event.detail.ctx.response.raw;
  // If the session or the role has gone, load the whole page again rather than put a login form inside it.
  if (response.redirected || response.status === 403) {
    event.preventDefault();
    location.assign(location.pathname + location.search);
  } else if (response.status >= 500) {
    showTrouble("Part of this page could not be loaded. The server’s log has the cause.");
  }
});

document.addEventListener("htmx:error", (event) => {
  if (event.detail.error instanceof TypeError && !leaving) showTrouble("The server can’t be reached. What you typed is still here.");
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

for (const dialog of document.querySelectorAll("dialog[data-open]")) dialog.showModal();
