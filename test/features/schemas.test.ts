import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { http } from "../admin/support.ts";
import { connect as connectAmqplib, drain, openChannel, publish, texts } from "../amqp091/clients.ts";
import { DOORS } from "../security/doors.ts";
import { runProgram, scratchDirectory, spawnBroker, startTestBroker } from "../support/index.ts";

const ORDER = {
  type: "object",
  required: ["id"],
  additionalProperties: false,
  properties: {
    id: { type: "integer" },
    code: { type: "string", pattern: "^(a+)+$" },
    lines: { type: "array", items: { type: "object", properties: { due: { type: "string", format: "date" } } } },
  },
};
const INVOICE = `<?xml version="1.0"?>
<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
  <xs:element name="invoice"><xs:complexType><xs:sequence>
    <xs:element name="amount" type="xs:decimal" maxOccurs="unbounded"/>
  </xs:sequence></xs:complexType></xs:element>
</xs:schema>`;

async function setUp() {
  const guarded = { orders: { schema: "order" } };
  const queues = { ...guarded, front: { forwardTo: "orders" } };
  const broker = await startTestBroker({ schemas: { order: { json: ORDER } }, queues, topics: guarded });
  const client = await connect(broker);
  onTestFinished(() => broker.close());
  return { broker, client, orders: client.queue("orders") };
}

test("a body that does not meet the schema is refused with the path of the fault, and the rest keep their order", async () => {
  const { orders } = await setUp();
  const faults = [
    [{ id: "7" }, "/id must be integer"],
    [{}, "/id is missing"],
    [{ id: 1, colour: "red" }, "/colour is not allowed"],
    [{ id: 1, lines: [{}, { due: "2030-02-30" }] }, '/lines/1/due must match format "date"'],
    ["{", "it is not JSON"],
    [Uint8Array.of(0xff), "it is not JSON"],
    ["1".repeat(5 * 2 ** 20), "cannot be checked"],
  ];

  const sends = faults.flatMap(([body, fault], id) => [
    expect(orders.send(body)).rejects.toThrow(fault),
    orders.send({ id }),
  ]);
  await Promise.all(sends);

  for (const id of faults.keys()) expect((await orders.receive()).body).toEqual({ id });
  expect(await orders.receive({ timeout: 0 })).toBeUndefined();
});

test("every protocol is held to a topic's schema", async () => {
  const { broker, client } = await setUp();
  const heard = await client.topic("orders").subscribe();

  for (const [id, door] of DOORS.entries()) {
    const send = async (text) => (await door.enter(broker, { user: "ann", password: "any" })).send("orders", text);
    await expect(send("{}"), door.name).rejects.toThrow();
    await send(`{"id":${id}}`);
    expect(await new Response((await heard.receive()).body).text()).toBe(`{"id":${id}}`);
  }
});

test("an exchange, forwarding and a transaction are no way round it", async () => {
  const { broker, client } = await setUp();
  const channel = await openChannel(await connectAmqplib(broker));
  await channel.assertQueue("copies");
  for (const queue of ["orders", "copies"]) await channel.bindQueue(queue, "amq.fanout", "");
  const sendBoth = (second) =>
    client.transaction(async (transaction) => {
      await transaction.queue("copies").send("with it");
      await transaction.queue("orders").send(second);
    });

  await expect(client.queue("front").send({})).rejects.toThrow('"queue:orders" requires the schema "order"');
  await expect(sendBoth({})).rejects.toThrow("/id is missing");
  await sendBoth({ id: 1 });
  await publish(channel, "amq.fanout", "", '{"id":2}');
  await expect(publish(channel, "amq.fanout", "", "{}")).rejects.toThrow();

  const reader = await openChannel(await connectAmqplib(broker));
  expect(texts(await drain(reader, "copies"))).toEqual(["with it", '{"id":2}']);
  expect(texts(await drain(reader, "orders"))).toEqual(['{"id":1}', '{"id":2}']);
});

test("a pattern that would take for ever costs only its message, and others are served meanwhile", async () => {
  const { client, orders } = await setUp();
  const events = [];

  const slow = orders.send({ id: 1, code: `${"a".repeat(60)}!` }).catch(({ message }) => events.push(message));
  const behind = orders.send({ id: 2, code: "aa" });
  await client.queue("plain").send("x");
  events.push("served");
  await Promise.all([slow, behind]);

  expect(events).toEqual(["served", expect.stringContaining("took more than 2000 ms")]);
  expect((await orders.receive()).body.id).toBe(2);
});

test("schemas in files, saved with a byte order mark, are found from the configuration's folder", async () => {
  using directory = scratchDirectory();
  const save = (name, text) => writeFileSync(join(directory.path, name), `\uFEFF${text.replaceAll("\n", "\r\n")}`);
  save("invoice.xsd", INVOICE);
  save("order.json", JSON.stringify({ $schema: "http://json-schema.org/draft-07/schema#", ...ORDER }));
  save(
    "posthorn.yaml",
    "schemas: { i: { xml: invoice.xsd }, o: { json: order.json } }\nqueues: { i: { schema: i }, o: { schema: o } }",
  );
  await using broker = await spawnBroker({
    args: ["--config", join(directory.path, "posthorn.yaml"), "--store", "memory"],
  });
  const send = async (body) => (await http(broker, "POST queues/i/messages", { body })).body.detail;

  expect(await send("<invoice><amount>1.5</amount></invoice>")).toBeUndefined();
  expect(await send("<invoice><amount>1</amount><amount>x</amount></invoice>")).toContain("at /invoice/amount[2]");
  expect(await send("<invoice>")).toContain("it is not XML");
  expect(await send("")).toContain("it is not XML");
  expect((await runProgram(["send", "o", '{"id":"seven"}', "--url", broker.url])).stderr).toContain(
    "/id must be integer",
  );
});

test.each([
  [{ schemas: { a: { json: { type: "thing" } } } }, /schema "a" cannot be used.*type/],
  [{ schemas: { a: { json: { $ref: "other.json" } } } }, /schema "a" cannot be used.*other\.json/],
  [{ schemas: { a: { xml: "missing.xsd" } } }, /schema "a" cannot be used.*missing\.xsd/],
  [{ schemas: { a: { xml: "package.json" } } }, /schema "a" cannot be used/],
  [{ schemas: { a: {} } }, /schemas\.a must have either json or xml/],
  [{ schemas: { order: { json: {} } }, queues: { a: { schema: "ordr" } } }, /queues\.a\.schema.*Did you mean "order"/],
])("%j stops the start, with its cause", async (config, cause) => {
  await expect(startTestBroker(config)).rejects.toThrow(cause);
});

test("clearing what is retained, a pattern, a virtual topic and a schedule are no way round it", async () => {
  const shared = { orders: { schema: "order" }, front: { forwardTo: "queue:orders" } };
  await using broker = await startTestBroker({
    schemas: { order: { json: ORDER } },
    queues: { ...shared, "Consumer.A.VirtualTopic.Sales": { schema: "order" } },
    topics: shared,
    bindings: [{ exchange: "amq.topic", queue: "orders", key: "bound" }],
  });
  await using client = await connect(broker);
  await client.topic("orders").subscribe();
  const targets = [
    "topics/orders/messages?retain=clear",
    "topics/orders.%23/messages",
    "topics/VirtualTopic.Sales/messages",
    "topics/front/messages?delay=1h",
    "topics/bound/messages?delay=1h",
    "topics/VirtualTopic.Sales/messages?delay=1h",
    "queues/front/messages?period=1h&repeat=1",
  ];

  for (const target of targets) {
    const send = async (body) => (await http(broker, `POST ${target}`, { body })).status;
    expect.soft([await send("{}"), await send('{"id":1}')], target).toEqual([400, 200]);
  }
  expect((await http(broker, "POST topics/orders/messages?retain=clear")).status).toBe(200);
});
