// The light or dark theme. It is a classic script in the head, so that the choice applies before the first paint.
(() => {
  function apply() {
    const chosen = localStorage.getItem("theme") ?? "system";
    document.documentElement.dataset.theme = chosen;
    for (const button of document.querySelectorAll("[data-set-theme]")) {
      button.setAttribute("aria-pressed", button.dataset.setTheme === chosen);
    }
    document.dispatchEvent(new CustomEvent("ringtrace:theme"));
  }

  apply();
  addEventListener("DOMContentLoaded", apply);
  addEventListener("storage", apply);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", apply);
  addEventListener("click", (event) => {
    const chosen = event.target.closest("[data-set-theme]")?.dataset.setTheme;
    if (!chosen) return;
    localStorage.setItem("theme", chosen);
    apply();
  });
})();
