// Writes the records that MQTT and AMQP 0-9-1 add, through their real clients. It is run as write-sample.js is.
import { once } from "node:events";
import amqp from "amqplib";
import mqtt from "mqtt";
import { broker, saveSample } from "./sample-directory.js";

const DAY_SECONDS = 86_400;
const device = (options) =>
  mqtt.connectAsync(`mqtt://127.0.0.1:${broker.port}`, { protocolVersion: 5, reconnectPeriod: 0, ...options });

await useMqtt();
await useAmqp();
await saveSample();

async function useMqtt() {
  const lamp = await device({});
  await lamp.publishAsync("lamps/hall", "on", {
    qos: 1,
    retain: true,
    properties: { userProperties: { room: ["a", "b"] } },
  });
  await lamp.publishAsync("lamps/roof", "cleared", { qos: 1, retain: true });
  await lamp.publishAsync("lamps/roof", "", { qos: 1, retain: true });

  const panel = await device({
    clientId: "panel",
    clean: false,
    properties: { sessionExpiryInterval: 30 * DAY_SECONDS },
    will: {
      topic: "wills/panel",
      payload: "gone",
      qos: 1,
      retain: true,
      properties: { willDelayInterval: DAY_SECONDS },
    },
    // The retained message is never acknowledged, so the session keeps its copy.
    customHandleAcks: () => panel.emit("held"),
  });
  await panel.subscribeAsync("$share/workers/jobs/#", { qos: 1 });
  const held = once(panel, "held");
  panel.subscribe("lamps/+", { qos: 2, properties: { subscriptionIdentifier: 7 } }, () => {});
  await held;
  await panel.endAsync(true);

  await lamp.publishAsync("lamps/a.b", "at least once", { qos: 1 });
  await lamp.publishAsync("lamps/", "exactly once", { qos: 2 });
  await lamp.publishAsync("jobs/1", "shared", { qos: 1 });
  await lamp.endAsync();
}

async function useAmqp() {
  const connection = await amqp.connect(`amqp://127.0.0.1:${broker.port}`);
  const channel = await connection.createConfirmChannel();
  await channel.assertExchange("logs", "topic");
  await channel.assertExchange("by-header", "headers", { internal: true });
  await channel.assertQueue("tasks", { maxPriority: 15 });
  await channel.assertQueue("overflowing", { maxLength: 1, deadLetterExchange: "amq.direct" });
  await channel.assertQueue("dead");
  await channel.assertQueue("large");
  await channel.bindExchange("by-header", "logs", "app.#");
  await channel.bindQueue("tasks", "by-header", "", { "x-match": "any", level: 3 });
  await channel.bindQueue("dead", "amq.direct", "overflowing");

  const persistent = true;
  for (const priority of [11, 15]) {
    channel.publish("logs", "app.error", Buffer.from(`priority ${priority}`), {
      persistent,
      priority,
      appId: "shop",
      headers: { level: 3 },
    });
  }
  for (const text of ["pushed out", "stays"]) channel.sendToQueue("overflowing", Buffer.from(text), { persistent });
  channel.sendToQueue("large", Buffer.alloc(4_500_000, 7), { persistent, appId: "films" });
  await channel.waitForConfirms();
  await connection.close();
}
