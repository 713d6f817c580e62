import type { Destination } from "../../message/destination.ts";
import { DEFAULT_PRIORITY } from "../../message/message.ts";
import type { Flow } from "../flow.ts";

/** Sends to a gatherer's queue, where no message may overtake or replace another. */
export function sendingToGather(queue: Destination): Flow {
  return {
    isSync: true,
    of(message, run) {
      const sent = run.send(message, queue);
      sent.priority = DEFAULT_PRIORITY;
      sent.lastValueKey = undefined;
    },
  };
}
