// What scripts share: requests to the server, telling of trouble, and making elements.

export const csrfToken = () => document.querySelector("[name=csrfmiddlewaretoken]").value;

// Throws an Error whose message is fit to show.
export async function fetchOrThrow(url, posted) {
  const options = posted && { method: "POST", body: new URLSearchParams(posted), headers: { "X-CSRFToken": csrfToken() } };
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server can’t be reached.");
  });
  if (response.redirected) throw new Error("Your session has ended. Reload the page to log in.");
  if (response.ok) return response;
  const refusal = await response.json().catch(() => null);
  const message = refusal?.detail ?? `The server answered with an error (${response.status}).`;
  throw Object.assign(new Error(message), { status: response.status });
}

// A part of a page, or null if there is none to be had.
export const fetchHtml = (url) => fetchOrThrow(url).then((response) => response.text()).catch(() => null);

export function showTrouble(text) {
  const trouble = document.getElementById("trouble");
  trouble.querySelector("span").textContent = text;
  trouble.hidden = false;
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
