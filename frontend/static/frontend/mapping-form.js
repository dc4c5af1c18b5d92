// The mapping form of an import, and the upload buttons.
const form = document.querySelector("[data-mapping]");
const labels = JSON.parse(document.getElementById("detail-labels")?.textContent ?? "{}");
const roles = ["payer", "payee", "identifier"];

function showDetails(row) {
  const use = row.querySelector("select").value;
  const detail = row.querySelector("[data-detail]");
  detail.hidden = !(use in labels);
  detail.querySelector("span").textContent = labels[use] ?? "";
  detail.querySelector("input").setAttribute("list", roles.includes(use) ? "entity-types" : "");
  row.querySelector("[data-known]").hidden = use !== "outcome";
}

function showLabelChoices() {
  for (const part of form.querySelectorAll("[data-in-a-column]")) part.hidden = form.says.value.startsWith("every:");
  for (const values of form.querySelectorAll("[data-values-of]")) {
    values.hidden = values.disabled = values.dataset.valuesOf !== form.only.value;
  }
}

form?.querySelectorAll("[data-column]").forEach(showDetails);
if (form) showLabelChoices();

form?.addEventListener("input", ({ target }) => {
  if (target.closest("[data-checked], .question")) return;
  showLabelChoices();
  const row = target.closest("[data-column]");
  if (row) {
    row.dataset.changed = "";
    showDetails(row);
  }
  form.querySelector("[data-checks]").classList.add("primary");
  form.querySelector("[data-unchecked]").hidden = false;
  form.querySelector("[data-checked]")?.setAttribute("hidden", "");
});

const offer = document.getElementById("own-zone");
const zone = document.getElementById("timezone");
const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (offer && zone.value !== ownZone) {
  Object.assign(offer, { hidden: false, textContent: `Use ${ownZone}` }).addEventListener("click", () => {
    Object.assign(zone, { value: ownZone }).dispatchEvent(new Event("input", { bubbles: true }));
    offer.hidden = true;
  });
}

// A wide file has more fields than a request may carry, and an absent one counts as unchanged.
form?.addEventListener("formdata", ({ formData }) => {
  for (const field of form.querySelectorAll("[data-column]:not([data-changed]) [name]")) formData.delete(field.name);
});

for (const upload of document.querySelectorAll("[data-uploads]")) {
  const button = upload.querySelector("button");
  const words = button.textContent;
  upload.addEventListener("submit", () => Object.assign(button, { disabled: true, textContent: "Uploading…" }));
  addEventListener("pageshow", () => Object.assign(button, { disabled: false, textContent: words }));
}
