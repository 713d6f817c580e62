import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { HOST } from "./clients/client.ts";
import type { Run } from "./run.ts";
import { REPLIES } from "./traffic.ts";

const POLL_MS = 250;
const DRAIN_LIMIT_MS = 60_000;
const LEAVE_LIMIT_MS = 5000;

const Holder = z.object({
  name: z.string().nullable(),
  ready: z.number(),
  unacknowledged: z.number(),
  scheduled: z.number(),
  counters: z.object({ enqueued: z.number(), acknowledged: z.number() }),
});
type Holder = z.infer<typeof Holder>;

const heldBy = ({ ready, unacknowledged, scheduled }: Holder): number => ready + unacknowledged + scheduled;

async function list(run: Run, what: string): Promise<unknown[]> {
  const response = await fetch(`http://${HOST}:${run.port}/api/v1/${what}?limit=1000`);
  return z.object({ items: z.array(z.unknown()) }).parse(await response.json()).items;
}

async function holders(run: Run): Promise<Holder[]> {
  return z.array(Holder).parse([...(await list(run, "queues")), ...(await list(run, "subscriptions"))]);
}

async function waitUpTo(limitMs: number, condition: () => Promise<boolean>): Promise<void> {
  const deadline = performance.now() + limitMs;
  while (!(await condition()) && performance.now() < deadline) await sleep(POLL_MS);
}

export function untilDrained(run: Run): Promise<void> {
  return waitUpTo(DRAIN_LIMIT_MS, async () => (await holders(run)).every((holder) => heldBy(holder) === 0));
}

/** Once all clients have left, says where the broker's own figures differ from the ledger's. */
export async function audit(run: Run): Promise<string[]> {
  await waitUpTo(LEAVE_LIMIT_MS, async () => (await list(run, "connections")).length === 0);
  const left = await list(run, "connections");
  const findings = left.length > 0 ? [`${left.length} connections are left, such as ${JSON.stringify(left[0])}`] : [];

  // The temporary queues have gone, and their counters with them.
  const unmatched = new Map(run.accounts.map((account) => [account.name, account]));
  unmatched.delete(REPLIES.name);
  for (const holder of await holders(run)) {
    const name = holder.name ?? "A subscription";
    const { enqueued, acknowledged } = holder.counters;
    const arrived = unmatched.get(name)?.arrived;
    unmatched.delete(name);
    if (heldBy(holder) > 0) findings.push(`${name} still holds ${heldBy(holder)}`);
    if (arrived === undefined) findings.push(`${name} should not be there`);
    else if (enqueued !== arrived || acknowledged !== arrived) {
      findings.push(`${name} counts ${enqueued} in and ${acknowledged} acknowledged, and ${arrived} arrived`);
    }
  }
  return [...findings, ...[...unmatched.keys()].map((name) => `${name} is not there`)];
}
