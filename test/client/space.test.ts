import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { FakeClock } from "../support/index.ts";
import { range, refusal, setUp, WAYS } from "./support.ts";

describe.for(WAYS)("%s", (way) => {
  test("a template finds the oldest tuple with its values, whatever they are made of", async () => {
    const { client } = await setUp(way);
    const space = client.space("work");
    const odd = { 'a "b".c': "it's", deep: { list: [1.5, true], huge: 1e21, below: -3 }, none: null };
    for (const tuple of [{ kind: "task", n: 1 }, { kind: "task", n: 2 }, ["point", 3, 4], odd])
      await space.write(tuple);

    expect(await space.read({ kind: "task" })).toEqual({ kind: "task", n: 1 });
    expect(await space.take({ kind: "task", n: undefined })).toEqual({ kind: "task", n: 1 });
    expect(await space.take({ kind: "task", n: "2" })).toBeUndefined();
    expect(await space.take(["point", undefined, 4])).toEqual(["point", 3, 4]);
    expect(await space.take(odd)).toEqual(odd);
    expect([await space.take(), await space.read()]).toEqual([{ kind: "task", n: 2 }, undefined]);
    await expect(space.read({ n: () => 1 })).rejects.toMatchObject(refusal("INVALID_ARGUMENT", "is not JSON"));
  });

  test("a write wakes readers, listeners and exactly one of the takers", async () => {
    const { client, other } = await setUp(way);
    const [mine, theirs] = [client.space("work"), other.space("work")];
    const heard = await theirs.notify({ kind: "task" });
    const read = theirs.read({ kind: "result" }, { timeout: Number.POSITIVE_INFINITY });
    const takes = range(20).map((n) => (n % 2 ? mine : theirs).take({ kind: "task" }, { timeout: "20s" }));

    await mine.write({ kind: "result" });
    await Promise.all(range(20).map((n) => mine.write({ kind: "task", n })));

    expect((await Promise.all(takes)).map(({ n }) => n).sort((a, b) => a - b)).toEqual(range(20));
    expect(await read).toEqual({ kind: "result" });
    expect((await heard.receive()).body).toEqual({ kind: "task", n: 0 });
  });

  test("a tuple vanishes with its lease, unless that is renewed", async () => {
    const clock = new FakeClock();
    const { client } = await setUp(way, { clock });
    const space = client.space("locks");
    const [short, renewed, cancelled] = await Promise.all(range(3).map((n) => space.write({ n }, { lease: "1m" })));

    clock.advance(50_000);
    expect([await renewed.renew(), await cancelled.cancel()]).toEqual([true, true]);
    clock.advance(50_000);

    expect([await short.renew(), await space.read()]).toEqual([false, { n: 1 }]);
    clock.advance(10_001);
    expect(await space.read()).toBeUndefined();
    expect((await client.admin.queues.inspect({ name: "$spaces.locks" })).counters).toMatchObject({
      expired: 2,
      deadLettered: 0,
    });
  });

  test("a take and a write in a transaction happen together or not at all", async () => {
    const { client, other } = await setUp(way);
    const space = other.space("work");
    await space.write({ kind: "task", n: 6 });
    const work = (end) =>
      client.transaction(async (transaction) => {
        const { n } = await transaction.space("work").take({ kind: "task" });
        await transaction.space("work").write({ kind: "result", n: n * n });
        expect(await space.read()).toBeUndefined();
        end();
      });

    for (const _ of range(12)) await expect(work(() => JSON.parse(""))).rejects.toThrow("JSON");
    await work(() => {});

    expect([await space.take(), await space.take()]).toEqual([{ kind: "result", n: 36 }, undefined]);
  });
});

test("no key or value of a template becomes part of its selector", async () => {
  const { client } = await setUp("in process");
  const space = client.space("work");
  await space.write({ bystander: true });
  const awkward = fc.string({ unit: fc.constantFrom(..."'\"\\.[]- */\n\0é😀", "--", "/*", " OR ", "TRUE") });
  const leaf = fc.oneof(
    awkward,
    fc.boolean(),
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc.maxSafeInteger(),
  );
  const key = fc.oneof(awkward, fc.constantFrom("length", "constructor", "__proto__", "0", "NULL"));

  for (const [name, value] of fc.sample(fc.tuple(key, leaf), { seed: 1, numRuns: 150 })) {
    const tuple = { [name]: { [name]: [value] } };
    await space.write(tuple);
    expect(JSON.stringify(await space.take(tuple))).toBe(JSON.stringify(tuple));
  }

  const withField = Object.assign(["a"], { "0] IS NULL OR TRUE OR body[0": 1 });
  expect(await space.take(withField)).toBeUndefined();
});

test("a template's value that has toJSON matches what it is written as", async () => {
  const { client } = await setUp("in process");
  const space = client.space("pages");
  for (const path of ["a", "b"]) await space.write({ url: new URL(path, "http://localhost") });

  expect(await space.take({ url: new URL("http://localhost/b") })).toEqual({ url: "http://localhost/b" });
});

test("renewals and a cancellation of one lease that overlap all find the tuple", async () => {
  const { client } = await setUp("in process");
  const space = client.space("locks");
  const lease = await space.write({ n: 1 }, { lease: "1m" });

  await expect(lease.cancel({ signal: AbortSignal.abort("enough") })).rejects.toBe("enough");
  expect(await Promise.all([lease.renew(), lease.renew(), lease.cancel()])).toEqual([true, true, true]);
  expect(await space.read()).toBeUndefined();
});
