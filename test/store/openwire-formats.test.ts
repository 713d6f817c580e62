import { expect, test } from "vitest";
import { connectOpenWire, identityOf, idOf, topic } from "../openwire/client.ts";
import { FakeClock, startTestBroker } from "../support/index.ts";
import { openSample } from "./samples.ts";
import { exportLines } from "./support.ts";

const { copyOfSample, sources, config, exported, writtenAt, encodings } = openSample("version-1-openwire");

test("the sample has OpenWire's message format, and holds just what it held when it was written", async () => {
  expect(encodings().formats).toEqual(new Set([5]));
  expect(await exportLines(copyOfSample())).toEqual(exported);
});

test.each(sources)("an OpenWire client finds everything in its %s", async (_, prepare) => {
  const clock = new FakeClock(writtenAt + 60_000);
  await using broker = await startTestBroker({ ...config, data: await prepare(), clock, limits: {} });
  await using client = await connectOpenWire(broker, { connectionId: "ID:sample:1", faultTolerant: true });

  await client.send("orders", "a repeat", { sequence: 3 });

  const orders = await client.browse("orders");
  expect(orders).toMatchObject([
    { body: { text: "é\0😀" }, correlationId: "c", replyTo: topic("replies"), properties: { n: ["short", 7] } },
    { body: { map: { price: ["double", 1.5] } } },
    { compressed: true },
  ]);
  const [letter] = await client.browse("dlq.poisoned");
  expect([identityOf(orders[0]), idOf(letter)]).toEqual(["ID:sample:1:1:1:1", "ID:sample:1:1:1:4"]);
});
