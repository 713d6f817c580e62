import type { MessageFormat } from "../message/content.ts";
import type { XPathEvaluator } from "../selector/index.ts";
import type { Logger } from "./logger.ts";
import type { Activity } from "./monitor/activity.ts";
import type { Advisories } from "./monitor/advisories.ts";
import type { SchemaValidator } from "./routing/schema-checks.ts";
import type { Scheduler } from "./scheduler.ts";
import type { Settings } from "./settings.ts";
import type { Store } from "./store.ts";
import type { TraceRing } from "./trace/ring.ts";
import type { Trace } from "./trace/trace.ts";

/** What every part of the core is given. */
export interface CoreContext {
  readonly store: Store;
  readonly scheduler: Scheduler;
  readonly logger: Logger;
  readonly settings: Settings;
  readonly xpath: XPathEvaluator;
  readonly schemas?: SchemaValidator;
  /** Without it, nothing is traced. */
  readonly traceRing?: TraceRing | undefined;
  /** Whether rates and history are sampled. */
  readonly keepsHistory?: boolean;
  /** Digits that begin the name of each temporary destination, so that no other broker gives the same name. */
  readonly temporaryPrefix?: string;
  /** What the broker's own messages are written in. Without it, no advisories are published. */
  readonly commonFormat?: MessageFormat;
}

/** What a queue is given: the same, and those of its virtual host that watch it. */
export interface QueueContext extends CoreContext {
  readonly trace: Trace;
  readonly activity: Activity;
  readonly advisories: Advisories;
}
