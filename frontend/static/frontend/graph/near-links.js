// The dialog that rejects a near link from the graph. Either of the two values may be the odd one.
import { fetchOrThrow } from "../common.js";

export function askToReject(dialog, edge) {
  const names = new Map(edge.data("alike").flatMap((pair) => pair.entities.map((id, at) => [id, pair.names[at]])));
  dialog.querySelector("select").replaceChildren(...[...names].map(([id, name]) => new Option(name, id)));
  dialog.querySelector("[role=alert]").hidden = true;
  dialog.showModal();
}

// A refusal stays in the dialog, with what was typed.
export function offerRejection(dialog, rejected) {
  const form = dialog?.querySelector("form");
  form?.addEventListener("submit", async (event) => {
    event.preventDefault();
    const { entity, reason } = Object.fromEntries(new FormData(form));
    try {
      await fetchOrThrow(form.dataset.url.replace(/0\/$/, `${entity}/?graph`), { reason });
      form.reset();
      dialog.close();
      rejected(entity);
    } catch (error) {
      Object.assign(form.querySelector("[role=alert]"), { textContent: error.message, hidden: false });
    }
  });
}
