import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { get, http, until } from "../admin/support.ts";
import { range, sendAll } from "../client/support.ts";
import { RecordingLogger, startTestBroker } from "../support/index.ts";
import { linkScriptedPeer } from "./scripted-peer.ts";
import { take } from "./support.ts";

async function setUp(config = {}) {
  const broker = await startTestBroker({ name: "near", ...config });
  const client = await connect(broker);
  onTestFinished(() => client.close().then(() => broker.close()));
  const depth = async () => (await get(broker, "queues")).items.find(({ name }) => name === "orders")?.ready ?? 0;
  return { broker, client, depth, peer: await linkScriptedPeer(broker) };
}

test.each([
  ["an address that is none", { position: 2, address: { to: "near" } }],
  ["positions that fall", { position: 0 }],
  ["a large message without its body", { position: 2, large: { kind: "bytes" } }],
])("a frame with %s ends the link, and none of it counts", async (_case, bad) => {
  const { broker, depth, peer } = await setUp();

  peer.send({ position: 1 }, bad, { position: 3 });

  await until(async () => peer.heard.hasEnded);
  expect(peer.heard.cause.message).toContain("The linked broker sent");
  expect(await depth()).toBe(0);
  (await linkScriptedPeer(broker)).send({ position: 1 }, { position: 3 });
  await expect.poll(depth).toBe(2);
});

test("a message that cannot be read costs none of the others in its frame", async () => {
  const { client, depth, peer } = await setUp({ logger: new RecordingLogger() });
  await (await client.topic("news").subscribe({ durable: "audit", selector: "n = 1" })).close();
  const unreadable = {
    to: "topic:news",
    address: { to: [{ name: "near" }] },
    bytes: Uint8Array.of(0, 0x53, 0x74, 0xd1),
  };

  peer.send({ position: 1 }, { position: 2, ...unreadable }, { position: 3 });

  expect(await peer.next("stored")).toMatchObject({ through: 3 });
  expect(await depth()).toBe(2);
});

test("credit that a later round has overtaken is not used", async () => {
  const { client, peer } = await setUp();
  const demand = { kind: "demand", queue: "queue:orders" };
  await sendAll(client.queue("orders"), range(10));
  peer.announce(demand);
  const credit = { type: "credit", from: "far", to: "near", hops: 1, demand: JSON.stringify(demand) };

  peer.say({ ...credit, round: 8, upTo: 2 });
  await until(async () => peer.heard.arrivals.length === 2);
  peer.say({ ...credit, round: 7, upTo: 5 });
  peer.say({ ...credit, round: 8, upTo: 3 });

  await until(async () => peer.heard.arrivals.length > 2);
  expect(peer.heard.arrivals.map(({ label }) => label.address.round)).toEqual([8, 8, 8]);
});

test("an older copy of a broker's store is refused, rather than have its messages taken for repeats", async () => {
  const { broker, client, peer } = await setUp();
  peer.send({ position: 5000 });
  await peer.next("stored");
  peer.hangUp();
  await until(async () => (await get(broker, "links")).items[0].state === "down");
  const older = { run: "run-2", firstId: 100 };

  expect((await linkScriptedPeer(broker, older)).heard.cause.message).toContain('The store of "far" is older');

  await http(broker, "DELETE links/far");
  (await linkScriptedPeer(broker, older)).send({ position: 100 });
  expect(await take(client.queue("orders").consume(), 2)).toHaveLength(2);
});
