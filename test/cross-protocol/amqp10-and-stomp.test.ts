import { once } from "node:events";
import rhea from "rhea";
import { expect, test } from "vitest";
import { connectStomp, Inbox } from "../stomp/clients.ts";
import { startTestBroker } from "../support/index.ts";

const { types, message: sections } = rhea;

/** A broker with a client of each protocol. */
async function bothSides() {
  const broker = await startTestBroker();
  const stomp = await connectStomp(broker);
  const connection = rhea.create_container().connect({ host: "127.0.0.1", port: broker.port, reconnect: false });
  const amqp = {
    async send(address, message) {
      const sender = connection.open_sender(address);
      await once(sender, "sendable");
      sender.send(message);
      await once(sender, "accepted");
    },
    async subscribe(source) {
      const inbox = new Inbox();
      const receiver = connection.open_receiver({ source }).on("message", ({ message }) => inbox.put(message));
      await once(receiver, "receiver_open");
      return Object.assign(inbox, { address: receiver.source.address });
    },
  };
  return {
    stomp,
    amqp,
    async toStomp(message) {
      await amqp.send("q", message);
      return (await stomp.subscribe("/queue/q")).next();
    },
    async toAmqp(body, headers) {
      await stomp.send("/queue/q", body, headers);
      return (await amqp.subscribe("q")).next();
    },
    async [Symbol.asyncDispose]() {
      connection.close();
      await once(connection, "connection_close");
      await stomp.client.deactivate();
      await broker.close();
    },
  };
}

test.each([
  ["a string", '{"é":1}', '{"é":1}', "text/plain;charset=utf-8"],
  ["a binary value", Buffer.from("a\0b"), "a\0b", "application/octet-stream"],
  ["a data section", sections.data_section(Buffer.from("raw")), "raw", "application/octet-stream"],
  ["a map", { n: 1, list: [true, null, "x"] }, '{"n":1,"list":[true,null,"x"]}', "application/json"],
  ["a sequence", sections.sequence_section([1.5, "b"]), '[1.5,"b"]', "application/json"],
  ["a number", 42, "42", "application/json"],
])("%s from AMQP reaches STOMP as a bare payload", async (_kind, body, text, contentType) => {
  await using sides = await bothSides();
  const message = await sides.toStomp({ body });
  expect([message.body, message.headers["content-type"]]).toEqual([text, contentType]);
});

test.each([
  ["text with only a content-length", '{"é":1}', {}, '{"é":1}'],
  ["JSON", "{}", { "content-type": "application/json" }, "{}"],
  ["text marked as bytes", "hi", { "amq-msg-type": "bytes" }, { content: Buffer.from("hi") }],
  ["bytes", Uint8Array.of(255, 0), {}, { content: Buffer.of(255, 0) }],
])("%s from STOMP is read naturally in AMQP", async (_kind, body, headers, expected) => {
  await using sides = await bothSides();
  expect(await sides.toAmqp(body, headers)).toMatchObject({ body: expected });
});

test("AMQP's fields and typed properties become STOMP headers, with every digit", async () => {
  await using sides = await bothSides();
  const expires = Date.now() + 60_000;
  const { headers } = await sides.toStomp({
    durable: true,
    priority: 8,
    message_id: "m1",
    correlation_id: types.wrap_ulong(Buffer.alloc(8, 0xff)),
    subject: "order",
    reply_to: "topic://answers",
    creation_time: new Date(1_700_000_000_000),
    absolute_expiry_time: new Date(expires),
    group_id: "g",
    application_properties: {
      big: types.wrap_long(Buffer.from("7fffffffffffffff", "hex")),
      negative: -2.5,
      yes: true,
      nothing: null,
      lines: "a\nack:1",
      subscription: "forged",
    },
    body: "x",
  });

  expect(headers).toEqual({
    subscription: "sub-0",
    destination: "/queue/q",
    "message-id": expect.any(String),
    persistent: "true",
    priority: "8",
    expires: String(expires),
    "amqp-message-id": "m1",
    "correlation-id": "ID:AMQP_ULONG:18446744073709551615",
    type: "order",
    "reply-to": "/topic/answers",
    timestamp: "1700000000000",
    JMSXGroupID: "g",
    big: "9223372036854775807",
    negative: "-2.5",
    yes: "true",
    lines: "a\nack:1",
    "content-type": "text/plain;charset=utf-8",
    "content-length": "1",
  });
});

test("STOMP's headers become AMQP's fields and properties", async () => {
  await using sides = await bothSides();
  const expires = Date.now() + 60_000;
  const message = await sides.toAmqp("x", {
    persistent: "true",
    priority: "8",
    expires: String(expires),
    "correlation-id": "c1",
    "content-type": "text/csv",
    type: "order",
    at: "12:00",
  });

  expect(message).toMatchObject({
    durable: true,
    priority: 8,
    absolute_expiry_time: new Date(expires),
    correlation_id: "c1",
    content_type: "text/csv",
    subject: "order",
  });
  expect(message.application_properties).toEqual({ type: "order", at: "12:00" });
});

test("an AMQP request to a STOMP service gets its reply, with the type of its correlation id", async () => {
  await using sides = await bothSides();
  const replies = await sides.amqp.subscribe({ dynamic: true });
  const id = Buffer.of(1, 2, 255);
  const { headers } = await sides.toStomp({
    reply_to: replies.address,
    correlation_id: types.wrap_binary(id),
    body: "?",
  });

  await sides.stomp.send(headers["reply-to"], "!", { "correlation-id": headers["correlation-id"] });

  expect(await replies.next()).toMatchObject({ body: "!", correlation_id: id });
});

test("a STOMP request to an AMQP service gets its reply", async () => {
  await using sides = await bothSides();
  const request = await sides.toAmqp("?", { "reply-to": "/temp-queue/r" });

  await sides.amqp.send(request.reply_to, { body: "!" });

  expect((await sides.stomp.unclaimed.next()).body).toBe("!");
});

test("subscribers on both protocols see a topic's messages from both, in one order", async () => {
  await using sides = await bothSides();
  const inboxes = [await sides.stomp.subscribe("/topic/prices.*"), await sides.amqp.subscribe("topic://prices.#")];

  await sides.stomp.send("/topic/prices.eur", "1", { persistent: "true" });
  await sides.amqp.send("topic://prices.usd", { body: "2" });

  for (const inbox of inboxes) expect((await inbox.take(2)).map((message) => message.body)).toEqual(["1", "2"]);
});
