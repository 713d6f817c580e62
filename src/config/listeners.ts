import { lookup } from "node:dns/promises";
import { BrokerError, quote } from "../message/errors.ts";
import type { Settings } from "./schema.ts";

/** Replaces each host name by its address, so that what is checked for exposure is what will be listened on. */
export function resolveListeners(listeners: Settings["listen"]): Promise<Settings["listen"]> {
  return Promise.all(listeners.map(async (listener) => ({ ...listener, host: await addressOf(listener.host) })));
}

/** The same listeners under later settings, with the addresses that their names had at the start. */
export function onHostsOf(resolved: Settings["listen"], listeners: Settings["listen"]): Settings["listen"] {
  return listeners.map((listener, index) => ({ ...listener, host: resolved[index]?.host ?? listener.host }));
}

async function addressOf(host: string): Promise<string> {
  try {
    return (await lookup(host)).address;
  } catch (cause) {
    throw new BrokerError("INVALID_CONFIG", `The host ${quote(host)} is neither an address nor a known name.`, {
      cause,
    });
  }
}
