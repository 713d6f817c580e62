import type { SecureContext } from "node:tls";
import type { BridgeSettings } from "../config/bridge-schema.ts";
import { compileBridgeSelector, readBridge } from "../config/check-bridges.ts";
import { Destination } from "../message/destination.ts";
import { parseDestination } from "../message/parse-destination.ts";
import { readDialTls } from "../system/pem-files.ts";
import type { Diallers } from "../transport/dialler.ts";

/** A message is whole in memory while it crosses. */
export const MAX_BODY_BYTES = 128 * 2 ** 20;

export type Plan = Awaited<ReturnType<typeof planBridge>>;

/** All that a bridge needs and that can fail to be had: its settings read, its files opened and its code loaded. */
export async function planBridge(name: string, settings: BridgeSettings, diallers: Diallers) {
  const ends = readBridge(settings);
  const { dial } = await diallers[ends.urls[0].protocol]();
  const deadLetter = settings.deadLetter && parseDestination(settings.deadLetter);
  return {
    name,
    settings,
    ...ends,
    dial,
    selector: compileBridgeSelector(settings.selector ?? ""),
    deadLetter: deadLetter || new Destination("queue", ["dlq", "bridge", ...name.split(".")]),
    maxAttempts: settings.maxAttempts === "unlimited" ? Number.POSITIVE_INFINITY : settings.maxAttempts,
    secureContext: await loadTls(name, settings.tls),
  };
}

/** The wait after that many failures in a row. */
export function backOff({ settings: { retry } }: Plan, failures: number): number {
  return Math.min(retry.delay * 2 ** (failures - 1), retry.max);
}

async function loadTls(name: string, tls: BridgeSettings["tls"]): Promise<SecureContext | undefined> {
  if (tls === undefined) return undefined;
  const { ca, cert, key } = await readDialTls(tls, `bridges.${name}.tls`);
  return (await import("node:tls")).createSecureContext({ ca, cert, key });
}
