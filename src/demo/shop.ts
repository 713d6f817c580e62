import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { BrokerConfig } from "../config/schema.ts";
import type { ListenAddress } from "../transport/peer.ts";
import { SERVICES } from "./services.ts";
import { SOURCES } from "./sources.ts";

const RESTART_MS = 3000;
/** Whatever a visitor pauses or leaves unread, nothing grows without end. */
const BOUNDED = { maxMessages: 2000, whenFull: "drop-oldest" } as const;

export const SHOP_CONFIG: BrokerConfig = {
  name: "demo-shop",
  store: "memory",
  limits: { memory: "128MB" },
  queues: {
    "#": BOUNDED,
    "dlq.#": { ...BOUNDED, maxMessages: 200 },
    payments: {},
    invoices: {},
    emails: {},
    "shipping.labels": { maxDeliveries: 3, redelivery: { delay: "200ms", multiplier: 2 } },
    "stock.updates": { lastValueProperty: "sku" },
    "carts.reminders": {},
    "offers.flash": { ttl: "5s" },
    reports: {},
  },
  topics: {
    "#": BOUNDED,
    "orders.paid": {},
    "warehouse.#": { retain: "last" },
  },
  exchanges: { shop: { type: "topic" } },
  bindings: [
    { exchange: "shop", key: "order.placed.*", queue: "payments" },
    { exchange: "shop", key: "order.#", queue: "emails" },
    { exchange: "shop", key: "cart.abandoned", queue: "offers.flash" },
  ],
};

/** Runs the shop's programs until the signal. One that fails starts again, since a visitor may close its connection. */
export async function runShop(address: ListenAddress, signal: AbortSignal): Promise<void> {
  setMaxListeners(0, signal);
  await Promise.all(
    [...SERVICES, ...SOURCES].map(async (program) => {
      while (!signal.aborted) {
        await program(address, signal).catch(ignore);
        await sleep(RESTART_MS, undefined, { signal }).catch(ignore);
      }
    }),
  );
}

function ignore(): void {}
