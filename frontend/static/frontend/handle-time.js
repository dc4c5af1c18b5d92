// The heartbeat that records handling time: it tells the server that the analyst is still on this alert.
import { fetchOrThrow } from "./common.js";

const BEAT_MS = 15_000;
const { working } = document.querySelector("[data-working]").dataset;
let active = true;

function beat() {
  if (!active || document.hidden) return;
  active = false;
  fetchOrThrow(working, {}).catch(() => {});
}

for (const name of ["keydown", "pointermove", "wheel"]) addEventListener(name, () => (active = true), { passive: true });
setInterval(beat, BEAT_MS);
beat();
