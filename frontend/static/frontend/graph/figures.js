// The figures of nodes, edges and a money trail, worked out from those payments that a replay has reached.

const sum = (payments, name) => payments.reduce((total, payment) => total + payment[name], 0);

// By seq. An old snapshot lacks all but times and amounts, and a figure that needs the rest is left out.
export function paymentsOf({ timeline, route }) {
  const traced = new Map(route?.payments?.map((each) => [each.seq, each.by_hop ?? { [each.hop]: each.carried }]));
  return new Map(
    timeline.seqs.map((seq, place) => {
      const [amount, pending] = [timeline.amounts[place], timeline.pending_amounts?.[place] ?? 0];
      const result = timeline.results?.[place] ?? (amount ? "completed" : pending ? "pending" : "declined");
      const [payer, payee, risk, fraud] = ["payers", "payees", "risks", "frauds"].map((name) => timeline[name]?.[place] ?? null);
      const event = timeline.events?.[place] ?? null; // what it is called, if it has no amount
      return [seq, { time: timeline.times[place], amount, pending, result, payer, payee, risk, fraud, event, byHop: traced.get(seq) }];
    }),
  );
}

// What the drawing says of a node or an edge, for only these of its payments.
export function figuresOf(element, payments) {
  const members = new Set(element.members);
  const moved = (party) => sum(payments.filter((payment) => members.has(payment[party])), "amount");
  const counted = (result) => payments.filter((payment) => payment.result === result).length;
  const risks = payments.map((payment) => payment.risk).filter((risk) => risk !== null);
  const common = {
    risk: risks.length ? risks.reduce((top, risk) => Math.max(top, risk)) : null,
    fraud: sum(payments, "fraud"),
    pending: counted("pending"),
    pending_amount: sum(payments, "pending"),
  };
  if (element.members) return { ...common, paid: moved("payer"), received: moved("payee") };
  return { ...common, amount: sum(payments, "amount"), attempts: counted("declined") };
}

// How many of these rows are called what, with the transactions first.
export function nounsOf(payments) {
  const counts = new Map([["transaction", 0]]);
  for (const noun of payments.map(({ event }) => event ?? "transaction")) counts.set(noun, (counts.get(noun) ?? 0) + 1);
  return [...counts].filter(([, number]) => number > 0);
}

// The traced money in these payments, in the order of its hops. Money that comes round again is at a later hop.
export function hopsOf(payments) {
  const hops = [];
  for (const { byHop, fraud } of payments) {
    for (const [hop, amount] of Object.entries(byHop ?? {})) {
      hops[hop] ??= { hop: Number(hop), amount: 0, made: 0, fraud: 0 };
      hops[hop].amount += amount;
      hops[hop].made += 1;
      hops[hop].fraud += fraud;
    }
  }
  return hops.filter(Boolean);
}
