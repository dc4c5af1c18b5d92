// Draws a narrative's sentences with their status. The server counts code points, and the browser UTF-16 units.

export function inUnits({ text, sentences }) {
  const units = [0];
  for (const letter of text) units.push(units.at(-1) + letter.length);
  return sentences.map(({ start, end, status, faults }, number) => ({
    number,
    status,
    start: units[start],
    end: units[end],
    faults: faults.map((fault) => fault.map((place) => units[place] - units[start])),
  }));
}

// The sentences of `before` that an edit left alone, at their places in `after`.
export function afterEdit(sentences, before, after) {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && before[head] === after[head]) head++;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const by = after.length - before.length;
  return sentences.flatMap((sentence) => {
    if (sentence.end <= head) return [sentence];
    return sentence.start >= before.length - tail ? [moved(sentence, by)] : [];
  });
}

export function moved(sentence, by) {
  return { ...sentence, start: sentence.start + by, end: sentence.end + by };
}

export function draw(element, text, sentences, { chosen, clickable }) {
  const nodes = [];
  let done = 0;
  for (const sentence of sentences) {
    const span = withFaults(text.slice(sentence.start, sentence.end), sentence.faults);
    span.className = `mark ${sentence.status}${sentence.number === chosen ? " chosen" : ""}`;
    span.dataset.sentence = sentence.number;
    if (clickable) Object.assign(span, { tabIndex: 0, role: "button", title: sentence.status.replace("_", " ") });
    nodes.push(text.slice(done, sentence.start), span);
    done = sentence.end;
  }
  // Without a character after it, a last line break takes no room.
  element.replaceChildren(...nodes, `${text.slice(done)}\u200b`);
}

function withFaults(text, faults) {
  const span = document.createElement("span");
  let done = 0;
  for (const [start, end] of faults.toSorted((a, b) => a[0] - b[0])) {
    if (start < done) continue;
    const fault = Object.assign(document.createElement("span"), { className: "fault" });
    fault.append(text.slice(start, end));
    span.append(text.slice(done, start), fault);
    done = end;
  }
  span.append(text.slice(done));
  return span;
}
