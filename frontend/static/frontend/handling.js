// Tells the server that the analyst is still on this alert, which is how handling time is recorded.
import { ask } from "./server.js";

const BEAT_MS = 15_000;
const { working } = document.querySelector("[data-working]").dataset;
let active = true;

function beat() {
  if (!active || document.hidden) return;
  active = false;
  ask(working, {}).catch(() => {});
}

for (const name of ["keydown", "pointermove", "wheel"]) addEventListener(name, () => (active = true), { passive: true });
setInterval(beat, BEAT_MS);
beat();
