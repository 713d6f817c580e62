import { expect, test } from "vitest";
import { startTestBroker } from "../support/index.ts";
import { connectOpenWire, TX, texts } from "./client.ts";

const xid = (name) => ({ type: 112, format: 7, global: Buffer.from(name), branch: Buffer.of(1) });

test("a rollback drops the sends and leaves the deliveries with the client, which may then commit them", async () => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);
  await client.sendAll("in", ["a", "b"]);
  const inbox = await client.consume("in");
  const [a, b] = await inbox.take(2);

  for (const ending of ["rollback", "commit"]) {
    const tx = client.begin();
    client.write(client.message("out", ending, { tx }));
    inbox.ack(b, { first: a.messageId, tx });
    await client.transact(TX[ending], tx);
  }
  await inbox.close();

  expect([inbox.items, await client.browse("in"), texts(await client.browse("out"))]).toEqual([[], [], ["commit"]]);
});

test("a message that is rolled back by one consumer after another is dead-lettered at its queue's limit", async () => {
  await using broker = await startTestBroker({ queues: { q: { maxDeliveries: 2 } } });
  await using client = await connectOpenWire(broker);
  await client.sendAll("q", ["bad", "good"]);

  for (let attempt = 0; attempt < 2; attempt++) {
    const inbox = await client.consume("q");
    const [bad] = await inbox.take(2);
    const tx = client.begin();
    inbox.ack(bad, { tx });
    await client.transact(TX.rollback, tx);
    await inbox.close(bad.messageId.brokerSequence);
  }

  expect((await (await client.consume("dlq.q")).next()).body.text).toBe("bad");
  expect(await (await client.consume("q")).next()).toMatchObject({ body: { text: "good" }, redeliveries: 0 });
});

test.each(["a.*", " "])("a failed send to %j that awaits no answer is reported, and fails the commit", async (name) => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);
  const tx = client.begin();

  client.write(client.message("q", "fine", { tx }));
  client.write(client.message(name, "refused", { tx }));

  await expect(client.transact(TX.commit, tx)).rejects.toThrow("TransactionRolledBackException");
  expect(client.others.items).toMatchObject([{ type: 16, exception: { className: /InvalidDestination/ } }]);
  expect(await client.browse("q")).toEqual([]);
});

test("an unknown acknowledgement is ignored, but in a transaction it fails the commit", async () => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);
  const inbox = await client.consume("q");
  const unknown = client.message("q", "never sent");

  inbox.ack(unknown);
  const tx = client.begin();
  inbox.ack(unknown, { tx });

  await expect(client.transact(TX.commit, tx)).rejects.toThrow("TransactionRolledBackException");
  expect(client.others.items).toEqual([]);
});

test("another connection may recover a prepared branch and settle it either way", async () => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);
  await using manager = await connectOpenWire(broker);
  await client.send("in", "a");
  const inbox = await client.consume("in");
  const message = await inbox.next();

  for (const ending of ["rollback", "commitPrepared"]) {
    const tx = client.begin(xid(ending));
    client.write(client.message("out", ending, { tx }));
    inbox.ack(message, { tx });
    await client.transact(TX.end, tx);
    expect((await client.transact(TX.prepare, tx)).result).toBe(0);
    expect((await manager.transact(TX.recover)).data).toEqual([tx]);
    await manager.transact(TX[ending], tx);
  }
  await inbox.close();

  expect([await client.browse("in"), texts(await client.browse("out"))]).toEqual([[], ["commitPrepared"]]);
});

test("XA's answers carry its codes", async () => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);
  const code = (number) => new RegExp(`^javax.transaction.xa.XAException: .* xaErrorCode:${number}$`);

  expect((await client.transact(TX.prepare, client.begin(xid("idle")))).result).toBe(3);
  await expect(client.transact(TX.rollback, xid("unknown"))).rejects.toThrow(code(-4));
  await expect(client.transact(TX.prepare, xid("x".repeat(65)))).rejects.toThrow(code(-5));
  const tx = client.begin(xid("open"));
  await expect(client.transact(TX.commitPrepared, tx)).rejects.toThrow(code(-6));
  client.write(client.message("a.*", "refused", { tx }));
  await expect(client.transact(TX.prepare, tx)).rejects.toThrow(code(100));
});

const TWO_USERS = {
  users: { ann: { password: "a" }, bob: { password: "b" }, root: { password: "r" } },
  permissions: [
    { allow: ["send", "receive"], on: "queue:#" },
    { user: "root", allow: "manage", on: "#" },
  ],
};

test("another user's attempt to settle a branch leaves its receives as they were", async () => {
  await using broker = await startTestBroker(TWO_USERS);
  await using ann = await connectOpenWire(broker, { user: "ann", password: "a" });
  await using bob = await connectOpenWire(broker, { user: "bob", password: "b" });
  await ann.send("in", "a");
  const inbox = await ann.consume("in");
  const message = await inbox.next();

  for (const ending of ["rollback", "commit"]) {
    const tx = ann.begin(xid(ending));
    inbox.ack(message, { tx });
    await ann.transact(TX.end, tx);
    await expect(bob.transact(TX.rollback, tx)).rejects.toThrow("belongs to another user");
    await ann.transact(TX[ending], tx);
  }
  await inbox.close();

  expect(await ann.browse("in")).toEqual([]);
});

test("what an operator has decided is kept for the branch's own user", async () => {
  await using broker = await startTestBroker(TWO_USERS);
  await using ann = await connectOpenWire(broker, { user: "ann", password: "a" });
  await using bob = await connectOpenWire(broker, { user: "bob", password: "b" });
  const tx = ann.begin(xid("A"));
  await ann.send("out", "a", { tx });
  await ann.transact(TX.prepare, tx);
  const url = `http://127.0.0.1:${broker.port}/api/v1/transactions/7:41:01/rollback`;
  const settled = await fetch(url, { method: "POST", headers: { authorization: `Basic ${btoa("root:r")}` } });
  expect(settled.status).toBe(200);

  expect((await bob.transact(TX.recover)).data).toEqual([]);
  await expect(bob.transact(TX.forget, tx)).rejects.toThrow("belongs to another user");
  await expect(ann.transact(TX.commitPrepared, tx)).rejects.toThrow("xaErrorCode:6");
});

test("a connection cannot use up its virtual host's branches by ending them unprepared", async () => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);
  await using other = await connectOpenWire(broker);
  for (let count = 0; count < 10_000; count++) {
    client.write({ type: 7, tx: client.begin(xid(`${count}`)), operation: TX.end });
  }

  await expect(client.transact(TX.begin, xid("more"))).rejects.toThrow("may have 10000 XA transactions");
  await other.transact(TX.begin, xid("more"));
});

test("requests to recover are all answered, however many come at once", async () => {
  await using broker = await startTestBroker();
  await using client = await connectOpenWire(broker);
  const tx = client.begin(xid("in doubt"));
  await client.send("out", "a", { tx });
  await client.transact(TX.prepare, tx);

  const answers = await Promise.all(Array.from({ length: 50 }, () => client.transact(TX.recover)));

  expect(answers.map(({ data }) => data)).toEqual(Array(50).fill([tx]));
});
