import type { Slices } from "../inspect/slices.ts";
import { EVENT } from "./events.ts";
import type { Label } from "./labels.ts";
import type { Trace } from "./trace.ts";

const WINDOW_MS = 10_000;
/** On a busy broker so many rows are a fair sample, and more would cost it too much. */
const MAX_ROWS = 40_000;

/** How many messages took one step of their way. A destination is its key. */
export interface Hop {
  readonly from: Label;
  readonly to: Label;
  /** For a delivery from a subscription: the topic of its messages. */
  readonly topic: string | undefined;
  count: number;
}

/** Counts the latest sends, routings and deliveries from the trace, so that no message pays for being counted. */
export async function recentTraffic({ ring, hostMark }: Trace, slices: Slices): Promise<{ hops: Hop[]; ms: number }> {
  if (ring === undefined) return { hops: [], ms: WINDOW_MS };
  const { now, end } = ring;
  const hops = new Map<Label, Map<Label, Hop>>();
  const count = (from: Label | undefined, to: Label | undefined, topic?: string): void => {
    if (from === undefined || to === undefined) return;
    const onward = hops.get(from) ?? new Map<Label, Hop>();
    const hop = onward.get(to) ?? { from, to, topic, count: 0 };
    if (hop.count++ === 0) hops.set(from, onward.set(to, hop));
  };

  let row = Math.max(ring.start, end - MAX_ROWS);
  const from = row === 0 ? now - WINDOW_MS : Math.max(now - WINDOW_MS, ring.at(ring.slotOf(row)));
  let dead: { readonly id: number; readonly place: Label | undefined } | undefined;
  await slices.until(() => {
    row = Math.max(row, ring.start);
    if (row >= end) return true;
    const slot = ring.slotOf(row++);
    const event = ring.at(slot) < from ? -1 : ring.event(slot, hostMark);
    if (event === EVENT.sent) count(ring.client(slot), ring.place(slot));
    else if (event === EVENT.delivered) count(ring.place(slot), ring.client(slot), ring.note(slot));
    else if (event === EVENT["dead-lettered"]) dead = { id: ring.messageId(slot), place: ring.place(slot) };
    else if (event === EVENT.queued || event === EVENT.scheduled) {
      count(dead?.id === ring.messageId(slot) ? dead.place : ring.note(slot), ring.place(slot), ring.note(slot));
    }
    return false;
  });
  return { hops: [...hops.values()].flatMap((onward) => [...onward.values()]), ms: Math.max(1, now - from) };
}
