import { expect, test } from "vitest";
import { DOORS } from "../security/doors.ts";
import { connectStomp } from "../stomp/clients.ts";
import { startTestBroker } from "../support/index.ts";
import { get, http } from "./support.ts";

test.for(DOORS)("a connection over $name is listed, and ends when it is closed", async (door) => {
  await using broker = await startTestBroker();
  const client = await door.enter(broker, { user: "ann", password: "any" });
  await client.subscribe("news");

  const { items } = await get(broker, "connections?user=ann");
  expect(items).toMatchObject([{ user: "ann", address: expect.stringMatching(/^127/), consumers: 1 }]);
  await http(broker, `DELETE connections/${items[0].id}`);

  await client.ended;
  expect((await get(broker, "connections")).items).toEqual([]);
  expect((await http(broker, `DELETE connections/${items[0].id}`)).status).toBe(404);
});

test("a consumer shows what it holds, and that goes to another when it is closed", async () => {
  await using broker = await startTestBroker();
  await using stuck = await connectStomp(broker);
  await using other = await connectStomp(broker);
  await other.subscribe("elsewhere");
  const held = await stuck.subscribe("orders", { ack: "client", "prefetch-count": "1" });
  await other.send("orders", "one");
  await held.next();

  const { items } = await get(broker, "consumers?queue=orders");
  expect(items).toMatchObject([{ sources: ["queue:orders"], unacknowledged: 1, room: 0, delivered: 1 }]);
  await http(broker, `DELETE consumers/${items[0].id}?reason=stuck`);

  expect((await stuck.error).headers.message).toContain("An operator has closed this consumer");
  expect((await (await other.subscribe("orders")).next()).body).toBe("one");
});
