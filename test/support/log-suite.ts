import { expect, onTestFinished, test } from "vitest";
import { BATCH_HEADER_BYTES } from "../../src/store/log/log.ts";
import { append, batchOf, openAndList, readText, textOf } from "./batches.ts";

/** What every log does. `makeStore` makes an empty store, and gives a function that makes logs over it. */
export function testLog(makeStore) {
  async function openEmpty() {
    const makeLog = makeStore();
    const log = makeLog();
    onTestFinished(() => log.close());
    expect(await openAndList(log)).toEqual([]);
    const reopen = async () => {
      await log.close();
      return openAndList(log);
    };
    return { log, reopen, makeLog };
  }

  test("starts empty, and stays so when nothing is appended", async () => {
    const { log, reopen } = await openEmpty();
    expect(await reopen()).toEqual([]);
    expect([log.end, log.segmentStarts]).toEqual([0, []]);
  });

  test("shows every batch again in order, seals too, and goes on where it ended", async () => {
    const { log, reopen } = await openEmpty();
    const written = [await append(log, "a"), await append(log, ""), await append(log, "bc", true)];
    expect(written.map(({ offset }) => offset)).toEqual([0, BATCH_HEADER_BYTES + 1, 2 * BATCH_HEADER_BYTES + 1]);
    expect(await reopen()).toEqual(written);
    expect(log.end).toBe(3 * BATCH_HEADER_BYTES + 3);

    written.push(await append(log, "d"), await append(log, "", true));
    expect(await reopen()).toEqual(written);
    expect(log.segmentStarts).toEqual([0, written[2].offset, written[4].offset]);
  });

  test("moves its end within the call, and reports later", async () => {
    const { log } = await openEmpty();
    const events = [];
    await new Promise((resolve) => {
      log.append(batchOf("a"), true, () => resolve(events.push("done")));
      events.push(log.end, [...log.segmentStarts]);
    });
    expect(events).toEqual([BATCH_HEADER_BYTES + 1, [0], "done"]);
  });

  test("keeps a batch whose buffer is used again once it is durable", async () => {
    const { log, reopen } = await openEmpty();
    const batch = batchOf("kept");
    await new Promise((resolve) => log.append(batch, false, resolve));
    batch.fill(0);
    expect((await reopen()).map(({ text }) => text)).toEqual(["kept"]);
  });

  test("keeps batches of any size, wherever they fall", async () => {
    const { log, reopen } = await openEmpty();
    const written = [];
    for (const size of [4 * 2 ** 20 - 40, 1, 9 * 2 ** 20, 3 * 2 ** 20, 2 * 2 ** 20, 0]) {
      written.push(await append(log, String(written.length).repeat(size)));
    }
    const seen = await reopen();
    expect(seen.map(({ offset }) => offset)).toEqual(written.map(({ offset }) => offset));
    expect(seen.every(({ text }, index) => text === written[index].text)).toBe(true);
  });

  test("reads a run of batches", async () => {
    const { log } = await openEmpty();
    await append(log, "first segment");
    await append(log, "skipped", true);
    const { offset } = await append(log, "one");
    await append(log, "two");
    const run = new Uint8Array(log.end - offset);
    await log.read(offset, run);
    expect([textOf(run.subarray(0, run.length / 2)), textOf(run.subarray(run.length / 2))]).toEqual(["one", "two"]);
  });

  test("serves many reads of many segments at once", async () => {
    const { log } = await openEmpty();
    const written = [];
    for (let index = 0; index < 30; index++) written.push(await append(log, `batch ${index}`, index % 2 === 0));
    const texts = await Promise.all(written.map((batch) => readText(log, batch)));
    expect(texts).toEqual(written.map(({ text }) => text));
  });

  test("refuses to read anything but whole batches of one segment", async () => {
    const { log } = await openEmpty();
    await append(log, "a");
    await append(log, "b", true);
    const size = BATCH_HEADER_BYTES + 1;
    await expect(log.read(0, new Uint8Array(size - 1))).rejects.toThrow();
    await expect(log.read(1, new Uint8Array(size - 1))).rejects.toThrow();
    await expect(log.read(0, new Uint8Array(2 * size))).rejects.toThrow();
    await expect(log.read(log.end, new Uint8Array(size))).rejects.toThrow();
  });

  test("drops segments at once, and for good with the next append", async () => {
    const { log, reopen } = await openEmpty();
    const [old, kept] = [await append(log, "old"), await append(log, "kept", true)];
    log.dropBefore(kept.offset);
    expect(log.segmentStarts).toEqual([kept.offset]);
    await expect(readText(log, old)).rejects.toThrow();
    expect(await reopen()).toEqual([old, kept]);

    log.dropBefore(kept.offset);
    const seal = await append(log, "");
    expect(await reopen()).toEqual([kept, seal]);
  });

  test("does not take an append that was already under way as making a drop durable", async () => {
    const { log, reopen } = await openEmpty();
    const old = await append(log, "old");
    const appending = append(log, "new", true);
    log.dropBefore(log.segmentStarts[1]);
    const written = [old, await appending];
    expect(await reopen()).toEqual(written);
  });

  test("finishes the reads of a segment that is dropped and written over meanwhile", async () => {
    const { log } = await openEmpty();
    const old = await append(log, "old");
    await append(log, "new", true);
    const reads = Promise.all(Array.from({ length: 200 }, () => readText(log, old)));
    for (let round = 0; round < 4; round++) {
      log.dropBefore(log.segmentStarts.at(-1));
      await append(log, "more");
      await append(log, "newer", true);
    }
    expect(new Set(await reads)).toEqual(new Set(["old"]));
  });

  test("waits for an append when closing, and takes none afterwards", async () => {
    const { log, reopen } = await openEmpty();
    const appending = append(log, "last");
    await log.close();
    await expect(append(log, "late")).rejects.toMatchObject({ code: "CLOSED" });
    expect(await reopen()).toEqual([await appending]);
  });

  test("has one owner at a time", async () => {
    const { log, makeLog } = await openEmpty();
    const second = makeLog();
    await expect(openAndList(second)).rejects.toMatchObject({ code: "STORE_LOCKED" });
    const written = [await append(log, "undisturbed")];
    await log.close();
    expect(await openAndList(second)).toEqual(written);
    await second.close();
  });

  test("passes on what the visitor throws, and can be opened again", async () => {
    const { log } = await openEmpty();
    const written = [await append(log, "a")];
    await log.close();
    const refusal = new Error("unknown record");
    const refuse = () => {
      throw refusal;
    };
    await expect(log.open(refuse)).rejects.toBe(refusal);
    expect(await openAndList(log)).toEqual(written);
  });
}
