// The edges to mark for an explanation's links. The drawing merges transactions, so a link to
// the payer or payee marks the payment's arrow, and a link to an identifier marks the line that leads to it.

export function edgeOf(canvas, { transaction, entity }) {
  const edges = canvas.nodeOf(entity).connectedEdges("[kind != 'near']").filter((edge) => edge.data("transactions").includes(transaction));
  return edges.filter("[kind = 'money']")[0] ?? edges[0];
}

// Links come strongest first, so an edge has the number and weight of its strongest.
export function marksOf(canvas, links) {
  const marks = {};
  for (const link of links) {
    const id = edgeOf(canvas, link)?.id();
    if (id) marks[id] ??= { number: link.number ?? Object.keys(marks).length + 1, weight: Math.min(Math.abs(link.weight), 1) };
  }
  return marks;
}
