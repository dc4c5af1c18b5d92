// A layout for graphs of payments alone: each account stands to the right of those that paid it.

const LEAST_ACROSS = 105;
const MOST_ACROSS = 280;
const LEAST_DOWN = 34;
const MOST_DOWN = 84;
const SWEEPS = 6;

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

// The places by id, or null if the graph is of another kind or wouldn't fit.
export function inColumns(nodes, edges, width, height) {
  if (!edges.length || edges.some((edge) => edge.data("kind") !== "money")) return null;
  const [payers, payees] = [0, 1].map(() => new Map(nodes.map((node) => [node.id(), []])));
  function reaches(from, to, seen = new Set()) {
    return from === to || (!seen.has(from) && seen.add(from) && payees.get(from).some((next) => reaches(next, to, seen)));
  }
  // In a cycle, the payment that came last is the one that runs backwards.
  for (const { source, target } of edges.map((edge) => edge.data()).sort((a, b) => a.start - b.start)) {
    if (reaches(target, source)) continue;
    payees.get(source).push(target);
    payers.get(target).push(source);
  }

  const depths = new Map();
  function depth(id) {
    if (!depths.has(id)) depths.set(id, Math.max(-1, ...payers.get(id).map(depth)) + 1);
    return depths.get(id);
  }
  const columns = [];
  for (const [id, paid] of payees) {
    const place = payers.get(id).length || !paid.length ? depth(id) : Math.min(...paid.map(depth)) - 1;
    (columns[place] ??= []).push(id);
  }
  const across = Math.min(width / (columns.length - 1), MOST_ACROSS);
  const downIn = (column) => Math.min(height / (column.length - 1), MOST_DOWN * (column.length < 4 ? 1.5 : 1));
  if (across < LEAST_ACROSS || columns.some((column) => downIn(column) < LEAST_DOWN)) return null;

  const places = new Map();
  const stand = (column, number) =>
    column.forEach((id, at) => places.set(id, { x: number * across, y: (at - (column.length - 1) / 2) * downIn(column) }));
  columns.forEach(stand);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const beside = sweep % 2 ? payers : payees;
    const pull = (id) => mean((beside.get(id).length ? beside.get(id) : [id]).map((other) => places.get(other).y));
    columns.forEach((column, number) => stand(column.sort((a, b) => pull(a) - pull(b)), number));
  }
  return places;
}
