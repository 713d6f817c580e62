import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { MAX_BLOB_CHUNK_BYTES } from "../../src/store/log/blobs.ts";
import { openAndList } from "./batches.ts";
import { readBlob, writeBlob } from "./blobs.ts";

const DURABLE = { durable: true, compress: false };

/** What the blobs of every log do. `makeStore` gives a log, and a way to the log that is found after a crash. */
export function testBlobs(makeStore) {
  async function openEmpty(seed = 1) {
    const { log, crash } = makeStore(seed);
    let current = log;
    onTestFinished(() => current.close());
    await openAndList(log);
    const restart = async () => {
      current = await crash();
      await openAndList(current);
      return current.blobs;
    };
    return { log, blobs: log.blobs, restart };
  }

  test.each([false, true])("come back chunk by chunk, with compression %s", async (compress) => {
    const { blobs } = await openEmpty();
    const chunks = [Buffer.from("a"), randomBytes(MAX_BLOB_CHUNK_BYTES), Buffer.alloc(MAX_BLOB_CHUNK_BYTES, "text ")];
    await writeBlob(blobs, 7, chunks, { durable: false, compress });
    expect((await readBlob(blobs, 7)).map((chunk, index) => chunk.equals(chunks[index]))).toEqual([true, true, true]);
  });

  test("may be empty, skip an empty chunk and split an overlong one", async () => {
    const { blobs } = await openEmpty();
    await writeBlob(blobs, 0, []);
    await writeBlob(blobs, 2 ** 50, [Buffer.alloc(0), Buffer.alloc(MAX_BLOB_CHUNK_BYTES + 1)]);
    expect(await blobs.list()).toEqual([0, 2 ** 50]);
    expect(await readBlob(blobs, 0)).toEqual([]);
    expect((await readBlob(blobs, 2 ** 50)).map(({ length }) => length)).toEqual([MAX_BLOB_CHUNK_BYTES, 1]);
  });

  test("do not hold on to the writer's buffer", async () => {
    const { blobs } = await openEmpty();
    const buffer = Buffer.from("one");
    const writer = blobs.create(1, DURABLE);
    await writer.append(buffer);
    await writer.append(buffer.fill("two"));
    await writer.finish();
    expect((await readBlob(blobs, 1)).map(String)).toEqual(["one", "two"]);
  });

  test("are listed until deleted, and are damaged if unfinished or missing", async () => {
    const { blobs } = await openEmpty();
    const writer = blobs.create(1, DURABLE);
    await writer.append(Buffer.from("half"));
    await writer.abandon();
    expect(await blobs.list()).toEqual([1]);
    await expect(readBlob(blobs, 1)).rejects.toMatchObject({ code: "STORE_DAMAGED" });
    await blobs.delete(1);
    await blobs.delete(1);
    expect(await blobs.list()).toEqual([]);
    await expect(readBlob(blobs, 1)).rejects.toMatchObject({ code: "STORE_DAMAGED" });
  });

  test("survive a power cut once finished, and are never taken for whole before", async () => {
    for (let seed = 1; seed <= 10; seed++) {
      const { blobs, restart } = await openEmpty(seed);
      const chunks = [randomBytes(3000), randomBytes(700)];
      await writeBlob(blobs, 1, chunks);
      await blobs.create(2, DURABLE).append(chunks[0]);
      const after = await restart();
      expect(await readBlob(after, 1)).toEqual(chunks);
      await expect(readBlob(after, 2)).rejects.toMatchObject({ code: "STORE_DAMAGED" });
    }
  });

  test("written and read by many at once do not mix", async () => {
    const { blobs, restart } = await openEmpty();
    const contents = Array.from({ length: 40 }, () => [randomBytes(600), randomBytes(900)]);
    await Promise.all(contents.map((chunks, id) => writeBlob(blobs, id, chunks)));
    const after = await restart();
    expect(await Promise.all(contents.map((_, id) => readBlob(after, id)))).toEqual(contents);
  });

  test("finish what is under way when the log closes, and do nothing afterwards", async () => {
    const { log, blobs } = await openEmpty();
    const [finished, late] = [blobs.create(1, DURABLE), blobs.create(2, DURABLE)];
    await finished.append(Buffer.from("kept"));
    await late.append(Buffer.from("half"));
    const finishing = finished.finish();
    await log.close();
    await blobs.delete(1);
    await expect(blobs.list()).rejects.toMatchObject({ code: "CLOSED" });
    await expect(blobs.open(1).read()).rejects.toMatchObject({ code: "CLOSED" });
    await expect(writeBlob(blobs, 3, [])).rejects.toMatchObject({ code: "CLOSED" });

    await openAndList(log);
    await finishing;
    await expect(late.finish()).rejects.toMatchObject({ code: "CLOSED" });
    await late.abandon();
    expect(await blobs.list()).toEqual([1, 2]);
    expect((await readBlob(blobs, 1)).map(String)).toEqual(["kept"]);
  });

  test("let a reader be closed during a read", async () => {
    const { blobs } = await openEmpty();
    await writeBlob(blobs, 1, [Buffer.from("a")]);
    const reader = blobs.open(1);
    const [chunk] = await Promise.all([reader.read(), reader.close()]);
    expect(Buffer.from(chunk).toString()).toBe("a");
    await expect(reader.read()).rejects.toMatchObject({ code: "CLOSED" });
  });
}
