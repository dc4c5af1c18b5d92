import "./keys.js";

const trouble = document.getElementById("trouble");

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

document.addEventListener("click", (event) => {
  const question = event.target.closest("[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  if (event.target.closest("[data-shows-top]")) scrollTo({ top: 0, behavior: "smooth" });
  document.getElementById(event.target.closest("[data-opens]")?.dataset.opens)?.showModal();
  event.target.closest("[data-closes]")?.closest("dialog").close();
  if (event.target.closest("#trouble button")) trouble.hidden = true;
});

document.addEventListener("change", (event) => {
  if (event.target.closest("[data-submits]")) event.target.form?.requestSubmit();
});

for (const dialog of document.querySelectorAll("dialog[data-open]")) dialog.showModal();
