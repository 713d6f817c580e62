import type { Operation } from "./operation.ts";
import { queueOperations } from "./operations/queues.ts";
import { scheduledOperations } from "./operations/scheduled.ts";
import { sendOperations } from "./operations/send.ts";
import { storeOperations } from "./operations/store.ts";
import { topicOperations } from "./operations/topics.ts";
import { transactionOperations } from "./operations/transactions.ts";

/** Everything that can be asked of a running broker. A row added here is a route, a command and documented. */
export const OPERATIONS: readonly Operation[] = [
  ...queueOperations,
  ...topicOperations,
  ...scheduledOperations,
  ...transactionOperations,
  ...sendOperations,
  ...storeOperations,
];
