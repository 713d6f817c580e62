import fc from "fast-check";
import { expect, onTestFailed, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { startGroup } from "./group.ts";
import { PATIENTLY, startPostgres, startRelay } from "./server.ts";

const SEED = Number(process.env.SEED ?? 1);
const SENDERS = 4;
const ROUNDS_BETWEEN_FAULTS = 40;
/** Enough bytes that segments are dropped and copied as the run goes on. */
const PADDING = "x".repeat(40_000);

const FAULTS = {
  "kill the broker": ({ group }) => replaceActive(group, "SIGKILL"),
  "stop the broker": ({ group }) => replaceActive(group, "SIGTERM"),

  async "freeze the broker"({ group }) {
    const frozen = await group.active();
    await using stranded = await connect(frozen.url, { reconnect: false });
    await stranded.queue("stranded").send("before");
    frozen.signal("SIGSTOP");
    const late = stranded.queue("stranded").send("meanwhile");
    await group.active([group.otherThan(frozen)]);
    frozen.signal("SIGCONT");
    await expect(late).rejects.toThrow();
  },

  "cut the database's connections": ({ relay }) => relay.cut(),

  async "lose the answers to appends"({ relay }) {
    relay.answersToLose = 3;
    await vi.waitUntil(() => relay.answersToLose === 0, PATIENTLY);
  },

  async "crash the database"({ databases }) {
    await databases.primary.crash();
    await databases.primary.start();
  },

  async "promote the database's standby"({ databases, relay }) {
    await databases.primary[Symbol.asyncDispose]();
    databases.primary = databases.standby;
    relay.targetPort = databases.primary.port;
    await databases.primary.query("SELECT pg_promote()");
    databases.standby = await databases.primary.addSynchronousStandby();
  },
};

async function replaceActive(group, signal) {
  const active = await group.active();
  await active.end(signal);
  await group.active([group.otherThan(active)]);
  active.start();
  // One that finds no database at its first start takes the URL for wrong, and exits.
  await group.active();
}

/** Each kind once, and then as many more as were asked for. */
function faultsInOrder() {
  const kinds = Object.keys(FAULTS);
  const numRuns = Number(process.env.FAULTS ?? 0) - kinds.length;
  return numRuns > 0 ? [...kinds, ...fc.sample(fc.constantFrom(...kinds), { seed: SEED, numRuns })] : kinds;
}

const faults = faultsInOrder();

test("through faults of brokers and databases, each message is kept once", {
  timeout: faults.length * 40_000,
}, async () => {
  const databases = { primary: await startPostgres(), standby: undefined };
  onTestFinished(() => Promise.all(Object.values(databases).map((database) => database?.[Symbol.asyncDispose]())));
  databases.standby = await databases.primary.addSynchronousStandby();
  using relay = await startRelay(databases.primary.port);
  await using group = await startGroup(relay.url);
  onTestFailed(() => console.error(group.log()));
  await group.active();

  // One queue is only filled, and shows what was stored. The other is consumed all along.
  await using client = await connect(group.urls);
  const consumed = new Set();
  const unflaggedRepeats = [];
  await client.queue("worked").process(({ body: { id }, redelivered }) => {
    if (consumed.has(id) && !redelivered) unflaggedRepeats.push(id);
    consumed.add(id);
  });
  const sent = [];
  let confirmed = 0;
  let isOver = false;
  const sending = Promise.all(
    Array.from({ length: SENDERS }, async () => {
      while (!isOver) {
        const id = sent.push(sent.length) - 1;
        await Promise.all([client.queue("kept").send({ id }), client.queue("worked").send({ id, PADDING })]);
        confirmed++;
      }
    }),
  );

  for (const fault of faults) {
    await FAULTS[fault]({ group, relay, databases });
    const goal = confirmed + ROUNDS_BETWEEN_FAULTS;
    await Promise.race([sending, vi.waitFor(() => expect(confirmed, fault).toBeGreaterThan(goal), PATIENTLY)]);
  }
  isOver = true;
  await sending;

  await vi.waitFor(() => expect(consumed.size).toBe(sent.length), PATIENTLY);
  expect(unflaggedRepeats).toEqual([]);
  const kept = [];
  for await (const { body } of client.queue("kept").browse()) kept.push(body.id);
  expect(kept).toEqual(sent);
  console.log(`${faults.length} faults, ${2 * sent.length} messages`);
});
