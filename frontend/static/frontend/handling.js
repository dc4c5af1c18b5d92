// Tells the server that the analyst is still on this alert, which is how handling time is recorded.
const BEAT_MS = 15_000;
const { working } = document.querySelector("[data-working]").dataset;
let active = true;

function beat() {
  if (!active || document.hidden) return;
  active = false;
  const body = new URLSearchParams({ csrfmiddlewaretoken: document.querySelector("[name=csrfmiddlewaretoken]").value });
  fetch(working, { method: "POST", body, redirect: "manual" }).catch(() => {});
}

for (const name of ["keydown", "pointermove", "wheel"]) addEventListener(name, () => (active = true), { passive: true });
setInterval(beat, BEAT_MS);
beat();
