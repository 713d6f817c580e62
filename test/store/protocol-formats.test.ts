import { on } from "node:events";
import amqp from "amqplib";
import mqtt from "mqtt";
import { expect, onTestFinished, test } from "vitest";
import { FakeClock, runProgram, startTestBroker } from "../support/index.ts";
import { hash } from "../support/large-bodies.ts";
import { openSample } from "./samples.ts";
import { exportLines, importLines, jsonLines, report, scratch } from "./support.ts";

const { copyOfSample, sources, config, exported, writtenAt, encodings } = openSample("version-1-mqtt-amqp091");
const persistentSession = { clientId: "panel", clean: false, properties: { sessionExpiryInterval: 60 } };

const startOn = (data: string, afterMs = 60_000) =>
  startTestBroker({ ...config, data, clock: new FakeClock(writtenAt + afterMs), limits: {} });

async function device(broker, options = {}) {
  const client = mqtt.connect(`mqtt://127.0.0.1:${broker.port}`, {
    protocolVersion: 5,
    reconnectPeriod: 0,
    ...options,
  });
  onTestFinished(() => client.endAsync(true));
  const arrivals = on(client, "message");
  async function take(count: number) {
    const packets = [];
    while (packets.length < count) packets.push((await arrivals.next()).value[2]);
    return packets.map((packet) => ({ ...packet, payload: String(packet.payload) }));
  }
  return { client, take };
}

async function channelOn(broker) {
  const connection = await amqp.connect(`amqp://127.0.0.1:${broker.port}`);
  // The broker may stop first.
  connection.on("error", () => {});
  const channel = await connection.createConfirmChannel();
  async function take(queue: string) {
    const { fields, properties, content } = await channel.get(queue, { noAck: true });
    return { ...fields, ...properties, content, text: content.length < 100 ? String(content) : undefined };
  }
  return { channel, take };
}

test("the sample has both message formats, labels and lists of deaths, and is sound", async () => {
  const { formats, messageFlags } = encodings();
  expect(formats).toEqual(new Set([3, 4]));
  expect(messageFlags & 0x300).toBe(0x300);

  const data = copyOfSample();
  expect(await report(data, "check")).toMatchObject({ status: 0, tornTails: [] });
  expect(await exportLines(data)).toEqual(exported);
});

test("its export comes through an import unchanged", async () => {
  const data = scratch()("data");
  await importLines(data, exported);

  expect((await exportLines(data)).slice(1)).toEqual(exported.slice(1));
});

test.each(sources)("MQTT clients find everything in its %s", async (_, prepare) => {
  // By then the will is due.
  await using broker = await startOn(await prepare(), 25 * 3_600_000);
  const newcomer = await device(broker);
  await newcomer.client.subscribeAsync(["lamps/#", "wills/#"], { qos: 1 });
  expect(await newcomer.take(2)).toMatchObject([{ topic: "lamps/hall", retain: true }, { payload: "gone" }]);

  const panel = await device(broker, persistentSession);
  const kept = await panel.take(4);
  expect(kept.filter(({ topic }) => topic !== "jobs/1")).toMatchObject([
    {
      payload: "on",
      messageId: 1,
      dup: true,
      retain: true,
      properties: { subscriptionIdentifier: 7, userProperties: { room: ["a", "b"] } },
    },
    { topic: "lamps/a.b", payload: "at least once", qos: 1, retain: false },
    { topic: "lamps/", payload: "exactly once", qos: 2 },
  ]);
  expect(kept).toContainEqual(expect.objectContaining({ payload: "shared" }));
  await newcomer.client.publishAsync("lamps/new", "still subscribed", { qos: 1 });
  expect(await panel.take(1)).toMatchObject([
    { payload: "still subscribed", properties: { subscriptionIdentifier: 7 } },
  ]);
});

test.each(sources)("AMQP 0-9-1 clients find everything in its %s", async (_, prepare) => {
  await using broker = await startOn(await prepare());
  const { channel, take } = await channelOn(broker);
  channel.publish("logs", "app.new", Buffer.from("priority 13"), { priority: 13, headers: { level: 3 } });
  channel.sendToQueue("overflowing", Buffer.from("newest"));
  await channel.waitForConfirms();

  expect(await take("tasks")).toMatchObject({
    text: "priority 15",
    exchange: "logs",
    routingKey: "app.error",
    priority: 15,
    appId: "shop",
  });
  expect([(await take("tasks")).text, (await take("tasks")).text]).toEqual(["priority 13", "priority 11"]);
  expect(await take("dead")).toMatchObject({
    text: "pushed out",
    headers: { "x-death": [{ reason: "maxlen", count: 1 }] },
  });
  expect(await take("dead")).toMatchObject({ text: "stays" });
  const large = await take("large");
  expect([large.appId, hash(large.content)]).toEqual(["films", hash(Buffer.alloc(4_500_000, 7))]);
});

test("an edit of a line's body counts, though the line has its original bytes", async () => {
  const data = scratch()("data");
  const line = exported.find(({ queue, priority }) => queue === "queue:tasks" && priority === 15);
  await importLines(data, [{ ...line, bodyType: "text", body: "edited" }]);

  await using broker = await startOn(data);
  expect(await (await channelOn(broker)).take("tasks")).toMatchObject({ text: "edited", headers: { level: 3 } });
});

test.each(["mqtt", "amqp091", "openwire"])("original bytes that are no %s message are refused", async (format) => {
  const input = jsonLines([{ type: "message", destination: "a", id: 1, original: { format, base64: "/////w==" } }]);

  const { status, stderr } = await runProgram(["store", "import", "-", "--data", scratch()("data")], { input });

  expect(stderr).toContain(`line 1: the field "original.base64" is not a message in the format ${format}`);
  expect(status).toBe(1);
});
