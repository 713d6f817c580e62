import { expect, test } from "vitest";
import { startTestBroker } from "../support/index.ts";
import { connectMqtt, connectRaw, LASTING, payloads } from "./clients.ts";

async function member(broker, clientId, qos = 1, fields = LASTING) {
  const client = await connectRaw(broker, { clientId, ...fields });
  await client.subscribe("$share/workers/jobs/#", qos);
  return client;
}

async function publishJobs(broker, count, qos = 1) {
  const publisher = await connectMqtt(broker);
  const jobs = Array.from({ length: count }, (_, index) => `job ${index}`);
  await Promise.all(jobs.map((job) => publisher.publishAsync("jobs/new", job, { qos })));
  return jobs;
}

test.for([1, 2])("at QoS %i the connected members share all, and an absent one gets none", async (qos) => {
  await using broker = await startTestBroker();
  const [one, other, absent] = await Promise.all(["a", "b", "c"].map((id) => member(broker, id, qos)));
  await absent.drop();
  const jobs = await publishJobs(broker, 300, qos);

  const shares = [payloads(await one.rest()), payloads(await other.rest())];
  expect(shares.flat().sort()).toEqual(jobs.toSorted());
  expect(Math.min(...shares.map((share) => share.length))).toBeGreaterThan(100);
  expect(await (await connectRaw(broker, { clientId: "c", ...LASTING })).rest()).toEqual([]);
});

test("with every member away the backlog is the group's, and goes to whoever comes", async () => {
  await using broker = await startTestBroker();
  await (await member(broker, "away")).drop();
  const jobs = await publishJobs(broker, 5);

  expect(payloads(await (await member(broker, "new")).take(5))).toEqual(jobs);
});

test("a member's unacknowledged QoS 1 messages move on when it goes", async () => {
  await using broker = await startTestBroker();
  const leaving = await member(broker, "leaving", 1, {});
  const jobs = await publishJobs(broker, 3);
  const [first] = await leaving.take(3);
  leaving.send({ cmd: "puback", messageId: first.messageId });
  const staying = await member(broker, "staying");
  await leaving.drop();

  expect(payloads(await staying.rest())).toEqual(jobs.slice(1));
});

test("a QoS 2 delivery stays with its member, who takes no more than its Receive Maximum", async () => {
  await using broker = await startTestBroker();
  const fields = { clean: false, properties: { sessionExpiryInterval: 60, receiveMaximum: 1 } };
  const first = await member(broker, "first", 2, fields);
  const jobs = await publishJobs(broker, 3, 2);
  const begun = await first.next();
  await first.drop();

  expect(payloads(await (await member(broker, "other", 2)).take(2))).toEqual(jobs.slice(1));
  const back = await connectRaw(broker, { clientId: "first", ...LASTING });
  expect(await back.rest()).toMatchObject([{ payload: begun.payload, messageId: begun.messageId, dup: true }]);
});

test("a group ends with its last member, backlog and all", async () => {
  await using broker = await startTestBroker();
  const [unsubscribing, ending] = [await member(broker, "a"), await member(broker, "b")];
  expect((await unsubscribing.unsubscribe("$share/workers/jobs/#")).granted).toEqual([0]);
  await ending.drop();
  await publishJobs(broker, 3);
  await connectRaw(broker, { clientId: "b", clean: true });

  expect([await unsubscribing.rest(), await (await member(broker, "c")).rest()]).toEqual([[], []]);
});

test("each group, and a subscription of one's own, gets a copy", async () => {
  await using broker = await startTestBroker();
  const client = await member(broker, "a");
  await client.subscribe("$share/auditors/jobs/#");
  await client.subscribe("jobs/#");
  await publishJobs(broker, 1);

  expect(new Set((await client.rest()).map(({ messageId }) => messageId)).size).toBe(3);
});
