// Makes every button and link of a report's page act on what is on the screen: what was typed is saved first.

// `save` resolves to whether all is saved. `handles` says which buttons and links need no saving.
export function saveBeforeLeaving({ isUnsaved, save, handles }) {
  document.addEventListener("submit", async (event) => {
    if (event.defaultPrevented || handles(event.target) || !isUnsaved()) return;
    event.preventDefault();
    // A form can't be sent again while its own event is being handled.
    if (await save()) setTimeout(() => event.target.requestSubmit(event.submitter));
  });
  document.addEventListener("click", async (event) => {
    const link = event.target.closest("a[href]");
    if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || handles(link) || !isUnsaved()) return;
    event.preventDefault();
    if (await save()) location.assign(link.href);
  });
  addEventListener("beforeunload", (event) => {
    if (isUnsaved()) event.preventDefault();
  });
}
