// The text of nodes and edges: labels, tooltips, and the numbers and times in them.
import { hopsOf, nounsOf } from "./figures.js";

export const FRAUD_SIGN = "\u26a0\ufe0e"; // the warning triangle, as text and not as an emoji
const LONGEST_NAME = 22;
const SHORT_NAME = 13;
const MOST_HOPS = 2; // on an edge's label

export const number = (value) => value.toLocaleString("en");
export const count = (value, word) => `${number(value)} ${word}${value === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const percent = (share) => (share > 0.99 ? ">99%" : share < 0.01 ? "<1%" : `${Math.round(share * 100)}%`);
const exact = (amount) => amount.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const withUnit = (amount, currency) => `${currency} ${exact(amount)}`.trim();
const joined = (parts) => parts.filter(Boolean).join(" · ");

function rounded(amount) {
  if (Math.abs(amount) >= 1e5) return amount.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
  return Math.abs(amount) >= 10 ? number(Math.round(amount)) : exact(amount);
}

export function moment(time, timeZone) {
  const parts = { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZone };
  return new Date(time).toLocaleString("en-GB", parts).replace("Sept", "Sep").replace(", 00:00", "");
}

export const titleOf = (node) => (node.kind === "crowd" ? node.name : `${node.noun} ${node.name}`);

// Ids often differ only at the end, so the middle is what goes.
function shortened(text, most) {
  const [letters, tail] = [[...text], Math.floor(most * 0.4)];
  return letters.length > most ? [...letters.slice(0, most - tail - 1), "…", ...letters.slice(-tail)].join("") : text;
}

// A node's label in its forms, longest first. A short number alone would pass for an amount.
export function labelsOf(node, hasOwnIcon) {
  const name = (hasOwnIcon && !/^\d{1,7}$/.test(node.name) ? node.name : titleOf(node)).replace(/\s+/g, " ");
  const hub = node.hub && `hub of ${number(node.transactions.length + node.more)}`;
  const note = joined([node.ring_role, hub, node.benign && "benign", node.listed && `${node.listed} list`]);
  const long = shortened(name, LONGEST_NAME);
  const names = [long, long.replace(/^(.{4,13}) /u, "$1\n"), shortened(name, SHORT_NAME)];
  return [...new Set([...names.map((each) => each + (note && `\n${note}`)), ...names])];
}

// Such as "120 + 80 pending (3)".
function moneyLabel({ amount, pending_amount: pending, onlyAttempted, made, fraud }) {
  const sums = [(amount || !pending) && rounded(amount), pending && `${rounded(pending)} pending`].filter(Boolean);
  return [fraud && FRAUD_SIGN, onlyAttempted ? "tried" : sums.join(" + "), made > 1 && `(${made})`].filter(Boolean).join(" ");
}

// On a money trail an edge shows only the traced money that it carried.
export function edgeLabel(edge, mark) {
  const { hops } = edge;
  if (hops.length) {
    const shown = hops.slice(0, hops.length > MOST_HOPS ? MOST_HOPS - 1 : MOST_HOPS);
    const rest = hops.length > shown.length && `and ${count(hops.length - shown.length, "later hop")}`;
    return [...shown.map((each) => `hop ${each.hop}: ${moneyLabel(each)}`), rest].filter(Boolean).join("\n");
  }
  const money = edge.kind === "money" ? moneyLabel(edge) : "";
  return mark && money ? `#${mark} · ${money}` : mark || money;
}

const upTo = ({ until, drawing }) => `Up to ${moment(until, drawing.timezone)}: `;

// What is said of a path or a money trail. A replay has followed only part of a trail.
export function describeRoute(canvas) {
  const { route, currency } = canvas.drawing;
  if (canvas.until === null || !route?.payments?.length) return route?.summary;
  const payments = canvas.paymentsSoFar(route.transactions);
  const hops = hopsOf(payments);
  if (!hops.length) return `${upTo(canvas)}none of the money has moved yet.`;
  const way = `${count(payments.length, "payment")} in ${count(hops.at(-1).hop, "hop")}`;
  return `${upTo(canvas)}${withUnit(hops[0].amount, currency)} followed through ${way}.`;
}

// A heading, and the facts under it.
export function describe(each, canvas) {
  const data = each.data();
  const money = (amount) => withUnit(amount, canvas.drawing.currency);
  const isReplaying = canvas.until !== null;
  const when = isReplaying ? upTo(canvas) : "";
  const rows = canvas.paymentsSoFar(data.transactions);
  const made = nounsOf(rows).map(([noun, number]) => count(number, noun)).join(" and ") || count(0, "transaction");
  const hasMoney = rows.some((row) => !row.event);
  const risk = [data.risk !== null && `top score ${percent(data.risk)}`, data.fraud && `${number(data.fraud)} known fraud`];
  const pending = data.pending && hasMoney && `${money(data.pending_amount)} pending`;
  if (data.kind === "near") {
    const [{ kind, names, why }, others] = [data.alike[0], data.alike.length - 1 + data.more_alike];
    const rest = others ? ` This line stands for ${count(others, "more such pair")}.` : "";
    return [`Same ${kind}: ${names.join(" and ")}`, why + rest];
  }
  if (each.isEdge()) {
    const [from, to] = [each.source(), each.target()].map((end) => titleOf(end.data()));
    const paying = data.onlyAttempted ? "tried to pay" : data.onlyPending ? "has a payment pending to" : "paid";
    const verb = data.kind === "uses" ? "used" : paying;
    const attempts = data.attempts && !data.onlyAttempted && `${number(data.attempts)} ${hasMoney ? "only attempted" : "failed"}`;
    const amount = hasMoney && !data.onlyAttempted && !data.onlyPending && money(data.amount);
    const traced = data.hops.map((hop) => `${money(hop.amount)} followed at hop ${hop.hop}`);
    return [capital(`${from} ${verb} ${to}`), when + joined([made, amount, pending, attempts, ...risk, ...traced])];
  }
  const facts = [
    data.labelled_fraud && (data.kind === "crowd" ? "some are labelled fraud" : "labelled fraud"),
    data.ring_role,
    data.hub && "hub",
    data.benign && "marked benign",
    data.listed && `on the ${data.listed} list`,
    when + made + (data.more && !isReplaying ? `, and ${number(data.more)} more not drawn` : ""),
    data.received && `received ${money(data.received)}`,
    data.paid && `paid ${money(data.paid)}`,
    pending,
    ...risk,
    data.tucked.length && `holds ${data.tucked_summary}`,
  ];
  return [capital(titleOf(data)), joined(facts)];
}
