import type { Destination } from "../../message/destination.ts";
import { destinationFromKey } from "../../message/parse-destination.ts";
import type { HostContext } from "../routing/host-context.ts";
import type { AnySettings } from "../settings.ts";
import type { Json } from "../store.ts";

/** Followed by the virtual host's name. The keys are destinations'. */
export const SETTINGS_SPACE_PREFIX = "settings ";

/** The settings that single destinations were given through the API, kept in the store. */
export class OwnSettings {
  readonly #context: HostContext;
  readonly #space: string;

  /** It must be made before any queue is, since those take their policies as they are made. */
  constructor(context: HostContext) {
    this.#context = context;
    this.#space = SETTINGS_SPACE_PREFIX + context.vhost;
    for (const [key, stored] of context.store.values(this.#space)) {
      context.policies.setOwn(destinationFromKey(key), stored as AnySettings);
    }
  }

  /** Those of a queue that is not durable end with it. */
  set(destination: Destination, settings: AnySettings, isDurable: boolean): void {
    const { policies, store } = this.#context;
    policies.setOwn(destination, settings);
    if (isDurable) store.put(this.#space, destination.key, storedSettings(settings));
  }

  /** Returns whether there were any. */
  delete(destination: Destination): boolean {
    const { policies, store } = this.#context;
    if (policies.ownOf(destination) === undefined) return false;
    policies.setOwn(destination, undefined);
    store.delete(this.#space, destination.key);
    return true;
  }
}

/** As they could be written in the configuration. */
export function storedSettings(settings: AnySettings): Record<string, Json> {
  const asWritten = (_key: string, value: unknown) => (value === Number.POSITIVE_INFINITY ? "unlimited" : value);
  return JSON.parse(JSON.stringify(settings, asWritten));
}
