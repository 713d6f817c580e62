import type { Operation } from "./operation.ts";
import { bindingOperations } from "./operations/bindings.ts";
import { bridgeOperations } from "./operations/bridges.ts";
import { browseOperations } from "./operations/browse.ts";
import { configOperations } from "./operations/config.ts";
import { connectionOperations } from "./operations/connections.ts";
import { deadLetterOperations } from "./operations/dead-letters.ts";
import { exchangeOperations } from "./operations/exchanges.ts";
import { explainOperations } from "./operations/explain.ts";
import { flowOperations } from "./operations/flow.ts";
import { groupOperations } from "./operations/group.ts";
import { jobOperations } from "./operations/jobs.ts";
import { linkOperations } from "./operations/links.ts";
import { overviewOperations } from "./operations/overview.ts";
import { pauseOperations } from "./operations/pausing.ts";
import { permissionOperations } from "./operations/permissions.ts";
import { queueOperations } from "./operations/queues.ts";
import { receiveOperations } from "./operations/receive.ts";
import { routeOperations } from "./operations/routes.ts";
import { scheduledOperations } from "./operations/scheduled.ts";
import { sendOperations } from "./operations/send.ts";
import { settingsOperations } from "./operations/settings.ts";
import { storeOperations } from "./operations/store.ts";
import { streamOperations } from "./operations/streams.ts";
import { subscriptionOperations } from "./operations/subscriptions.ts";
import { topicOperations } from "./operations/topics.ts";
import { traceOperations } from "./operations/trace.ts";
import { transactionOperations } from "./operations/transactions.ts";
import { transferOperations } from "./operations/transfer.ts";
import { userOperations } from "./operations/users.ts";

/** Everything that can be asked of a running broker. A row added here is a route, a command and documented. */
export const OPERATIONS: readonly Operation[] = [
  ...queueOperations,
  ...topicOperations,
  ...settingsOperations,
  ...exchangeOperations,
  ...bindingOperations,
  ...pauseOperations,
  ...subscriptionOperations,
  ...connectionOperations,
  ...bridgeOperations,
  ...userOperations,
  ...permissionOperations,
  ...browseOperations,
  ...transferOperations,
  ...deadLetterOperations,
  ...scheduledOperations,
  ...jobOperations,
  ...transactionOperations,
  ...sendOperations,
  ...receiveOperations,
  ...streamOperations,
  ...storeOperations,
  ...groupOperations,
  ...linkOperations,
  ...routeOperations,
  ...configOperations,
  ...traceOperations,
  ...explainOperations,
  ...overviewOperations,
  ...flowOperations,
];
