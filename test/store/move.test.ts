import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { FORMATS } from "../../src/broker.ts";
import { startBroker } from "../../src/index.ts";
import { NodeDisk } from "../../src/store/disk/node-disk.ts";
import { FileLog } from "../../src/store/log/file-log.ts";
import { moveStore } from "../../src/store/tools/move.ts";
import { blobsIn } from "../support/large-bodies.ts";
import { RecordingLogger } from "../support/recording-logger.ts";
import { drain, flipBit, scratch, sendEach, store, withBroker } from "./support.ts";

const placeAt = (data: string) => ({ disk: new NodeDisk(data), logger: new RecordingLogger(), formats: FORMATS });
const move = (from: string, to: string) => moveStore(placeAt(from), placeAt(to), false);

/** What a broker finds there, without taking it; nothing if it refuses to start. */
const waitingIn = (data: string) =>
  withBroker(data, async (client) => {
    const bodies = [];
    for await (const { body } of client.queue("q").browse()) bodies.push(body);
    return bodies;
  }).catch((error) => {
    if (error.code !== "STORE_MOVED") throw error;
    return [];
  });

test("wherever a move is interrupted, at most one store serves the messages, and a second run finishes it", async () => {
  const realAppend = FileLog.prototype.append;
  const append = vi.spyOn(FileLog.prototype, "append");
  onTestFinished(() => append.mockRestore());

  let interruptions = 0;
  // Appends come in pairs, of records and a seal.
  for (let allowed = 0; ; allowed += 2) {
    const path = scratch();
    await withBroker(path("from"), (client) => sendEach(client, "q", ["a", "b"]));
    let left = allowed;
    append.mockImplementation(function (batch, startSegment, done) {
      if (left-- > 0) realAppend.call(this, batch, startSegment, done);
      else queueMicrotask(() => done(new Error("Interrupted")));
    });
    const error = await move(path("from"), path("to")).then(
      () => undefined,
      (error) => error,
    );
    append.mockImplementation(realAppend);
    if (error === undefined) break;
    expect(error.message).toBe("Interrupted");
    interruptions++;

    expect([[], ["a", "b"]]).toContainEqual([...(await waitingIn(path("from"))), ...(await waitingIn(path("to")))]);
    await move(path("from"), path("to")).catch(async (error) => {
      // Looking at a target that was still empty has made the queue there.
      expect([error.code, allowed <= 2]).toEqual(["IN_USE", true]);
      await move(path("from"), path("other"));
    });
    await expect(startBroker({ data: path("from") })).rejects.toThrow("This store was moved to");
    expect(await waitingIn(path(existsSync(path("other")) ? "other" : "to"))).toEqual(["a", "b"]);
  }
  expect(interruptions).toBeGreaterThanOrEqual(6);
});

test("a damaged large body ends the move, with the source in use and the target empty", async () => {
  const path = scratch();
  await withBroker(path("from"), (client) => sendEach(client, "q", ["small", "x".repeat(5_000_000)]));
  flipBit(join(path("from"), blobsIn(path("from"))[0]), 3_000_000);
  await expect(move(path("from"), path("to"))).rejects.toMatchObject({ code: "STORE_DAMAGED" });
  expect(blobsIn(path("to"))).toEqual([]);
  expect(await drain(path("to"), "q")).toEqual([]);
  await withBroker(path("from"), async (client) => expect((await client.queue("q").receive()).body).toBe("small"));
});

test("a store is moved only once, and a mistyped URL is not taken for a directory", async () => {
  const path = scratch();
  await withBroker(path("from"), (client) => sendEach(client, "q", ["a"]));
  const mistyped = await store(path("from"), "move", "postgress://me:hush@127.0.0.1/db");
  expect(mistyped).toMatchObject({
    status: 2,
    stderr: "error: The target must be a directory or a postgres:// URL.\n",
  });
  await expect(move(path("from"), path("from"))).rejects.toMatchObject({ code: "STORE_LOCKED" });

  await move(path("from"), path("to"));
  for (const target of ["to", "twin"]) {
    await expect(move(path("from"), path(target))).rejects.toThrow(`was moved to ${path("to")}`);
  }
  expect(existsSync(path("twin"))).toBe(false);
});

test("a backup of the source can be restored, started and moved again", async () => {
  const path = scratch();
  await withBroker(path("from"), (client) => sendEach(client, "q", ["a"]));
  await move(path("from"), path("to"));

  expect((await store(path("from"), "backup", path("backup"))).status).toBe(0);
  expect((await store(path("restored"), "restore", path("backup"))).status).toBe(0);

  expect(await waitingIn(path("restored"))).toEqual(["a"]);
  await move(path("restored"), path("further"));
  expect([await waitingIn(path("restored")), await waitingIn(path("further"))]).toEqual([[], ["a"]]);
});
