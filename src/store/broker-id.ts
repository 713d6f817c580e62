import { randomUUID } from "node:crypto";
import type { Store } from "../core/store.ts";

export const IDENTITY_SPACE = "identity";
export const BROKER_ID_KEY = "brokerId";
export const RESTORE_ID_KEY = "restoreId";

export function storedBrokerId(store: Pick<Store, "get">): string | undefined {
  const stored = store.get(IDENTITY_SPACE, BROKER_ID_KEY);
  return typeof stored === "string" ? stored : undefined;
}

/** What is stored later is durable no sooner, so nothing that depends on the id can outlive it. */
export function brokerIdOf(store: Pick<Store, "get" | "put">): string {
  const stored = storedBrokerId(store);
  if (stored !== undefined) return stored;
  const id = randomUUID();
  store.put(IDENTITY_SPACE, BROKER_ID_KEY, id);
  return id;
}

/** For names that are made from positions in queues, which a restored or repaired store gives out a second time. */
export function historyIdOf(store: Pick<Store, "get" | "put">): string {
  const restoreId = store.get(IDENTITY_SPACE, RESTORE_ID_KEY);
  return typeof restoreId === "string" ? restoreId : brokerIdOf(store);
}
