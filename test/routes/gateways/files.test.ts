import { appendFileSync, readFileSync, renameSync, rmSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { prepareSource } from "../../../src/routes/endpoints/index.ts";
import { bodies } from "../../client/support.ts";
import { FakeClock } from "../../support/index.ts";
import { scratchPath } from "../../support/scratch-directory.ts";
import { startRoutes } from "../support.ts";
import { AT_ONCE, folderSuite, put } from "./folder-suite.ts";
import { lastErrorOf, namesIn, startFrom, startTo } from "./support.ts";

describe("a local folder", () => {
  folderSuite("files", () => {
    const path = scratchPath();
    return { path, settings: { folder: path } };
  });
});

/** Lets time pass in small steps, so that the route keeps up. */
const passing = (clock, look) => () => {
  clock.advance(500);
  return look();
};

test("a file that is still growing is left until it has stayed the same", async () => {
  const folder = scratchPath();
  const clock = new FakeClock();
  writeFileSync(join(folder, "growing.txt"), "");
  writeFileSync(join(folder, "still.txt"), "still");
  const rig = await startFrom({ files: { folder, every: "1s", unchangedFor: "5s" } }, { clock });

  const grow = () => appendFileSync(join(folder, "growing.txt"), "x") ?? namesIn(join(folder, "done"));
  await expect.poll(passing(clock, grow)).toEqual(["still.txt"]);
  appendFileSync(join(folder, "growing.txt"), "end");

  await expect.poll(passing(clock, () => namesIn(folder))).toEqual(["done"]);
  expect(bodies(await rig.take(2))).toEqual(["still", expect.stringMatching(/^x+end$/)]);
});

test("a crash before the move makes no double even when the broker has been down for days", async () => {
  const folder = scratchPath();
  const clock = new FakeClock();
  put(folder, "a.txt", "once");
  put(folder, "done", "in the way");
  const rig = await startFrom({ files: { folder, match: "*.txt", unchangedFor: 0 } }, { clock });
  await expect.poll(lastErrorOf(rig)).toContain("cannot be cleared away");

  await rig.crash();
  clock.jump(3 * 86_400_000);
  rmSync(join(folder, "done"));

  await expect.poll(passing(clock, () => namesIn(folder))).toEqual(["done"]);
  put(folder, "b.txt", "next");
  await expect.poll(passing(clock, () => namesIn(folder))).toEqual(["done"]);
  expect(bodies(await rig.take(2))).toEqual(["once", "next"]);
});

test("a new file is noticed without waiting for the next look, and one that is put back is taken again", async () => {
  const folder = scratchPath();
  put(folder, "a.txt", "again");
  const rig = await startFrom({ files: { folder, every: "1d", unchangedFor: 0 } });
  await expect.poll(() => namesIn(folder)).toEqual(["done"]);

  renameSync(join(folder, "done", "a.txt"), join(folder, "a.txt"));

  expect(bodies(await rig.take(2))).toEqual(["again", "again"]);
});

test("a file that changes while it is read is not stored", async () => {
  const folder = scratchPath();
  put(folder, "a.txt", "half");
  const stop = new AbortController();
  const source = await prepareSource({ files: { folder, every: 1000, unchangedFor: 0, delete: false } }, "from");
  let trouble: Error;

  await source.run({
    signal: stop.signal,
    scheduler: { now: Date.now },
    state: { get: () => undefined, entries: () => [] },
    pause: async () => {},
    async accept([{ body }]) {
      for await (const piece of body) if (String(piece) === "half") appendFileSync(join(folder, "a.txt"), " more");
    },
    report(error) {
      trouble = error;
      stop.abort();
    },
  });

  expect(trouble.message).toContain("It changed while it was being read");
  expect(namesIn(folder)).toEqual(["a.txt"]);
});

test.runIf(process.platform === "linux")("a name that is not UTF-8 is reported as that", async () => {
  const folder = scratchPath();
  writeFileSync(Buffer.concat([Buffer.from(folder), Buffer.from("/café.csv", "latin1")]), "x");

  await expect.poll(lastErrorOf(await startFrom({ files: { folder, ...AT_ONCE } }))).toContain("not in UTF-8");
});

test.runIf(process.platform === "linux")("nothing is written under a file's final name", async () => {
  const folder = scratchPath();
  const events = [];
  const watcher = watch(folder, (event, name) => events.push(`${event} ${name}`));
  onTestFinished(() => watcher.close());
  const rig = await startTo({ files: { folder, name: "a.txt" } });

  await rig.send("whole");

  await expect.poll(() => events.at(-1)).toBe("rename a.txt");
  expect(events.filter((event) => event.startsWith("change"))).toContainEqual(expect.stringMatching(/ \..*\.tmp$/));
  expect(events).not.toContain("change a.txt");
});

test("a file keeps its name and its bytes from one folder to another", async () => {
  const [inbox, outbox] = [scratchPath(), join(scratchPath(), "made", "here")];
  const saved = { "bom.csv": Buffer.from("\uFEFFé\r\n"), "wide.json": Buffer.from("\uFEFF{ }", "utf16le") };
  for (const [name, bytes] of Object.entries(saved)) put(inbox, name, bytes);
  const to = { files: { folder: outbox, name: { property: "x-file-name" } } };

  await startRoutes({ r: { from: { files: { folder: inbox, ...AT_ONCE } }, steps: [{ to }] } });

  await expect.poll(() => namesIn(outbox)).toEqual(Object.keys(saved));
  for (const [name, bytes] of Object.entries(saved)) expect(readFileSync(join(outbox, name))).toEqual(bytes);
});

test.each([
  [{ files: { folder: "in", moveTo: "../in" } }, "moveTo must be another folder"],
  [{ files: { folder: "in", moveTo: "old", delete: true } }, "moveTo or delete, and not both"],
  [{ files: { folder: "in", match: "sub/*.csv" } }, "with no folder in it"],
  [{ ftp: { url: "ftp://ann:hush@127.0.0.1" } }, "must have no login in it"],
  [{ ftp: { url: "ftp://127.0.0.1/orders" } }, "has a setting of its own"],
  [{ ftp: { url: "sftp://127.0.0.1" } }, "must be ftp://HOST or ftps://HOST"],
  [{ sftp: { url: "sftp://127.0.0.1", user: "ann", password: "hush" } }, "hostKey"],
  [
    { sftp: { url: "sftp://127.0.0.1", user: "ann", privateKey: "missing", hostKey: `SHA256:${"A".repeat(43)}` } },
    "npm install --ignore-scripts ssh2",
  ],
])("%j is refused", async (from, complaint) => {
  const error = await startFrom(from).catch((refusal) => refusal);

  expect(error.message).toContain(complaint);
  expect(error.message).not.toContain("hush");
});
