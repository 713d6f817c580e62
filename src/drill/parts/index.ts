import type { Part } from "../stage.ts";
import { branches } from "./branches.ts";
import { composites } from "./composites.ts";
import { deadLetterExchanges } from "./dead-letter-exchanges.ts";
import { delays } from "./delays.ts";
import { deletedQueues } from "./deleted-queues.ts";
import { duplicateIds } from "./duplicate-ids.ts";
import { exchanges } from "./exchanges.ts";
import { expiry } from "./expiry.ts";
import { failures } from "./failures.ts";
import { history } from "./history.ts";
import { inboxes } from "./inboxes.ts";
import { largeBodies } from "./large-bodies.ts";
import { lastValues } from "./last-values.ts";
import { nonPersistent } from "./non-persistent.ts";
import { notes } from "./notes.ts";
import { oldMessages } from "./old-messages.ts";
import { queues } from "./queues.ts";
import { recurring } from "./recurring.ts";
import { retained } from "./retained.ts";
import { retainedByFlag } from "./retained-by-flag.ts";
import { sequences } from "./sequences.ts";
import { subscriptions } from "./subscriptions.ts";
import { transactions } from "./transactions.ts";

/** The workload. A feature that stores something adds its part here. */
export const PARTS: readonly Part[] = [
  queues,
  failures,
  expiry,
  delays,
  recurring,
  lastValues,
  duplicateIds,
  subscriptions,
  retained,
  composites,
  transactions,
  deletedQueues,
  oldMessages,
  nonPersistent,
  largeBodies,
  history,
  exchanges,
  deadLetterExchanges,
  inboxes,
  notes,
  retainedByFlag,
  branches,
  sequences,
];
