import { expect, onTestFailed, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { faultsInOrder, GROUP_FAULTS, startDatabases, startWorker } from "./faults.ts";
import { startGroup } from "./group.ts";
import { PATIENTLY } from "./server.ts";

const SENDERS = 4;
const ROUNDS_BETWEEN_FAULTS = 40;
/** Enough bytes that segments are dropped and copied as the run goes on. */
const PADDING = "x".repeat(40_000);

const faults = faultsInOrder(GROUP_FAULTS);

test("through faults of brokers and databases, each message is kept once", {
  timeout: faults.length * 40_000,
}, async () => {
  await using store = await startDatabases(faults);
  const { databases, relay } = store;
  await using group = await startGroup(relay.url);
  onTestFailed(() => console.error(group.log()));
  await group.active();

  // One queue is only filled, and shows what was stored. The other is consumed all along.
  await using client = await connect(group.urls);
  const { consumed, unflaggedRepeats } = await startWorker(client.queue("worked"));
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
    await GROUP_FAULTS[fault]({ group, relay, databases });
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
