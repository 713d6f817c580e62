import fc from "fast-check";
import { expect, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { PATIENTLY, startPostgres, startRelay } from "./server.ts";

const SEED = Number(process.env.SEED ?? 1);
const PROMOTE = "promote the database's standby";

/** A primary, with a synchronous standby if the faults need one, behind the address that follows the primary. */
export async function startDatabases(faults) {
  const databases = { primary: await startPostgres(), standby: undefined };
  if (faults.includes(PROMOTE)) databases.standby = await databases.primary.addSynchronousStandby();
  const relay = await startRelay(databases.primary.port);
  return {
    databases,
    relay,
    async [Symbol.asyncDispose]() {
      relay[Symbol.dispose]();
      await Promise.all(Object.values(databases).map((database) => database?.[Symbol.asyncDispose]()));
    },
  };
}

export const GROUP_FAULTS = {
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

  async [PROMOTE]({ databases, relay }) {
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

/** Each of `first` once, and then as many more of any kind as were asked for. */
export function faultsInOrder(faults, first = Object.keys(faults)) {
  const numRuns = Number(process.env.FAULTS ?? 0) - first.length;
  const anyKind = fc.constantFrom(...Object.keys(faults));
  return numRuns > 0 ? [...first, ...fc.sample(anyKind, { seed: SEED, numRuns })] : first;
}

/** Consumes all along. A repeat that is not flagged as one was stored twice. */
export async function startWorker(queue) {
  const work = { consumed: new Set(), unflaggedRepeats: [] };
  await queue.process(({ body: { id }, redelivered }) => {
    if (work.consumed.has(id) && !redelivered) work.unflaggedRepeats.push(id);
    work.consumed.add(id);
  });
  return work;
}
