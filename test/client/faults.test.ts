import { createServer, connect as dial } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { startTestBroker } from "../../src/testing/index.ts";
import { bodies, listen, range, takeAll } from "./support.ts";

const COUNT = 300;
const GROUPS = 5;
const FAULTS = 25;
const SEEDS = range(Number(process.env.FAULT_SEEDS ?? 4));

const fault = fc.record({
  kind: fc.constantFrom("cut", "cut", "dropConnections", "crash", "crash", "restart"),
  afterBytes: fc.noBias(fc.integer({ min: 1, max: 12_000 })),
});

/** Passes bytes both ways, and brings about each fault after its number of them, so also within a frame. */
async function startFaultyWay(broker, faults) {
  let next = faults.shift();
  let recovered = Promise.resolve();
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = dial({ host: "127.0.0.1", port: broker.port, noDelay: true }).on("error", () => {});
    const passTo = (socket) => (chunk) => {
      if (next === undefined || chunk.length < next.afterBytes) {
        if (next !== undefined) next.afterBytes -= chunk.length;
        socket.write(chunk);
        return;
      }
      const { kind, afterBytes } = next;
      next = faults.shift();
      if (kind === "cut") socket.end(chunk.subarray(0, afterBytes));
      else {
        socket.write(chunk);
        recovered = recovered.then(() => broker[kind]());
      }
    };
    client.on("data", passTo(upstream)).on("close", () => upstream.destroy());
    upstream.on("data", passTo(client)).on("close", () => client.destroy());
  });
  const { url } = await listen(server.listen(0, "127.0.0.1"));
  return {
    url,
    calm() {
      next = undefined;
      return recovered;
    },
  };
}

async function sendInBursts(send) {
  const sends = [];
  for (const n of range(COUNT)) {
    sends.push(send(n));
    if (n % 7 === 0) await (n % 3 === 0 ? sends.at(-1) : nextTurn());
  }
  await Promise.all(sends);
}

/** Gives the numbers whose transactions were reported as committed. */
async function commitEach(client, first) {
  const committed = [];
  for (let n = first; n < first + 40; n++) {
    try {
      await client.transaction((tx) => Promise.all([tx.queue("debits").send(n), tx.queue("credits").send(n)]));
      committed.push(n);
    } catch (error) {
      if (error.code !== "TRANSACTION_ROLLED_BACK") throw error;
    }
  }
  return committed;
}

async function takeTuples(space, count) {
  const taken = [];
  while (taken.length < count) taken.push((await space.take({ kind: "task" }, { timeout: "20s" })).n);
  return taken;
}

const sorted = (numbers) => numbers.toSorted((a, b) => a - b);
const byGroup = (numbers) => range(GROUPS).map((group) => numbers.filter((n) => n % GROUPS === group));

test.for(SEEDS)("through random cuts and crashes every message is accounted for, with seed %i", async (seed) => {
  const broker = await startTestBroker({ queues: { "#": { maxDeliveries: 1000 } } });
  onTestFinished(() => broker.close());
  const direct = await connect(broker, { reconnect: { delay: 0 } });
  onTestFinished(() => direct.close());
  await (await direct.topic("news.#").subscribe({ durable: "audit" })).close();
  // The first leaves time to connect.
  const faults = [{ kind: "cut", afterBytes: 2000 }, ...fc.sample(fault, { seed, numRuns: FAULTS })];
  const way = await startFaultyWay(broker, faults);
  const client = await connect(seed % 2 === 0 ? way.url : way.url.replace("amqp", "ws"), { reconnect: { delay: 0 } });
  onTestFinished(() => client.close());
  const space = client.space("work");

  const move = (message) =>
    client.transaction(async (tx) => {
      tx.ack(message);
      await tx.queue("out").send(message.body);
    });
  const worker = client.queue("in").process(move, { concurrency: 4, backoff: { delay: 0 } });
  const [committed, taken] = await Promise.all([
    Promise.all([0, 100].map((first) => commitEach(client, first))),
    Promise.all([takeTuples(space, 20), takeTuples(space, 20)]),
    Promise.all(range(40).map((n) => space.write({ kind: "task", n }))),
    sendInBursts((n) => client.queue("in").send(n, { group: `group-${n % GROUPS}` })),
    sendInBursts((n) => client.queue("plain").send(n)),
    sendInBursts((n) => client.topic(`news.${n % 3}`).publish(n)),
  ]);
  await broker.idle({ on: "in", timeout: "20s" });
  await way.calm();
  await worker.close();

  const left = async (name) => bodies(await takeAll(direct.queue(name)));
  await direct.queue("nothing").send("so that it has reconnected");
  expect(faults.length).toBeLessThan(FAULTS / 2);
  expect(await left("plain")).toEqual(range(COUNT));
  expect(byGroup(await left("out"))).toEqual(byGroup(range(COUNT)));
  for (const name of ["debits", "credits"]) expect(sorted(await left(name))).toEqual(committed.flat());
  expect([sorted(taken.flat()), await direct.space("work").read()]).toEqual([range(40), undefined]);
  const published = [];
  for await (const { body } of await direct.topic("news.#").subscribe({ durable: "audit", idleTimeout: 0 })) {
    published.push(body);
  }
  expect(published).toEqual(range(COUNT));
});
