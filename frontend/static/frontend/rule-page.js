// A rule's page: "Make live" asks with the figures of that version's backtest.
import { element, fetchOrThrow } from "./common.js";

async function figures({ backtest, when, source }) {
  try {
    const answer = element("div", { innerHTML: await (await fetchOrThrow(backtest, { when, source })).text() }).firstElementChild;
    return answer.dataset.summary ?? answer.textContent;
  } catch (error) {
    return `It couldn’t be backtested. ${error.message}`;
  }
}

for (const button of document.querySelectorAll("button[data-backtest]")) {
  button.addEventListener("click", async (event) => {
    event.preventDefault();
    event.stopPropagation(); // or it is asked at once, without them
    button.disabled = true;
    const summary = await figures(button.dataset);
    button.disabled = false;
    if (confirm(`${button.dataset.confirm} ${summary}`)) button.form.requestSubmit(button);
  });
}
