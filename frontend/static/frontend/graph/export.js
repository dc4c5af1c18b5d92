// Exporting the graph as a PNG, and saving it as a snapshot in a case.
import { element, fetchOrThrow } from "../common.js";
import { legendOf, notesOf } from "./legend.js";
import { palette } from "./style.js";
import { describeRoute } from "./text.js";

const SHARPNESS = 2;
const MARGIN = 24;
const LINE = 22;
const LEAST_WIDTH = 760;
const LARGEST_SIDE = 4000;

export function download(href, name = "") {
  element("a", { href, download: name }).click();
}

// The whole graph under the page's title, with its legend and notes, so that the picture explains itself.
export async function exportPicture(canvas) {
  const { cy, container, drawing } = canvas;
  const colour = palette(container);
  const { w, h } = cy.elements().boundingBox();
  const scale = SHARPNESS * Math.min(Math.max(cy.zoom(), 1), LARGEST_SIDE / Math.max(w, h));
  const graph = await createImageBitmap(cy.png({ output: "blob", full: true, scale }));
  const width = Math.max(graph.width / SHARPNESS + 2 * MARGIN, LEAST_WIDTH);
  const output = element("canvas");
  const pen = output.getContext("2d");
  const font = `12px ${getComputedStyle(container).fontFamily}`;

  pen.font = font;
  let [x, y] = [MARGIN, graph.height / SHARPNESS + 2 * MARGIN + 2 * LINE];
  const placed = [];
  function flow(text, swatch, gap) {
    const indent = swatch ? swatch.width / (swatch.height / 18) + 5 : 0;
    const length = indent + pen.measureText(text).width;
    if (x + length > width - MARGIN) [x, y] = [MARGIN, y + LINE];
    placed.push({ text, swatch, indent, x, y });
    x += length + gap;
  }
  for (const { name, swatch } of await legendOf(canvas)) flow(name, swatch, 14);
  for (const note of [describeRoute(canvas), ...notesOf(canvas)].filter(Boolean)) {
    [x, y] = [MARGIN, y + LINE];
    for (const word of note.split(" ")) flow(word, null, 4);
  }

  Object.assign(output, { width: width * SHARPNESS, height: (y + MARGIN) * SHARPNESS });
  pen.scale(SHARPNESS, SHARPNESS);
  pen.fillStyle = colour("panel");
  pen.fillRect(0, 0, width, y + MARGIN);
  const [across, down] = [graph.width / SHARPNESS, graph.height / SHARPNESS];
  pen.drawImage(graph, (width - across) / 2, MARGIN + 1.5 * LINE, across, down);
  Object.assign(pen, { fillStyle: colour("text"), textBaseline: "middle", font: `600 ${font.replace("12", "16")}` });
  pen.fillText(document.title, MARGIN, MARGIN + 4, width - 2 * MARGIN);
  pen.font = font;
  for (const each of placed) {
    if (each.swatch) pen.drawImage(each.swatch, each.x, each.y - 9, each.indent - 5, 18);
    pen.fillText(each.text, each.x + each.indent, each.y);
  }
  output.toBlob((blob) => download(URL.createObjectURL(blob), `${drawing.name}-graph.png`));
}

// `saved` is told {case, url}. A refusal stays in the dialog, with what was typed.
export function offerSnapshots(dialog, url, canvas, params, saved) {
  const form = dialog?.querySelector("form");
  form?.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [problem, button] = [form.querySelector("[role=alert]"), form.querySelector("button")];
    const typed = Object.fromEntries(new FormData(form));
    const snapshot = {
      title: typed.title,
      case: typed.case || undefined,
      view: params.query,
      positions: Object.fromEntries(canvas.cy.nodes().map((node) => [node.id(), [node.position("x"), node.position("y")]])),
      marks: canvas.marks,
      until: canvas.until ?? undefined,
    };
    button.disabled = problem.hidden = true;
    try {
      const answer = await (await fetchOrThrow(url, { snapshot: JSON.stringify(snapshot) })).json();
      if (!typed.case) form.elements.case.selectedOptions[0].replaceWith(new Option(`Case ${answer.case}`, answer.case, true, true));
      form.reset();
      dialog.close();
      saved(answer);
    } catch (error) {
      Object.assign(problem, { textContent: error.message, hidden: false });
    }
    button.disabled = false;
  });
}
