// The shop's back office, on the TypeScript client.
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, connect } from "../client/index.ts";
import { type ListenAddress, urlOf } from "../transport/peer.ts";
import { invoiceFor, labelFor, type Order } from "./goods.ts";

const XML = { contentType: "application/xml" };
const MS_PER_EMAIL = 400;

function service(work: (client: Client, signal: AbortSignal) => Promise<void>) {
  return async (address: ListenAddress, signal: AbortSignal): Promise<void> => {
    const client = await connect(urlOf(address), { signal, reconnect: false });
    const ending = new AbortController();
    const end = (): void => ending.abort();
    client.on("closed", end);
    signal.addEventListener("abort", end);
    try {
      signal.throwIfAborted();
      await work(client, ending.signal);
    } finally {
      signal.removeEventListener("abort", end);
      await client.close();
    }
  };
}

const payments = service(async (client, signal) => {
  for await (const message of client.queue<Order>("payments").consume({ signal })) {
    const order = message.body;
    if (order?.currency !== "EUR") {
      await message.reject(`Unknown currency ${JSON.stringify(order?.currency)}; expected "EUR"`);
      continue;
    }
    const about = { correlationId: `order-${order.id}`, properties: { country: order.country ?? null } };
    await client.transaction(async (tx) => {
      tx.ack(message);
      await tx.queue("invoices").send(invoiceFor(order), { ...about, ...XML });
      await tx.queue("shipping.labels").send(labelFor(order), { ...about, ...XML });
      await tx.topic("orders.paid").publish(order, about);
    });
  }
});

const labelPrinter = service(async (client, signal) => {
  for await (const message of client.queue("shipping.labels").consume({ signal })) {
    await (String(message.body).includes("<postcode></postcode>") ? message.retry() : message.ack());
  }
});

/** It falls ever further behind. */
const slowMailer = service(async (client, signal) => {
  for await (const message of client.queue("emails").consume({ prefetch: 5, signal })) {
    await sleep(MS_PER_EMAIL, undefined, { signal });
    await message.ack();
  }
});

/** It takes an invoice, and never gets to the end of it. */
const stuckAccounts = service(async (client, signal) => {
  for await (const message of client.queue("invoices").consume({ prefetch: 5, signal })) {
    await sleep(2 ** 31 - 1, undefined, { signal });
    await message.release();
  }
});

const analytics = service(async (client, signal) => {
  // Nobody reads this one, so its messages gather.
  await (await client.topic("orders.paid").subscribe({ durable: "loyalty-points", prefetch: 0 })).close();
  const orders = await client.topic("orders.#").subscribe({ durable: "analytics", signal });
  for await (const message of orders) await message.ack();
});

const housekeeping = service(async (client, signal) => {
  await client.queue("reports").send({ report: "daily sales" }, { cron: "0 6 * * *", dedupId: "daily-sales" });
  await Promise.all(
    ["stock.updates", "carts.reminders", "reports"].map(async (name) => {
      for await (const message of client.queue(name).consume({ signal })) await message.ack();
    }),
  );
});

export const SERVICES = [analytics, payments, labelPrinter, slowMailer, stuckAccounts, housekeeping];
