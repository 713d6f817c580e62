import { join } from "node:path";
import { expect, test } from "vitest";
import { FIRST_SEGMENT, flipBit, scratch, store, withBroker } from "../store/support.ts";
import { scratchDirectory, startTestBroker } from "../support/index.ts";
import { connectOpenWire, identityOf, OpenWireClient, TX, texts } from "./client.ts";
import { frame } from "./wire.ts";

const returning = { connectionId: "ID:returning:1", clientId: "app", user: "ann", faultTolerant: true };
const branch = { type: 112, format: 1, global: Buffer.of(1), branch: Buffer.of(2) };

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

test("a restored backup does not give a new message the id of one that the original has delivered", async () => {
  const path = scratch();
  const idOfNext = (data) =>
    withBroker(data, async (native, broker) => {
      await native.queue("q").send("from another protocol");
      await using client = await connectOpenWire(broker);
      return identityOf((await client.browse("q")).at(-1));
    });
  await idOfNext(path("original"));
  await store(path("original"), "backup", path("backup"));
  await store(path("restored"), "restore", path("backup"));

  expect(await idOfNext(path("restored"))).not.toEqual(await idOfNext(path("original")));
});

test("a repair does not give a new message the id of one that the damage took", async () => {
  const data = scratch()("data");
  const idOfNext = (text) =>
    withBroker(data, async (native, broker) => {
      await native.queue("q").send(text);
      await using client = await connectOpenWire(broker);
      return identityOf((await client.browse("q")).at(-1));
    });
  await idOfNext("<kept>");
  const lost = await idOfNext("<lost>");
  flipBit(join(data, FIRST_SEGMENT), "<lost>");
  await store(data, "repair");

  expect(await idOfNext("<new>")).not.toEqual(lost);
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
  const tx = branch;
  let client;

  for (const operations of [reached, [TX.prepare, TX.commitPrepared]]) {
    client = await connectOpenWire(broker, returning);
    client.begin(tx);
    client.write(client.message("q", "a", { tx, sequence: 1 }));
    for (const operation of [TX.end, ...operations]) await client.transact(operation, tx);
  }

  expect([texts(await client.browse("q")), client.others.items]).toEqual([["a"], []]);
});

test.each([
  ["that had received is rolled back", 1, "xaErrorCode:100"],
  ["that had only sent is prepared", 0, "prepared"],
])("after a restart, a replayed branch %s", async (_, acknowledgements, outcome) => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker, { ...returning, reconnect: true });
  await client.consume("in");

  // A replay has each command's old id, and leaves out acknowledgements.
  client.write({ id: 100, type: 7, tx: branch, operation: TX.begin });
  client.write({ id: 101, ...client.message("out", "a", { tx: branch }) });
  client.write({ id: 0, type: 10 });
  client.write({ id: 102 + acknowledgements, type: 7, tx: branch, operation: TX.end });

  const answer = client.transact(TX.prepare, branch).then(
    () => "prepared",
    ({ message }) => message,
  );
  expect(await answer).toContain(outcome);
});

test.each([false, true])("a branch lost with its connection cannot be joined (failover: %s)", async (faultTolerant) => {
  await using broker = await startTestBroker();
  await using first = await connectOpenWire(broker, { faultTolerant });
  await using second = await connectOpenWire(broker, { faultTolerant });
  await first.send("q", "first half", { tx: first.begin(branch) });
  await first.transact(TX.end, branch);
  await first.logOut();

  second.write(second.message("q", "second half", { tx: second.begin(branch) }));
  await second.transact(TX.end, branch);

  await expect(second.transact(TX.commit, branch)).rejects.toThrow("xaErrorCode:100");
  expect(await second.browse("q")).toEqual([]);
});

test.each([
  ["plain", ["b"]],
  ["transacted", ["a", "b", "c"]],
])("a %s range from before a reconnection does not consume what another consumer had", async (mode, left) => {
  await using broker = await startTestBroker();
  await using old = await connectOpenWire(broker, returning);
  await old.send("q", "a", { jmsType: "mine" });
  await old.send("q", "b");
  await old.send("q", "c", { jmsType: "mine" });
  const [a, c] = await (await old.consume("q", { selector: "JMSType = 'mine'" })).take(2);

  await using client = await connectOpenWire(broker, returning);
  const inbox = await client.consume("q");
  await inbox.take(3);
  const tx = mode === "transacted" ? client.begin() : undefined;
  inbox.ack(c, { first: a.messageId, count: 2, tx });
  if (tx) await expect(client.transact(TX.commit, tx)).rejects.toThrow("TransactionRolledBackException");
  else inbox.ack(a);
  await inbox.close();

  expect(texts(await client.browse("q"))).toEqual(left);
});

test("a range from before a reconnection is committed if the same messages came again", async () => {
  await using broker = await startTestBroker();
  await using old = await connectOpenWire(broker, returning);
  await old.sendAll("q", [..."abcd"]);
  const [a, , c] = await (await old.consume("q")).take(4);

  await using client = await connectOpenWire(broker, returning);
  const inbox = await client.consume("q");
  await inbox.take(4);
  const tx = client.begin();
  inbox.ack(c, { first: a.messageId, count: 3, tx });
  await client.transact(TX.commit, tx);
  await inbox.close();

  expect(texts(await client.browse("q"))).toEqual(["d"]);
});

test("a refused send is stored when it is repeated, however many were refused after it", async () => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker, { ...returning, connectionId: "long".repeat(1000) });
  for (let sequence = 1; sequence <= 100; sequence += 2) {
    await expect(client.send("not.*", "refused", { sequence })).rejects.toThrow();
    await client.send("other", "taken", { sequence: sequence + 1 });
  }

  await client.send("q", "first", { sequence: 1 });
  await client.send("q", "a repeat", { sequence: 100 });

  expect(texts(await client.browse("q"))).toEqual(["first"]);
});
