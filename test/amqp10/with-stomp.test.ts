import rhea from "rhea";
import { expect, test } from "vitest";
import { startTestBroker } from "../support/index.ts";
import { connectRawStomp } from "../support/raw-client.ts";
import { connectRhea } from "./support/rhea-client.ts";

test.each([
  ["a string", '{"id":1}'],
  ["a binary", Buffer.from('{"id":1}')],
  ["a data section", rhea.message.data_section(Buffer.from('{"id":1}'))],
])("%s reaches STOMP as the bare payload, with all the digits of its headers", async (_, body) => {
  await using broker = await startTestBroker();
  using client = await connectRhea(broker);
  const largest = rhea.types.wrap_long(Buffer.from("7fffffffffffffff", "hex"));
  await (await client.sender("orders")).send({
    body,
    reply_to: "topic://answers",
    application_properties: { largest },
  });

  using stomp = await connectRawStomp(broker);
  const [head, payload] = (await stomp.ask("SUBSCRIBE\nid:1\ndestination:/queue/orders\n\n\0", "\0")).split("\n\n");
  expect(payload).toBe('{"id":1}\0');
  expect(head.split("\n")).toEqual(expect.arrayContaining(["largest:9223372036854775807", "reply-to:/topic/answers"]));
});

test("STOMP's JSON reaches rhea as text, and a reply to its reply-to finds the way back", async () => {
  await using broker = await startTestBroker();
  using stomp = await connectRawStomp(broker);
  await stomp.ask("SUBSCRIBE\nid:1\ndestination:/topic/answers\nreceipt:r\n\n\0", "\0");
  const headers = "content-type:application/json\ncontent-length:8\nreply-to:/topic/answers\nmarket:Euronext";
  stomp.socket.write(`SEND\ndestination:/queue/orders\npersistent:true\n${headers}\n\n{"id":1}\0`);

  using client = await connectRhea(broker);
  const message = await (await client.receiver("orders")).next();
  expect(message).toMatchObject({ body: '{"id":1}', durable: true, application_properties: { market: "Euronext" } });
  await (await client.sender()).send({ to: message.reply_to, body: "thanks" });
  expect(await stomp.take("\0")).toContain("\n\nthanks\0");
});
