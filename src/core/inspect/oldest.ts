import { DELAYED, DELIVERED, WAITING } from "../entries/entry.ts";
import type { Queue } from "../queue/queue.ts";
import type { Slices } from "./slices.ts";

const DUE = WAITING | (1 << DELIVERED);

// An entry does not say when it came, so its message is read; for a queue that is stuck, only once.
const lastRead = new WeakMap<Queue, { readonly position: number; readonly since: number }>();

/** How long ago the first of its ready or unacknowledged messages was sent, or fell due. */
export async function oldestAge(queue: Queue, slices: Slices, now: number): Promise<number | undefined> {
  const { table } = queue;
  const first = table.size > table.count(DELAYED) ? table.firstFrom(0, DUE) : undefined;
  if (first === undefined) return undefined;
  let oldest = lastRead.get(queue);
  if (oldest?.position !== first.position) {
    oldest = undefined;
    await slices.entries(queue, { states: DUE, from: first.position, withMessages: true }, ({ position }, message) => {
      if (message === undefined) return true;
      oldest = { position, since: Math.max(message.receivedAt, message.deliverAt) };
      lastRead.set(queue, oldest);
      return false;
    });
  }
  return oldest && Math.max(0, Math.round(now - oldest.since));
}
