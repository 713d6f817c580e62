import { setTimeout as pause } from "node:timers/promises";
import type { Core } from "../core/core.ts";
import { figuresOf } from "../core/inspect/queues.ts";
import { SPACE_LEVEL } from "../core/policy.ts";
import type { Destination } from "../message/destination.ts";
import { BrokerError, quote } from "../message/errors.ts";
import { matcherFor } from "../message/pattern-tree.ts";

const LOOK_EVERY_MS = 2;
/** A handler that has acknowledged may be about to send, so one quiet look is not enough. */
const QUIET_LOOKS = 5;
const MAX_NAMED = 10;

export async function untilIdle(
  core: () => Core,
  only: Destination | undefined,
  timeoutMs: number,
  signal?: AbortSignal,
) {
  const deadline = AbortSignal.timeout(Math.min(timeoutMs, 2 ** 31 - 1));
  for (let quietLooks = 0; quietLooks < QUIET_LOOKS; ) {
    await pause(LOOK_EVERY_MS);
    signal?.throwIfAborted();
    const busy = [...unconsumed(core(), only)];
    quietLooks = busy.length === 0 ? quietLooks + 1 : 0;
    if (busy.length > 0 && deadline.aborted) {
      throw new BrokerError("TIMEOUT", `After ${timeoutMs} ms, ${busy.slice(0, MAX_NAMED).join("; ")}.`);
    }
  }
}

function* unconsumed(core: Core, only: Destination | undefined): Iterable<string> {
  const matches = only && matcherFor(only.levels);
  for (const host of core.virtualHosts()) {
    for (const queue of [...host.everyQueue(), ...host.outboxes.byNeighbour.values()]) {
      const { destination } = queue;
      const { ready, unacknowledged, consumers } = figuresOf(queue);
      // Nobody is expected to read dead letters, unless somebody does, nor to take every tuple.
      const mayStay =
        destination.levels[0] === SPACE_LEVEL ||
        (consumers === 0 && host.context.policies.holdsDeadLetters(destination));
      const counts = matches ? destination.kind === only.kind && matches(destination.levels) : !mayStay;
      if (!counts || ready + unacknowledged === 0) continue;
      yield `${quote(destination.key)} has ${ready} waiting, ${unacknowledged} unacknowledged and ${consumers} consumers`;
    }
  }
}
