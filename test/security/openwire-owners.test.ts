import { expect, test } from "vitest";
import { connectOpenWire, TX, texts } from "../openwire/client.ts";
import { startIssuer } from "./issuer.ts";
import { login, startGuarded } from "./support.ts";

const QUEUES = [{ allow: ["send", "receive"], on: "queue:#" }];
const xid = { type: 112, format: 7, global: Buffer.from("order 1"), branch: Buffer.of(1) };

test("an XA transaction is not another user's to join, see or finish", async () => {
  const broker = await startGuarded(QUEUES);
  await using alice = await connectOpenWire(broker, login("alice"));
  await using bob = await connectOpenWire(broker, login("bob"));
  await alice.send("q", "alice's", { tx: alice.begin(xid) });
  await alice.transact(TX.end, xid);

  await expect(bob.send("q", "bob's", { tx: xid })).rejects.toThrow();
  for (const step of [TX.begin, TX.prepare, TX.commit, TX.rollback])
    await expect(bob.transact(step, xid)).rejects.toThrow();
  await alice.transact(TX.prepare, xid);
  for (const step of [TX.commitPrepared, TX.rollback]) await expect(bob.transact(step, xid)).rejects.toThrow();
  expect((await bob.transact(TX.recover)).data).toEqual([]);

  await using aliceAgain = await connectOpenWire(broker, login("alice"));
  expect((await aliceAgain.transact(TX.recover)).data).toEqual([xid]);
  await aliceAgain.transact(TX.commitPrepared, xid);
  expect(texts(await bob.browse("q"))).toEqual(["alice's"]);
});

test("a failover client's connection id and producer's numbers go by the checked user, not the name given", async () => {
  const issuer = await startIssuer();
  const broker = await startGuarded(QUEUES, { authentication: { jwt: issuer.settings } });
  const as = async (sub) => ({ user: "alice", password: await issuer.token({ sub }), faultTolerant: true });
  const connectionId = "ID:returning:1";
  await using alice = await connectOpenWire(broker, { ...(await as("alice")), connectionId });

  for (const other of [await as("bob"), login("bob"), { user: "alice", password: "wrong" }]) {
    await expect(connectOpenWire(broker, { ...other, connectionId })).rejects.toThrow("SecurityException");
  }
  await using bob = await connectOpenWire(broker, await as("bob"));
  bob.producer = alice.producer;
  await bob.send("q", "bob's");
  await alice.send("q", "alice's");

  await using returned = await connectOpenWire(broker, { ...login("alice"), connectionId, faultTolerant: true });
  await alice.closed;
  expect(texts(await returned.browse("q"))).toEqual(["bob's", "alice's"]);
});
