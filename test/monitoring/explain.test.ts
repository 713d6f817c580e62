import { expect, onTestFinished, test } from "vitest";
import { parseXid } from "../../src/core/xa/xid.ts";
import { get, http, post } from "../admin/support.ts";
import { connectRhea } from "../amqp10/support/rhea-client.ts";
import { connectRabbit } from "../exchanges/rabbit.ts";
import { httpAs, login, startGuarded } from "../security/support.ts";
import { connectStomp, sendAll } from "../stomp/clients.ts";
import { CoreRig } from "../support/core-rig.ts";
import { FakeClock, runProgram, startTestBroker } from "../support/index.ts";

const ONE_AT_A_TIME = { ack: "client-individual", "prefetch-count": "1" };

/** The queue `q` with so many messages, and a client. */
async function setUp(messages: number, settings = {}, config = {}) {
  const clock = new FakeClock();
  const broker = await startTestBroker({ clock, queues: { q: settings }, ...config });
  onTestFinished(() => broker.close());
  const client = await connectStomp(broker, { headers: { login: "worker" } });
  await sendAll(client, "/queue/q", Array(messages).fill("x"), { JMSXGroupID: "g" });
  return { broker, clock, client, explain: () => get(broker, "queues/q/explain") };
}

test("empty", async () => {
  const { explain } = await setUp(0);

  expect(await explain()).toEqual({ name: "q", cause: "empty", explanation: 'Queue "q" is empty.' });
});

test("no consumer, though there is a browser", { timeout: 60_000 }, async () => {
  const { broker, explain } = await setUp(2);
  using amqp = await connectRhea(broker);
  await amqp.receiver({ address: "q", distribution_mode: "copy" });

  expect((await explain()).cause).toBe("no-consumer");
  expect((await runProgram(["explain", "q", "--url", broker.url])).stdout).toBe(
    'Queue "q" has 2 messages waiting and no consumer.\n',
  );
});

test("no credit", async () => {
  const { broker, explain } = await setUp(1);
  using amqp = await connectRhea(broker);
  await amqp.receiver("q");

  expect(await explain()).toMatchObject({ cause: "no-credit", client: { address: expect.any(String) } });
});

test("draining, until the consumer sits on a delivery", async () => {
  const { clock, client, explain } = await setUp(3);
  const inbox = await client.subscribe("/queue/q", ONE_AT_A_TIME);
  await client.ack(await inbox.next());
  await inbox.next();
  const since = new Date(clock.now()).toISOString();
  expect((await explain()).cause).toBe("draining");

  clock.advance(300_000);

  const answer = await explain();
  expect(answer).toMatchObject({ cause: "unacknowledged", since, client: { user: "worker" } });
  expect(answer.explanation).toContain(`(user "worker") has held the oldest since ${since} (5 min).`);
});

test("draining, by a client that fetches one at a time, until it stops", async () => {
  const { broker, clock, explain } = await setUp(3);
  await (await connectRabbit(broker)).channel.get("q", { noAck: true });
  expect((await explain()).cause).toBe("draining");

  clock.advance(11_000);

  expect((await explain()).cause).toBe("no-consumer");
});

test("a selector that matches nothing", async () => {
  const { client, explain } = await setUp(2);
  await client.subscribe("/queue/q", { selector: "colour = 'red'" });

  expect(await explain()).toMatchObject({ cause: "selector", selector: "colour = 'red'" });
});

test("messages that the only consumer has declined", async () => {
  const { broker, explain } = await setUp(1);
  using amqp = await connectRhea(broker);
  const receiver = await amqp.receiver("q");
  (await receiver.next()).delivery.modified({ delivery_failed: true, undeliverable_here: true });
  await receiver.drain();

  expect((await explain()).cause).toBe("declined");
});

test("a group that waits for a retry", async () => {
  const { clock, client, explain } = await setUp(2, { redelivery: { delay: "1m" } });
  await client.nack(await (await client.subscribe("/queue/q", ONE_AT_A_TIME)).next());

  const until = new Date(clock.now() + 60_000).toISOString();
  expect(await explain()).toMatchObject({ cause: "group-retry", group: "g", until });
});

test("only scheduled messages", async () => {
  const { broker, clock, explain } = await setUp(0);
  for (const delay of ["2h", "1h"]) await post(broker, `queues/q/messages?delay=${delay}`);

  expect(await explain()).toMatchObject({ cause: "scheduled", until: new Date(clock.now() + 3_600_000).toISOString() });
});

test("an exclusive consumer that keeps an idle one out", async () => {
  const { broker, client, explain } = await setUp(2, { exclusive: true });
  await (await client.subscribe("/queue/q", ONE_AT_A_TIME)).next();
  await (await connectStomp(broker)).subscribe("/queue/q");

  expect(await explain()).toMatchObject({ cause: "exclusive-consumer", client: { user: "worker" } });
});

test("an open transaction", async () => {
  const { client, explain } = await setUp(1);
  const message = await (await client.subscribe("/queue/q", ONE_AT_A_TIME)).next();
  await client.ack(message, { transaction: client.client.begin().id });

  expect((await explain()).cause).toBe("open-transaction");
});

test("a prepared transaction", async () => {
  const rig = await CoreRig.start();
  const client = await rig.connect();
  const xid = parseXid("1:0A:01");
  client.send("q", "x");
  const inbox = client.consume("q");
  await rig.settle();
  client.session.branches.begin(xid);
  inbox.delivery("x").ack(client.session.branches.transactionOf(xid));
  await rig.finish(new Promise((done) => client.session.branches.prepare(xid, done)));
  const { explain } = await setUp(0, {}, { log: rig.log.crash() });

  expect(await explain()).toMatchObject({ cause: "prepared-transaction", xid: "1:0A:01" });
});

test("paused", async () => {
  const { broker, explain } = await setUp(1);
  await http(broker, "POST queues/q/pause");

  expect((await explain()).cause).toBe("paused");
});

test("an alarm", async () => {
  const { broker, client, explain } = await setUp(0, {}, { limits: { memory: "100KB" } });
  await client.send("/queue/hog", "x".repeat(200_000));

  expect(await explain()).toMatchObject({ cause: "alarm", alarm: "memory" });
  expect(await get(broker, "overview")).toMatchObject({ alarms: ["memory"], attention: [{ cause: "alarm" }, {}] });
});

test("it needs a queue that exists, and the right to browse it", async () => {
  const broker = await startGuarded([], { queues: { q: {} } });

  expect((await httpAs(broker, login("alice"), "GET queues/q/explain")).status).toBe(403);
  expect((await httpAs(broker, login("root"), "GET queues/other/explain")).status).toBe(404);
});
