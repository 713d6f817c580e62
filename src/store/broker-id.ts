import { randomUUID } from "node:crypto";
import type { Store } from "../core/store.ts";

export const IDENTITY_SPACE = "identity";
const KEY = "brokerId";

/** What is stored later is durable no sooner, so nothing that depends on the id can outlive it. */
export function brokerIdOf(store: Pick<Store, "get" | "put">): string {
  const stored = store.get(IDENTITY_SPACE, KEY);
  if (typeof stored === "string") return stored;
  const id = randomUUID();
  store.put(IDENTITY_SPACE, KEY, id);
  return id;
}
