import { expect, test } from "vitest";
import { parseXid, xidToText } from "../../src/core/xa/xid.ts";
import { CoreRig, numbered } from "../support/core-rig.ts";

const XID = parseXid("1:0A:01");

/** The answer to an XA request: its result, `ok`, or an error's code. */
async function ask(rig, client, request, ...rest) {
  const answer = await rig.finish(new Promise((done) => client.session.branches[request](...rest, done)));
  return answer?.code ?? answer ?? "ok";
}

async function inDoubt(rig) {
  return (await ask(rig, await rig.connect(), "recover")).map(xidToText);
}

/** A branch that moves the first message of `in` to `out`, with its consumer still there. */
async function startMove(rig, { waiting = ["first", "second"], envelope = {} } = {}) {
  const client = await rig.connect();
  client.sendAll("in", waiting, envelope);
  const inbox = client.consume("in", { credit: 1 });
  await rig.settle();
  client.session.branches.begin(XID);
  const transaction = client.session.branches.transactionOf(XID);
  inbox.delivery(waiting[0]).ack(transaction);
  client.send("out,topic:copies", "moved", { transaction });
  return { client, inbox, transaction };
}

test.each(["one-phase", "two-phase"])("a commit in %s moves the message, durably", async (phases) => {
  const rig = await CoreRig.start();
  const { client } = await startMove(rig);
  if (phases === "two-phase") expect(await ask(rig, client, "prepare", XID)).toBe("prepared");
  expect(await rig.takeAll("out")).toEqual([]);

  expect(await ask(rig, await rig.connect(), "commit", XID, phases)).toBe("ok");

  const after = await rig.crash();
  expect([await after.takeAll("in"), await after.takeAll("out"), await inDoubt(after)]).toEqual([
    ["second"],
    ["moved"],
    [],
  ]);
});

test.each([
  ["commit", { in: [], out: ["moved"], copies: ["moved"] }],
  ["rollback", { in: ["first"], out: [], copies: [] }],
])("a prepared branch outlives crashes and compaction, hidden and locked, until its %s", async (decision, expected) => {
  const first = await CoreRig.start({ sizes: { pageBytes: 4096, segmentBytes: 16_384 } });
  const { client } = await startMove(first);
  await ask(first, client, "prepare", XID);
  const second = await first.crash();
  const churn = await second.connect();
  churn.consume("churn", { autoAck: true });
  for (let round = 0; round < 40; round++) {
    churn.sendAll("churn", numbered("x".repeat(500), 20));
    await second.advance(1000);
  }
  expect(second.log.segmentStarts[0]).toBeGreaterThan(100_000);

  const rig = await second.crash();
  const manager = await rig.connect();
  const copies = manager.consume("topic:copies");
  expect([await rig.takeAll("in"), await rig.takeAll("out"), await inDoubt(rig)]).toEqual([
    ["second"],
    [],
    ["1:0A:01"],
  ]);
  expect(await ask(rig, manager, "prepare", XID)).toBe("prepared");
  await ask(rig, manager, decision, XID, ...(decision === "commit" ? ["two-phase"] : []));

  const after = await rig.crash();
  expect({ in: await after.takeAll("in"), out: await after.takeAll("out"), copies: copies.bodies }).toEqual(expected);
  expect(await inDoubt(after)).toEqual([]);
});

test("a locked message neither expires nor lets its group overtake it, after a restart", async () => {
  const before = await CoreRig.start();
  const { client } = await startMove(before, { envelope: { group: "g" } });
  client.send("in", "expiring", { expiresAt: before.clock.now() + 1000, priority: 9 });
  const other = client.consume("in", { credit: 1 });
  await before.settle();
  other.delivery("expiring").ack(client.session.branches.transactionOf(XID));
  await ask(before, client, "prepare", XID);

  const rig = await before.restart();
  await rig.advance(5000);
  expect([await rig.takeAll("in"), await rig.takeAll("dlq.in")]).toEqual([[], []]);
  await ask(rig, await rig.connect(), "rollback", XID);

  expect([await rig.takeAll("in"), await rig.takeAll("dlq.in")]).toEqual([["first", "second"], ["expiring"]]);
});

test("a prepared branch commits though its queue has filled, or gone", async () => {
  const queues = { out: { maxMessages: 1, whenFull: "reject" } } as const;
  const rig = await CoreRig.start({ settings: { vhosts: { "/": { queues } } } });
  const { client, transaction } = await startMove(rig);
  const temporary = client.session.createTemporary("queue");
  client.send(temporary.key, "reply", { transaction });
  await ask(rig, client, "prepare", XID);
  client.send("out", "filler");
  client.session.close("lost");

  expect(await ask(rig, await rig.connect(), "commit", XID, "two-phase")).toBe("ok");

  expect(await rig.takeAll("out")).toEqual(["filler", "moved"]);
});

test("a branch that a full queue refuses is rolled back at prepare, and its delivery stays with its consumer", async () => {
  const queues = { out: { maxMessages: 1, whenFull: "reject" } } as const;
  const rig = await CoreRig.start({ settings: { vhosts: { "/": { queues } } } });
  const { client, inbox } = await startMove(rig);
  client.send("out", "filler");

  expect(await ask(rig, client, "prepare", XID)).toBe("TRANSACTION_ROLLED_BACK");

  expect(inbox.delivery("first").settled).toBe(false);
  expect(await ask(rig, client, "rollback", XID)).toBe("NOT_FOUND");
});

test("a rollback ends a prepare that waits for room", async () => {
  const rig = await CoreRig.start({ settings: { vhosts: { "/": { queues: { out: { maxMessages: 1 } } } } } });
  const client = await rig.connect();
  client.send("out", "filler");
  client.session.branches.begin(XID);
  client.send("out", "waits", { transaction: client.session.branches.transactionOf(XID) });
  const prepared = new Promise((done) => client.session.branches.prepare(XID, done));
  await rig.settle();

  expect(await ask(rig, await rig.connect(), "rollback", XID)).toBe("ok");

  expect((await prepared).code).toBe("TRANSACTION_ROLLED_BACK");
  expect(await inDoubt(rig)).toEqual([]);
});

test("two sessions join one branch, and the loss of either dooms it", async () => {
  const rig = await CoreRig.start();
  const [a, b] = [await rig.connect(), await rig.connect()];
  const sendInBranch = (client, body) => {
    client.session.branches.begin(XID);
    client.send("out", body, { transaction: client.session.branches.transactionOf(XID) });
  };
  sendInBranch(a, "from a");
  sendInBranch(b, "from b");
  await ask(rig, b, "commit", XID, "one-phase");
  sendInBranch(a, "lost");
  sendInBranch(b, "with it");
  a.session.close("lost");
  sendInBranch(b, "resumed");

  expect(await ask(rig, b, "prepare", XID)).toBe("TRANSACTION_ROLLED_BACK");
  expect(await rig.takeAll("out")).toEqual(["from a", "from b"]);
});

test("only a branch that is not prepared runs out of time", async () => {
  const rig = await CoreRig.start({ settings: { xaTimeoutMs: 1000 } });
  const { client } = await startMove(rig);
  await ask(rig, client, "prepare", XID);
  const late = parseXid("1:0B:");
  client.session.branches.begin(late);
  client.send("out", "late", { transaction: client.session.branches.transactionOf(late) });

  await rig.advance(1000);

  const refusal = await rig.finish(new Promise((done) => client.session.branches.prepare(late, done)));
  expect(refusal.message).toMatch(/not prepared within 1000 ms/);
  await ask(rig, client, "commit", XID, "two-phase");
  expect(await rig.takeAll("out")).toEqual(["moved"]);
});

test("requests out of order are refused, and a branch that did nothing is read-only", async () => {
  const rig = await CoreRig.start();
  const { client } = await startMove(rig);
  const idle = parseXid("1:0C:");
  client.session.branches.begin(idle);

  expect(await ask(rig, client, "prepare", idle)).toBe("read-only");
  expect(await ask(rig, client, "commit", idle, "two-phase")).toBe("NOT_FOUND");
  expect(await ask(rig, client, "commit", XID, "two-phase")).toBe("PROTOCOL_ERROR");
  await ask(rig, client, "prepare", XID);
  expect(await ask(rig, client, "commit", XID, "one-phase")).toBe("PROTOCOL_ERROR");
  expect(await ask(rig, client, "forget", XID)).toBe("PROTOCOL_ERROR");
  expect(() => client.session.branches.begin(XID)).toThrow(/is prepared/);
  expect(await ask(rig, client, "prepare", { ...XID, globalId: new Uint8Array(65) })).toBe("INVALID_ARGUMENT");
});

test("a commit that is asked for twice happens once, and neither answer comes before the sync", async () => {
  const rig = await CoreRig.start();
  const { client } = await startMove(rig);
  await ask(rig, client, "prepare", XID);
  const crashesAtAnswers = [];

  for (let times = 0; times < 2; times++) {
    client.session.branches.commit(XID, "two-phase", () => crashesAtAnswers.push(rig.crash()));
  }
  await rig.settle();

  expect(crashesAtAnswers).toHaveLength(2);
  for (const after of crashesAtAnswers) expect(await (await after).takeAll("out")).toEqual(["moved"]);
});

test("a manager that disagrees with an operator hears of it, until it forgets", async () => {
  const before = await CoreRig.start();
  await ask(before, (await startMove(before)).client, "prepare", XID);
  await before.finish(new Promise((done) => before.core.virtualHost().branches.rollback(xidToText(XID), true, done)));
  await inDoubt(before);

  const rig = await before.crash();
  const manager = await rig.connect();

  expect(await ask(rig, manager, "commit", XID, "two-phase")).toBe("HEURISTIC_ROLLBACK");
  expect(await inDoubt(rig)).toEqual(["1:0A:01"]);
  expect(await ask(rig, manager, "forget", XID)).toBe("ok");
  expect([await inDoubt(rig), await rig.takeAll("in")]).toEqual([[], ["first", "second"]]);
});
