import { expect, test } from "vitest";
import { scratchDirectory, startTestBroker } from "../support/index.ts";
import { connectOpenWire, identityOf, OpenWireClient, TX, texts } from "./client.ts";
import { frame } from "./wire.ts";

const returning = { connectionId: "ID:returning:1", clientId: "app", user: "ann", faultTolerant: true };

test("a client that reconnects takes over from its old socket, and need not wait for its login", async () => {
  await using broker = await startTestBroker();
  await using old = await connectOpenWire(broker, returning);
  await old.send("q", "a");
  const before = await (await old.consume("q")).next();

  await using client = await OpenWireClient.open(broker, returning);
  client.socket.write(frame({ type: 18, faultTolerant: true }));
  const [, inbox] = await Promise.all([client.logIn({ ...returning, reconnect: true }), client.consume("q")]);

  await old.closed;
  const after = await inbox.next();
  expect([identityOf(after), after.redeliveries]).toEqual([identityOf(before), 1]);
  inbox.ack(before);
  await inbox.close();
  expect(await client.browse("q")).toEqual([]);
});

test("another user cannot take a connection over, nor use up its producer's numbers", async () => {
  await using broker = await startTestBroker();
  await using owner = await connectOpenWire(broker, returning);

  await expect(connectOpenWire(broker, { ...returning, user: "bob" })).rejects.toThrow("java.lang.SecurityException");
  await using other = await connectOpenWire(broker, { user: "bob", faultTolerant: true });
  other.producer = owner.producer;
  await other.send("q", "bob's");
  await owner.send("q", "ann's");

  expect(texts(await owner.browse("q"))).toEqual(["bob's", "ann's"]);
});

test("after a restart the broker has the same id, and drops a repeated send", async () => {
  using folder = scratchDirectory();
  const brokerIds = [];
  for (const sequences of [
    [1, 2],
    [2, 3],
  ]) {
    await using broker = await startTestBroker({ data: folder.path });
    await using client = await connectOpenWire(broker, returning);
    brokerIds.push(client.brokerInfo.brokerId.value);
    for (const sequence of sequences) await client.send("q", `${sequence}`, { sequence });
    if (sequences[0] === 2) expect(texts(await client.browse("q"))).toEqual(["1", "2", "3"]);
  }
  await using another = await startTestBroker();
  await using client = await connectOpenWire(another);

  expect(brokerIds[1]).toBe(brokerIds[0]);
  expect(client.brokerInfo.brokerId.value).not.toBe(brokerIds[0]);
});

test.each(["producer", "session", "connection"])("a producer's numbers are forgotten with its %s", async (owner) => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker, returning);
  await client.request({ type: 6, producer: client.producer });
  await client.send("q", "a", { sequence: 1 });

  const session = { type: 121, connection: client.connectionId, value: 1 };
  if (owner === "connection") await client.logOut().then(() => client.logIn(returning));
  else await client.request({ type: 12, object: owner === "producer" ? client.producer : session });
  await client.send("q", "b", { sequence: 1 });

  expect(texts(await client.browse("q"))).toEqual(["a", "b"]);
});

test("a local transaction that is replayed is committed once", async () => {
  await using broker = await startTestBroker();
  await using old = await connectOpenWire(broker, returning);
  const tx = old.begin();
  await old.send("q", "a", { tx, sequence: 1 });

  await using client = await connectOpenWire(broker, returning);
  client.begin(tx);
  await client.sendAll("q", ["a", "a"], { tx, sequence: 1 });
  await client.transact(TX.commit, tx);

  expect(texts(await client.browse("q"))).toEqual(["a"]);
});

test.each([
  ["open", []],
  ["prepared", [TX.prepare]],
  ["committed", [TX.prepare, TX.commitPrepared]],
])("a branch that is replayed when it is %s sends once", async (_, reached) => {
  await using broker = await startTestBroker();
  const tx = { type: 112, format: 1, global: Buffer.of(1), branch: Buffer.of(2) };
  let client;

  for (const operations of [reached, [TX.prepare, TX.commitPrepared]]) {
    client = await connectOpenWire(broker, returning);
    client.begin(tx);
    client.write(client.message("q", "a", { tx, sequence: 1 }));
    for (const operation of [TX.end, ...operations]) await client.transact(operation, tx);
  }

  expect([texts(await client.browse("q")), client.others.items]).toEqual([["a"], []]);
});
