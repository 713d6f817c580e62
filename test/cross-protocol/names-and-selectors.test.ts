import { expect, test } from "vitest";
import { connectStomp } from "../stomp/clients.ts";
import { scratchDirectory, startTestBroker } from "../support/index.ts";
import { amqp10 } from "./parties/amqp10.ts";
import { amqp091 } from "./parties/amqp091.ts";
import { mqtt5 } from "./parties/mqtt.ts";
import { stomp } from "./parties/stomp.ts";
import { MAX_LONG } from "./samples.ts";

test.each([
  ["a/b/c", "a.b.c"],
  ["spBv1.0/a.b", "spBv1\\.0.a\\.b"],
  ["/a", ".a"],
  ["a//b", "a..b"],
  ["a/*/>", "a.\\*.\\>"],
  ["a%2Fb", "a/b"],
])("MQTT's topic %s is %s elsewhere, in both directions", async (inMqtt, elsewhere) => {
  await using broker = await startTestBroker();
  await using device = await mqtt5.connect(broker);
  await using service = await stomp.connect(broker);
  const inboxes = [await device.subscribe("#"), await service.subscribe("#")];

  await device.send(inMqtt, { body: "1" });
  await service.send(elsewhere, { body: "2" });

  const seen = await Promise.all(inboxes.map(async (inbox) => (await inbox.take(2)).map(({ topic }) => topic)));
  expect(seen).toEqual([
    [inMqtt, inMqtt],
    [elsewhere, elsewhere],
  ]);
});

test.each([amqp10, amqp091])("after a restart a selector sees all 64 bits of a long from $name", async (from) => {
  using folder = scratchDirectory();
  const config = { data: folder.path, topics: { t: { history: { size: "1GB" } } } };
  {
    await using broker = await startTestBroker(config);
    await using sender = await from.connect(broker);
    await sender.send("t", { ...from.sends.text("kept"), properties: from.sends.values });
  }
  await using broker = await startTestBroker(config);
  await using client = await connectStomp(broker);
  // An int of 1 would halve to 0.
  const selector = `long = ${MAX_LONG} AND long <> 9223372036854775806 AND double / 2 = 0.5`;

  const inbox = await client.subscribe("/topic/t", { selector, "x-from": "beginning" });

  expect((await inbox.next()).body).toBe("kept");
});

test("a selector reads a number in an MQTT user property, which can only be text", async () => {
  await using broker = await startTestBroker();
  await using client = await connectStomp(broker);
  await using device = await mqtt5.connect(broker);
  const inbox = await client.subscribe("/topic/t", { selector: "heat > 30" });

  for (const heat of ["4", "31.5"]) await device.send("t", { body: heat, properties: { heat } });

  expect((await inbox.next()).body).toBe("31.5");
});
