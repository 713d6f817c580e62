import { expect, vi } from "vitest";
import { connect } from "../../src/client/index.ts";

const PATIENTLY = { timeout: 30_000, interval: 20 };

export async function linksOf(client) {
  return (await client.admin.links.list()).items.map(({ name, state }) => `${name} ${state}`);
}

/** Waits until the first has one link, to the second, and then sends a message over it. */
export async function expectLinked(first, second, secondName: string) {
  await using sender = await connect(first);
  await using receiver = await connect(second);
  await vi.waitFor(async () => expect(await linksOf(sender)).toEqual([`${secondName} up`]), PATIENTLY);
  await sender.queue("orders").send("across");
  expect((await receiver.queue("orders").receive({ timeout: "20s" }))?.body).toBe("across");
}
