// Asks before typed details are left unsaved.
const form = document.getElementById("form");
let unsaved = false;

form.addEventListener("input", () => (unsaved = true));
form.addEventListener("submit", () => (unsaved = false));
addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});
