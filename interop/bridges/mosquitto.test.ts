import mqtt from "mqtt";
import { expect, onTestFinished, test } from "vitest";
import { bodiesOf, eventually, numbers, proxyTo, reaches, start } from "../../test/bridges/support.ts";
import { usePeer } from "./peer.ts";

const mosquitto = usePeer("mosquitto");
const urlOf = (port = mosquitto.ports.mqtt) => `mqtt://127.0.0.1:${port}`;

async function device(filter = undefined) {
  const client = await mqtt.connectAsync(urlOf(), { protocolVersion: 5, reconnectPeriod: 0 });
  onTestFinished(() => client.endAsync(true));
  const got = [];
  client.on("message", (topic, payload) => got.push(`${topic} ${payload}`));
  if (filter) await client.subscribeAsync(filter, { qos: 1 });
  return { client, got };
}

test.each(["5", "3.1.1"])("with MQTT %s, topics cross both ways under new names", async (mqttVersion) => {
  const both = { url: urlOf(), mqttVersion };
  const here = await start({
    bridges: {
      b: { ...both, direction: "in", from: "topic:sensors.*.heat", to: "queue:heat.*" },
      o: { ...both, direction: "out", from: "topic:commands.#", to: "topic:plant.#" },
    },
  });
  await reaches(here, { state: "connected" });
  const { client, got } = await device("plant/#");

  await client.publishAsync("sensors/oven/heat", "220", { qos: 1 });
  await Promise.all(numbers(100).map((n) => here.client.topic("commands.oven").publish(n)));

  const message = await here.client.queue("heat.oven").receive({ timeout: "10s" });
  expect(String(Buffer.from(message.body))).toBe("220");
  await eventually(() => expect(got).toEqual(numbers(100).map((n) => `plant/oven ${n}`)));
});

test("nothing is lost while the bridge is cut off and Mosquitto restarts", async () => {
  const proxy = await proxyTo({ port: mosquitto.ports.mqtt });
  const here = await start({
    bridges: { b: { direction: "in", url: urlOf(proxy.port), from: "topic:kept", to: "q" } },
  });
  await reaches(here, { state: "connected" });
  proxy.cutAfterBytes = 1;
  proxy.cut();

  const { client } = await device();
  const publish = (n) => client.publishAsync("kept", n, { qos: 1, properties: { contentType: "text/plain" } });
  await Promise.all(numbers(100).map(publish));
  await mosquitto.stop();
  await mosquitto.start();
  proxy.cutAfterBytes = Number.POSITIVE_INFINITY;

  expect(await bodiesOf(here, "q", 100)).toEqual(numbers(100));
});

test.each([
  ["5", 1, { forwarded: 0, skipped: 1 }],
  ["3.1.1", 2, { forwarded: 1, skipped: 0 }],
])("with MQTT %s, a bridge each way on one topic gives %i of a message", async (mqttVersion, copies, comingIn) => {
  const both = { url: urlOf(), mqttVersion, from: "topic:chat" };
  const here = await start({
    topics: { chat: { forwardTo: "queue:got", forwardOnly: false } },
    bridges: { b: { ...both, direction: "in" }, o: { ...both, direction: "out" } },
  });
  await reaches(here, { state: "connected" });

  await here.client.topic("chat").publish("x");

  await reaches(here, comingIn);
  await reaches(here, { forwarded: 1, skipped: copies - 1, inFlight: 0 }, "o");
  expect(await bodiesOf(here, "got", copies)).toHaveLength(copies);
});
