import rhea from "rhea";
import { expect, test } from "vitest";
import { http } from "../admin/support.ts";
import { connectRhea } from "../amqp10/support/rhea-client.ts";
import { startTestBroker } from "../support/index.ts";
import { hash } from "../support/large-bodies.ts";
import { connectBulk, text } from "./large-clients.ts";

test.each([
  ["UTF-8", text(5), "", true],
  ["UTF-8 that is declared binary", text(5), "content-type:image/png\n", false],
  ["UTF-8 with a late NUL", Buffer.concat([text(5), Buffer.of(0)]), "", false],
  ["text whose last character is cut", text(5).subarray(0, -2), "content-type:text/plain\n", false],
])("large %s reaches rhea as it would if small, and comes back", async (_, body, type, isText) => {
  await using broker = await startTestBroker();
  using stomp = await connectBulk(broker);
  using amqp = await connectRhea(broker);
  await stomp.send("there", body, `content-length:${body.length}\n${type}market:Euronext\n`);

  const message = await (await amqp.receiver("there")).next();
  expect(typeof message.body === "string").toBe(isText);
  expect(hash(isText ? message.body : message.body.content)).toBe(hash(body));
  expect(message.application_properties).toEqual({ market: "Euronext" });

  await (await amqp.sender("back")).send({ body: isText ? message.body : rhea.message.data_section(body) });
  await stomp.subscribe("back");
  const back = await stomp.frames.next();
  expect(back.hash).toBe(hash(body));
  expect(back.headers["content-type"]).toBe(isText ? "text/plain;charset=utf-8" : "application/octet-stream");
});

test.each([
  ["text", text(5), "string"],
  ["bytes", Buffer.concat([text(5), Buffer.of(0xff)]), "object"],
])("a large text/plain body that is posted is %s by whether all of it is UTF-8", async (_, body, type) => {
  await using broker = await startTestBroker();
  await http(broker, "POST queues/q/messages", { body, headers: { "content-type": "text/plain" } });

  using client = await connectRhea(broker);
  const message = await (await client.receiver("q")).next();

  expect([typeof message.body, hash(message.body.content ?? message.body)]).toEqual([type, hash(body)]);
});
