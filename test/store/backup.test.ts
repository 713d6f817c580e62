import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { buffer } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { http, post } from "../admin/support.ts";
import { range, sendAll, takeAll } from "../client/support.ts";
import { FakeClock, RecordingLogger, runProgram, spawnBroker } from "../support/index.ts";
import { blobsIn, hash } from "../support/large-bodies.ts";
import {
  drain,
  exportLines,
  FIRST_SEGMENT,
  fingerprint,
  flipBit,
  importLines,
  joinParts,
  largeLine,
  report,
  scratch,
  sendEach,
  store,
  withBroker,
} from "./support.ts";

const failure = (text: string, status = 1) => ({ status, stderr: expect.stringContaining(text) });

test("a backup of a busy broker has what was confirmed before it, and whole transactions", async () => {
  const path = scratch();
  await using broker = await spawnBroker();
  await using client = await connect(broker.url);
  let committed = 0;
  let isDone = false;
  const commit = async () => {
    const text = `${committed}`.padEnd(2000);
    await client.transaction((tx) => Promise.all([tx.queue("left").send(text), tx.queue("right").send(text)]));
    committed++;
  };
  while (committed < 20) await commit();
  const traffic = (async () => {
    while (!isDone) await commit();
  })();
  const result = await runProgram(["store", "backup", path("backup"), "--url", broker.url]);
  isDone = true;
  await traffic;
  expect(result).toMatchObject({ status: 0 });
  const laterId = Number((await post(broker, "queues/left/messages")).id);

  expect((await store(path("data"), "restore", path("backup"))).status).toBe(0);
  const left = (await drain(path("data"), "left")).map(Number);
  expect(left.length).toBeGreaterThanOrEqual(20);
  expect(left).toEqual(range(left.length));
  expect((await drain(path("data"), "right")).map(Number)).toEqual(left);
  const { id } = await withBroker(path("data"), (_, restored) => post(restored, "queues/left/messages"));
  expect(Number(id)).toBeGreaterThan(laterId + 2 ** 39);
});

test("a stopped broker's backup restores everything, large bodies too", async () => {
  const path = scratch();
  await importLines(path("data"), [largeLine("big", randomBytes(5_000_000))]);
  await withBroker(path("data"), async (client) => {
    await sendEach(client, "a", ["acknowledged", "waiting"]);
    await (await client.queue("a").receive()).ack();
  });
  expect(await report(path("data"), "backup", path("backup"))).toMatchObject({ status: 0, file: path("backup") });
  const restored = await report(path("copy"), "restore", path("backup"));
  expect(restored.summary).toEqual({ queues: 2, subscriptions: 0, messages: 2, largeBodies: 1 });
  expect((await exportLines(path("copy"))).slice(1)).toEqual((await exportLines(path("data"))).slice(1));

  const before = fingerprint(path("copy"));
  expect(await store(path("copy"), "restore", path("backup"))).toMatchObject(failure("is not empty"));
  expect(fingerprint(path("copy"))).toEqual(before);
});

test("a backup that is damaged, cut short, too new or something else restores nothing", async () => {
  const path = scratch();
  await importLines(path("data"), [{ type: "message", destination: "a", body: "hello" }]);
  await store(path("data"), "backup", path("backup"));
  const good = readFileSync(path("backup"));
  const changed = (at: number, value: number) => Buffer.from(good).fill(value, at, at + 1);
  const cases = [
    [changed(good.indexOf("hello"), 0), "fails its checksum"],
    [changed(12, 0xff), "fails its checksum"],
    [good.subarray(0, -15), "cut short"],
    [Buffer.concat([good, good]), "more follows"],
    [changed(9, 2), "format version 2"],
    [Buffer.from('{"type":"header","version":1}\n'), "not a Posthorn backup"],
  ] as const;
  for (const [bytes, cause] of cases) {
    writeFileSync(path("bad"), bytes);
    expect(await store(path("copy"), "restore", path("bad"))).toMatchObject(failure(cause));
    expect(readdirSync(path("copy"))).toEqual(["posthorn.lock"]);
  }
  expect((await runProgram(["store", "restore", "-", "--data", path("copy")], { input: good })).status).toBe(0);
});

test("a backup that fails says why, and leaves the one before it", async () => {
  const path = scratch();
  await importLines(path("data"), [{ type: "message", destination: "a", body: "hello" }]);
  writeFileSync(path("backup"), "yesterday's");
  await using broker = await spawnBroker({ data: path("data") });
  const backUp = (...args) => runProgram(["store", "backup", ...args, "--url", broker.url]);
  expect(await backUp(path("backup"), "--data", path("data"))).toMatchObject(failure("not both", 2));
  expect(await backUp(path("data"))).toMatchObject(failure("not an ordinary file", 2));
  expect(await backUp(path("missing", "backup"))).toMatchObject(failure("cannot be written"));

  flipBit(path("data", FIRST_SEGMENT), "hello");
  expect(await backUp(path("backup"))).toMatchObject(failure(`${FIRST_SEGMENT} is damaged`));
  expect(readFileSync(path("backup"), "utf8")).toBe("yesterday's");
  expect(readdirSync(path())).toEqual(["backup", "data"]);
});

/** Begins a backup that is too large for the socket's buffers, and then empties the broker. */
async function duringBackup(work) {
  const path = scratch();
  const body = randomBytes(5_000_000);
  await importLines(path("data"), [largeLine("big", body)]);
  const [clock, logger] = [new FakeClock(), new RecordingLogger()];
  const scene = async (client, broker) => {
    await sendAll(client.queue("a"), Array(40).fill("x".repeat(1_000_000)));
    const sent = request({ host: "127.0.0.1", port: broker.port, method: "POST", path: "/api/v1/store/backup" });
    const [response] = await once(sent.on("error", () => {}).end(), "response");
    await takeAll(client.queue("a"));
    await http(broker, "DELETE queues/big");
    await sendEach(client, "later", ["1", "2", "3", "4", "5"]);
    expect(blobsIn(path("data"))).toHaveLength(1);
    await work({ response, clock, logger, path, body });
    await vi.waitFor(() => expect(blobsIn(path("data"))).toEqual([]), 10_000);
  };
  await withBroker(path("data"), scene, { clock, logger });
  // A running broker keeps a dropped segment's file to write over.
  expect(existsSync(path("data", FIRST_SEGMENT))).toBe(false);
}

test("what a backup still needs is kept until it ends, and then reclaimed", async () => {
  await duringBackup(async ({ response, path, body }) => {
    writeFileSync(path("backup"), await buffer(response));
    expect((await report(path("copy"), "restore", path("backup"))).summary).toMatchObject({ messages: 41, queues: 2 });
    expect(hash(joinParts(await exportLines(path("copy"))))).toBe(hash(body));
  });
}, 90_000);

test("a reader that stalls is hung up on, and keeps nothing from being reclaimed", async () => {
  await duringBackup(async ({ response, clock, logger }) => {
    await vi.waitFor(() => {
      clock.advance(60_000);
      expect(JSON.stringify(logger.lines)).toContain("stalled");
    }, 10_000);
    await expect(buffer(response)).rejects.toThrow();
  });
}, 90_000);

test("a reader that hangs up keeps nothing from being reclaimed", async () => {
  await duringBackup(({ response }) => response.destroy());
}, 90_000);
