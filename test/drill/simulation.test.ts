import { createHash, type Hash } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { DeclaredQueues } from "../../src/core/declared/declared-queues.ts";
import { Exchanges } from "../../src/core/exchanges/exchanges.ts";
import { QueueInbox } from "../../src/core/inboxes/inbox.ts";
import { HostInboxes } from "../../src/core/inboxes/inboxes.ts";
import { DeliveryMark } from "../../src/core/queue/delivery-mark.ts";
import { Retained } from "../../src/core/routing/retained.ts";
import { Router } from "../../src/core/routing/router.ts";
import { Sequences } from "../../src/core/routing/sequences.ts";
import { PreparedBranch } from "../../src/core/xa/prepared-branch.ts";
import { CRASHES_PER_SEED, runDrill } from "../../src/drill/drill.ts";
import { BatchWriter } from "../../src/store/batch-writer.ts";
import { Compactor } from "../../src/store/compactor.ts";
import { SimulatedContent } from "../../src/store/disk/simulated-content.ts";
import { IdSequence } from "../../src/store/id-sequence.ts";
import { Journal } from "../../src/store/journal.ts";
import { JournalledSpace } from "../../src/store/journalled-space.ts";
import { LargeBodies, StoredBody } from "../../src/store/large-bodies.ts";

const SEEDS_PER_TEST = 50;
const CRASHES = SEEDS_PER_TEST * CRASHES_PER_SEED;

vi.setConfig({ testTimeout: 120_000 });

test.for([1, 51, 101, 151])("every promise is kept through the crashes of 50 seeds from %i", async (seed) => {
  const { failure, tally } = await runDrill({ seed, crashes: CRASHES });

  expect(failure).toBeUndefined();
  expect(tally.crashes).toBe(CRASHES);
  for (const count of Object.values(tally)) expect(count).toBeGreaterThan(10);
});

test("the same seed writes the same bytes in the same order, and another seed does not", async () => {
  const { change } = SimulatedContent.prototype;
  let writes: Hash;
  replace(SimulatedContent, "change", function (position, bytes) {
    writes.update(`${position}:`).update(bytes ?? "");
    return change.call(this, position, bytes);
  });
  async function story(seed: number) {
    writes = createHash("sha256");
    return [(await runDrill({ seed, crashes: 50 })).tally, writes.digest("hex")];
  }

  const first = await story(7);
  expect(await story(8)).not.toEqual(first);
  expect(await story(7)).toEqual(first);
});

test("a disk that ignores syncs fails the drill, and the command that is given repeats the failure", async () => {
  const { failure } = await runDrill({ seed: 1, crashes: CRASHES, ignoreSyncs: true });

  const [, seed, crashes] = /^posthorn store drill --seed (\d+) --crashes (\d+)$/.exec(failure.replay);
  const again = await runDrill({ seed: Number(seed), crashes: Number(crashes), ignoreSyncs: true });
  expect(again.failure).toEqual(failure);
});

function replace(type, method, implementation) {
  const original = type.prototype[method];
  type.prototype[method] = implementation;
  onTestFinished(() => {
    type.prototype[method] = original;
  });
}

/** Replaces the inner method only for the calls that the outer one makes. */
function within(outerType, outerMethod, innerType, innerMethod, implementation) {
  const [outer, inner] = [outerType.prototype[outerMethod], innerType.prototype[innerMethod]];
  replace(outerType, outerMethod, function (...args) {
    innerType.prototype[innerMethod] = implementation;
    try {
      return outer.apply(this, args);
    } finally {
      innerType.prototype[innerMethod] = inner;
    }
  });
}

const SABOTAGE = {
  "confirms do not wait for the sync": [
    () => replace(Journal, "afterSync", (callback) => queueMicrotask(callback)),
    /it was (confirmed|committed)|was delivered|id \d+ was given out/,
  ],
  "delivery does not wait for its mark": [() => replace(DeliveryMark, "allows", () => true), /not marked/],
  "a large body is deleted before its acknowledgement is synced": [
    () => within(StoredBody, "release", BatchWriter, "afterSync", queueMicrotask),
    /large body/,
  ],
  "a change may be split between batches": [
    () => replace(BatchWriter, "atomically", (change) => change()),
    /after a restart|had left for good|no end to waiting/,
  ],
  "acknowledgements are not written": [() => replace(JournalledSpace, "recordRemoval", () => {}), /had left|is there/],
  "compaction forgets the counts and times of what it moves": [
    () => within(JournalledSpace, "rewrite", JournalledSpace, "update", () => {}),
    /failed attempts|before its time|not marked|no end to waiting|is there after a restart/,
  ],
  "nothing is compacted": [() => replace(Compactor, "consider", () => {}), /journal still takes/],
  "large bodies are never deleted": [() => replace(LargeBodies, "delete", () => {}), /left behind/],
  "a binding is not stored": [() => within(Exchanges, "bind", Journal, "put", () => {}), /the binding .* is missing/],
  "an unbinding is not stored": [
    () => within(Exchanges, "unbind", Journal, "delete", () => {}),
    /the binding .* is there/,
  ],
  "a restart forgets a queue's dead-letter exchange": [
    () => replace(DeclaredQueues, "start", () => {}),
    /dlq\.tasks|parked|alerts/,
  ],
  "the removal of a filter is not stored": [
    () => within(QueueInbox, "unsubscribe", Journal, "delete", () => {}),
    /the filter .* is there/,
  ],
  "a note may be parted from its send": [
    () => {
      const { post } = Router.prototype;
      replace(Router, "post", function (route, afterSync) {
        const { onRouted } = route.message;
        route.message.onRouted = undefined;
        const waits = post.call(this, route, afterSync);
        onRouted?.(route.message, true);
        return waits;
      });
    },
    /A send to topic:readings.* the note/,
  ],
  "a note may be parted from its acknowledgement": [
    () => replace(HostInboxes, "atomically", (change) => change()),
    /An acknowledgement with a note|inbox:meter.* is missing/,
    // Few seeds part the two, so the search starts at one that does.
    89,
  ],
  "a retained message is not cleared": [() => replace(Retained, "clear", () => 0), /lamps|inbox:panel/],
  "a restart forgets what a prepared branch has received": [
    () => {
      const { store } = PreparedBranch;
      const spy = vi.spyOn(PreparedBranch, "store");
      onTestFinished(() => spy.mockRestore());
      spy.mockImplementation((parts, xid, work) => {
        const unlocked = work.settlements.map(({ delivery, outcome }) => ({ delivery, outcome: outcome.bind(null) }));
        return store(parts, xid, { ...work, settlements: unlocked });
      });
    },
    /xa\.source/,
  ],
  "a settled branch stays in the journal": [
    () => within(PreparedBranch, "rollback", Journal, "deleteTable", () => {}),
    /prepared:/,
  ],
  "a producer's numbers are not stored": [() => within(Sequences, "remember", Journal, "put", () => {}), /numbered/],
  "ids start again": [
    () =>
      replace(IdSequence, "next", function () {
        this.count = (this.count ?? 0) + 1;
        return this.count;
      }),
    /id \d+ was given out/,
  ],
};

test.for(Object.keys(SABOTAGE))("the drill fails when %s", async (fault) => {
  const [sabotage, problem, seed = 1] = SABOTAGE[fault];
  sabotage();

  expect((await runDrill({ seed, crashes: 10 * CRASHES })).failure?.problem).toMatch(problem);
});
