// If the session or the role has gone, load the whole page again rather than put a login form inside it.
document.addEventListener("htmx:before:response", (event) => {
  const response = event.detail.ctx.response.raw;
  if (response.redirected || response.status === 403) {
    event.preventDefault();
    location.assign(location.pathname + location.search);
  }
});

document.addEventListener("click", (event) => {
  const question = event.target.closest("[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  if (event.target.closest("[data-shows-top]")) scrollTo({ top: 0, behavior: "smooth" });
});
