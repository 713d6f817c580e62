import type { XPathEvaluator } from "../selector/index.ts";
import type { Logger } from "./logger.ts";
import type { SchemaValidator } from "./routing/schema-checks.ts";
import type { Scheduler } from "./scheduler.ts";
import type { Settings } from "./settings.ts";
import type { Store } from "./store.ts";

/** What every part of the core is given. */
export interface CoreContext {
  readonly store: Store;
  readonly scheduler: Scheduler;
  readonly logger: Logger;
  readonly settings: Settings;
  readonly xpath: XPathEvaluator;
  readonly schemas?: SchemaValidator;
}
