// Asks before typed details are left unsaved, and steps through the problems.
const form = document.getElementById("form");
let unsaved = false;

form.addEventListener("input", () => (unsaved = true));
form.addEventListener("submit", () => (unsaved = false));
addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});

let shown = 0;
document.getElementById("next-problem")?.addEventListener("click", () => {
  const problems = form.querySelectorAll("[aria-invalid], [data-problem]");
  const problem = problems[shown++ % problems.length];
  problem?.scrollIntoView({ block: "center" });
  problem?.focus({ preventScroll: true });
});
