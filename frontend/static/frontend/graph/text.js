// The text of nodes and edges: labels, tooltips, and the numbers and times in them.

export const FRAUD_SIGN = "\u26a0\ufe0e"; // the warning triangle, as text and not as an emoji
const LONGEST_NAME = 22;

export const number = (value) => value.toLocaleString("en");
export const count = (value, word) => `${number(value)} ${word}${value === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const percent = (share) => (share > 0.99 ? ">99%" : share < 0.01 ? "<1%" : `${Math.round(share * 100)}%`);
const exact = (amount) => amount.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const joined = (parts) => parts.filter(Boolean).join(" · ");

export function rounded(amount) {
  if (Math.abs(amount) >= 1e5) return amount.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
  return Math.abs(amount) >= 10 ? number(Math.round(amount)) : exact(amount);
}

export function moment(time, timeZone) {
  const parts = { day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZone };
  return new Date(time).toLocaleString("en-GB", parts).replace("Sept", "Sep").replace(", 00:00", "");
}

export const titleOf = (node) => (node.kind === "crowd" ? node.name : `${node.noun} ${node.name}`);

// Ids often differ only at the end, so the middle is what goes. A short number alone would pass for an amount.
export function labelOf(node, hasOwnIcon) {
  const letters = [...(hasOwnIcon && !/^\d{1,7}$/.test(node.name) ? node.name : titleOf(node)).replace(/\s+/g, " ")];
  const name = letters.length > LONGEST_NAME ? [...letters.slice(0, 13), "…", ...letters.slice(-8)] : letters;
  const hub = node.hub && `hub of ${number(node.transactions.length + node.more)}`;
  const note = joined([node.ring_role, hub, node.benign && "benign", node.listed && `${node.listed} list`]);
  return name.join("") + (note && `\n${note}`);
}

// A heading, and the facts under it.
export function describe(each, currency) {
  const data = each.data();
  const money = (amount) => `${currency} ${exact(amount)}`.trim();
  const made = count(data.transactions.length, "transaction");
  const risk = [data.risk !== null && `top score ${percent(data.risk)}`, data.fraud && `${number(data.fraud)} known fraud`];
  const pending = data.pending && `${money(data.pending_amount)} pending`;
  if (each.isEdge()) {
    const [from, to] = [each.source(), each.target()].map((end) => titleOf(end.data()));
    const paying = data.onlyAttempted ? "tried to pay" : data.onlyPending ? "has a payment pending to" : "paid";
    const verb = data.kind === "uses" ? "used" : paying;
    const attempts = data.attempts && !data.onlyAttempted && `${number(data.attempts)} only attempted`;
    const amount = !data.onlyAttempted && !data.onlyPending && money(data.amount);
    return [capital(`${from} ${verb} ${to}`), joined([made, amount, pending, attempts, ...risk])];
  }
  const facts = [
    data.labelled_fraud && (data.kind === "crowd" ? "some are labelled fraud" : "labelled fraud"),
    data.ring_role,
    data.hub && "hub",
    data.benign && "marked benign",
    data.listed && `on the ${data.listed} list`,
    made + (data.more ? `, and ${number(data.more)} more not drawn` : ""),
    data.received && `received ${money(data.received)}`,
    data.paid && `paid ${money(data.paid)}`,
    pending,
    ...risk,
    data.tucked.length && `holds ${data.tucked_summary}`,
  ];
  return [capital(titleOf(data)), joined(facts)];
}
