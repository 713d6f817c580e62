import type { QueueContext } from "../context.ts";
import type { Policies } from "../policy.ts";
import type { QueueHost } from "../queue/queue-setup.ts";
import type { Abroad } from "./abroad.ts";
import type { TopicIndex } from "./topic-index.ts";

/** What every part of one virtual host is given. */
export interface HostContext extends QueueContext {
  readonly vhost: string;
  readonly policies: Policies;
  readonly topics: TopicIndex;
  readonly host: QueueHost;
  /** From when it is first linked to another broker. */
  abroad: Abroad | undefined;
}
