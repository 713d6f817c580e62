import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { startBroker } from "../../src/index.ts";
import { FellBehind } from "../../src/store/log/log.ts";
import { createBytesTable } from "../../src/store/log/postgres/tables.ts";
import { PostgresLog } from "../../src/store/log/postgres-log.ts";
import { append, openAndList, readText, textOf } from "../../test/support/batches.ts";
import { testBlobs } from "../../test/support/blob-suite.ts";
import { writeBlob } from "../../test/support/blobs.ts";
import { testLog } from "../../test/support/log-suite.ts";
import { RecordingLogger } from "../../test/support/recording-logger.ts";
import { freePort, PATIENTLY, query, startPostgres, startRelay, urlOf } from "./server.ts";

let postgres;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.[Symbol.asyncDispose]());

function makeLog(options) {
  const log = new PostgresLog({ url: postgres.url, logger: new RecordingLogger(), ...options });
  onTestFinished(() => log.close());
  return log;
}

async function openLog(options) {
  const log = makeLog(options);
  await openAndList(log);
  return log;
}

const newDatabase = () => postgres.newDatabase();

async function tablesOf(url) {
  const rows = await query(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1");
  return rows.map(({ tablename }) => tablename).filter((name) => /log|blobs/.test(name));
}

describe("a log in PostgreSQL", () =>
  testLog(() => {
    const name = randomUUID();
    return () => makeLog({ name });
  }));

describe("blobs in PostgreSQL", () =>
  testBlobs(() => {
    const log = makeLog({ name: randomUUID() });
    return { log, crash: () => log.close().then(() => log) };
  }));

test("an append whose answer was lost is stored once", async () => {
  using relay = await startRelay(postgres.port);
  const log = await openLog({ name: "answers", url: relay.url });
  relay.answersToLose = 3;
  const written = [await append(log, "first"), await append(log, "second", true)];
  expect(relay.answersToLose).toBe(0);
  await log.close();
  expect(await openAndList(makeLog({ name: "answers" }))).toEqual(written);
});

test("an append that meets a takeover waits for it, and is refused", async () => {
  const lost = [];
  const log = await openLog({ name: "fenced", onLost: (error) => lost.push(error.code) });
  const written = [await append(log, "before")];
  const takeover = postgres.query(`
    UPDATE posthorn_groups SET epoch = epoch + 1, expires_at = NULL WHERE name = 'fenced'; SELECT pg_sleep(1)`);
  const isUnderWay = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
  await vi.waitUntil(async () => (await postgres.query(isUnderWay)).length > 0, PATIENTLY);

  await expect(append(log, "too late")).rejects.toMatchObject({ code: "LEASE_LOST" });
  await takeover;
  expect(lost).toEqual(["LEASE_LOST"]);
  expect(await openAndList(makeLog({ name: "fenced" }))).toEqual(written);
});

test("a broker whose clock is a day ahead does not take the lease for run out", async () => {
  await openLog({ name: "skewed" });
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 86_400_000 });
  onTestFinished(() => void vi.useRealTimers());
  await expect(openLog({ name: "skewed" })).rejects.toMatchObject({ code: "STORE_LOCKED" });
});

test("an epoch that the database gives out a second time lets only its second holder append", async () => {
  const log = await openLog({ name: "repeated" });
  await append(log, "before");
  await postgres.query("UPDATE posthorn_groups SET presence = 1 WHERE name = 'repeated'");
  await expect(append(log, "too late")).rejects.toMatchObject({ code: "LEASE_LOST" });
});

test("an append is not confirmed by another batch that lies in its place", async () => {
  const url = await newDatabase();
  const log = await openLog({ name: "occupied", url });
  await append(log, "one");
  await query(url, `INSERT INTO posthorn_log_1_0 VALUES (${log.end}, 0, 7, 'other')`);
  await expect(append(log, "two")).rejects.toMatchObject({ code: "LEASE_LOST" });
  expect(await query(url, "SELECT FROM posthorn_log_1_0 WHERE checksum = 7")).toHaveLength(1);
});

test("a broker that froze as it took over does not take its successor's blobs for orphans", async () => {
  const url = await newDatabase();
  const successor = await openLog({ name: "frozen", url });
  await writeBlob(successor.blobs, 1, [Buffer.from("confirmed")]);
  await successor.close();
  await query(url, "ALTER TABLE posthorn_blobs_1_1_0 RENAME TO posthorn_blobs_1_3_0");
  expect(await (await openLog({ name: "frozen", url })).blobs.list()).toEqual([]);
  expect(await tablesOf(url)).toEqual(["posthorn_blobs_1_3_0"]);
});

test("a standby that read a batch which the database then lost starts again, though another fills its place", async () => {
  const url = await newDatabase();
  const active = await openLog({ name: "diverged", url });
  const [, lost] = [await append(active, "one"), await append(active, "two")];
  using relay = await startRelay(postgres.port);
  const seen = [];
  const standby = makeLog({
    name: "diverged",
    url: url.replace(/:\d+/, `:${new URL(relay.url).port}`),
    onStandby() {},
  });
  const taking = standby.open((batch) => seen.push(textOf(batch)));
  await vi.waitFor(() => expect(seen).toEqual(["one", "two"]), PATIENTLY);

  relay.targetPort = await freePort();
  relay.cut();
  await active.close();
  await query(url, `DELETE FROM posthorn_log_1_0 WHERE log_offset = ${lost.offset}`);
  const next = await openLog({ name: "diverged", url });
  await append(next, "six");
  await next.close();
  relay.targetPort = postgres.port;
  await expect(taking).rejects.toBeInstanceOf(FellBehind);
});

test("a segment's table is made though an earlier try is still committing", async () => {
  const url = await newDatabase();
  const slowly = (text) => query(url, `${text}; SELECT pg_sleep(0.3)`);
  const make = () => createBytesTable(slowly, "contested", "id bigint");
  await expect(Promise.all([make(), make()])).resolves.toHaveLength(2);
});

test("a standby follows the log, is told what was dropped, and takes over with nothing left to read", async () => {
  const active = await openLog({ name: "followed" });
  const [seen, forgotten] = [[], []];
  const standby = makeLog({ name: "followed", onStandby() {} });
  const taking = standby.open((batch) => seen.push(textOf(batch)), forgotten.push.bind(forgotten));
  await append(active, "a");
  const second = await append(active, "b", true);
  await vi.waitFor(() => expect(seen).toEqual(["a", "b"]), PATIENTLY);
  active.dropBefore(second.offset);
  await append(active, "c");
  await vi.waitFor(() => expect(forgotten).toEqual([second.offset]), PATIENTLY);

  await active.close();
  await taking;
  expect([seen, standby.segmentStarts, standby.end]).toEqual([["a", "b", "c"], [second.offset], active.end]);
});

test("a standby that has missed a dropped segment is told to start again", async () => {
  const active = await openLog({ name: "missed" });
  await append(active, "a");
  using relay = await startRelay(postgres.port);
  const seen = [];
  const taking = makeLog({ name: "missed", url: relay.url, onStandby() {} }).open((batch) => seen.push(textOf(batch)));
  await vi.waitFor(() => expect(seen).toEqual(["a"]), PATIENTLY);

  relay.targetPort = await freePort();
  relay.cut();
  await append(active, "never seen");
  active.dropBefore((await append(active, "b", true)).offset);
  await append(active, "c");
  await active.close();
  relay.targetPort = postgres.port;
  await expect(taking).rejects.toBeInstanceOf(FellBehind);
});

test("spent segments and blobs go as whole tables, and no transaction stays open", async () => {
  const url = await newDatabase();
  const log = await openLog({ name: "space", url });
  await append(log, "old");
  const { offset } = await append(log, "new", true);
  await writeBlob(log.blobs, 1, [Buffer.alloc(64 * 2 ** 20)]);
  await writeBlob(log.blobs, 2, [Buffer.from("kept")]);
  expect(await tablesOf(url)).toHaveLength(4);

  log.dropBefore(offset);
  await Promise.all([append(log, ""), log.blobs.delete(1)]);
  expect(await postgres.query("SELECT FROM pg_stat_activity WHERE state LIKE 'idle in%'")).toEqual([]);
  await log.close();
  expect(await tablesOf(url)).toEqual(["posthorn_blobs_1_1_1", `posthorn_log_1_${offset}`]);
});

test("a batch that was changed or removed is damage", async () => {
  const url = await newDatabase();
  const log = await openLog({ name: "damaged", url });
  const [first] = [await append(log, "one"), await append(log, "two")];
  await query(url, "UPDATE posthorn_log_1_0 SET bytes = set_byte(bytes, 33, 0) WHERE log_offset = 0");
  await expect(readText(log, first)).rejects.toThrow("offset 0 of the table posthorn_log_1_0 is damaged");
  await log.close();
  await query(url, "DELETE FROM posthorn_log_1_0 WHERE log_offset = 0");
  await expect(openAndList(log)).rejects.toMatchObject({ code: "STORE_DAMAGED" });
});

test("a database that comes back without what it had committed ends the log", async () => {
  using relay = await startRelay(postgres.port);
  const url = relay.url.replace(/postgres$/, new URL(await newDatabase()).pathname.slice(1));
  const log = await openLog({ name: "shortened", url });
  await append(log, "one");
  await query(url, `DELETE FROM posthorn_log_1_0 WHERE log_offset = ${(await append(log, "two")).offset}`);
  relay.cut();
  await expect(append(log, "three")).rejects.toThrow("PostgreSQL has lost the last 35 bytes");
});

test("commits are synchronous, whatever the database's own setting", async () => {
  const url = await newDatabase();
  await query(url, `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET synchronous_commit = off`);
  const log = await openLog({ name: "insisting", url });
  await append(log, "one");
  await query(url, "ALTER TABLE posthorn_log_1_0 ADD setting text DEFAULT current_setting('synchronous_commit')");
  await append(log, "two");
  const settings = await query(url, "SELECT setting FROM posthorn_log_1_0 ORDER BY log_offset");
  expect(settings).toEqual([{ setting: "off" }, { setting: "on" }]);
});

test("an append is not confirmed when its wait for the database's standby is cancelled", async () => {
  const log = await openLog({ name: "cancelled" });
  await append(log, "one");
  const waitFor = async (standbys) => {
    await postgres.query(`ALTER SYSTEM SET synchronous_standby_names = '${standbys}'`);
    await postgres.query("SELECT pg_reload_conf()");
  };
  const waiting = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
  onTestFinished(() => waitFor(""));
  await waitFor("absent");

  let confirmed = 0;
  let isOver = false;
  const appending = (async () => {
    while (!isOver) confirmed = (await append(log, "more")).offset;
  })();
  // A renewal that waits holds the group's row, so the append gets to its own wait only once that is cancelled too.
  const cancelAppend = () =>
    vi.waitUntil(async () => {
      const cancelled = await postgres.query(`SELECT application_name, pg_cancel_backend(pid) ${waiting}`);
      return cancelled.some(({ application_name }) => application_name === "posthorn appends");
    }, PATIENTLY);
  await cancelAppend();
  const before = confirmed;
  await cancelAppend();
  expect(confirmed).toBe(before);

  isOver = true;
  await waitFor("");
  await appending;
  expect(confirmed).toBeGreaterThan(before);
});

test("an embedded standby takes over with every message, large ones too, and another gives up its wait", async () => {
  const config = { store: await newDatabase(), compressLargeBodies: true };
  const active = await startBroker(config);
  const impatient = new AbortController();
  const [standby, leaving] = [startBroker(config), startBroker(config, { signal: impatient.signal })];
  const bodies = ["small", "large ".repeat(1_000_000)];
  const sender = await connect(active);
  for (const body of bodies) await sender.queue("orders").send(body);
  await sender.close();
  expect(await tablesOf(config.store)).toContain("posthorn_blobs_1_1_0");
  impatient.abort(new Error("No longer wanted"));
  await expect(leaving).rejects.toThrow("No longer wanted");
  await active.close();

  await using broker = await standby;
  await using client = await connect(broker);
  for (const body of bodies)
    expect((await client.queue("orders").receive({ timeout: "10s" })).body === body).toBe(true);
});

describe("a store that cannot be used says why, and is left as it was", () => {
  test("a wrong address or database, without the password", async () => {
    const port = await freePort();
    await expect(startBroker({ store: urlOf(port, "postgres:hush") })).rejects.toThrow(
      `The store at postgres://127.0.0.1:${port}/postgres cannot be used: connect ECONNREFUSED`,
    );
    const store = urlOf(postgres.port, "postgres", "absent");
    await expect(startBroker({ store })).rejects.toThrow('database "absent" does not exist');
  });

  test("a missing privilege", async () => {
    const url = await newDatabase();
    await query(url, "CREATE ROLE reader LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC");
    await expect(startBroker({ store: url.replace("postgres@", "reader@") })).rejects.toThrow("needs CREATE");
    expect(await query(url, "SELECT FROM pg_tables WHERE schemaname = 'public'")).toEqual([]);
  });

  test("a URL of another kind, without the password", async () => {
    for (const store of ["mysql://me:hush@127.0.0.1/db", "postgres://me:hush@127.0.0.1:port/db"]) {
      const { message } = await startBroker({ store }).catch((error) => error);
      expect(message).toContain("a postgres:// URL");
      expect(message).not.toContain("hush");
    }
  });

  test("tables that belong to another role", async () => {
    const url = await newDatabase();
    await (await startBroker({ store: url })).close();
    await query(url, "CREATE ROLE stranger LOGIN");
    const before = await query(url, "SELECT * FROM posthorn_groups");
    await expect(startBroker({ store: url.replace("postgres@", "stranger@") })).rejects.toThrow("must own the");
    expect(await query(url, "SELECT * FROM posthorn_groups")).toEqual(before);
  });

  test("tables that became newer while a standby waited", async () => {
    const url = await newDatabase();
    await openLog({ name: "migrated", url });
    const migrate = () => query(url, "UPDATE posthorn_version SET version = 2");
    const standby = makeLog({ name: "migrated", url, onStandby: migrate });
    await expect(openAndList(standby)).rejects.toMatchObject({ code: "STORE_VERSION" });
  });

  test("newer tables", async () => {
    const store = await newDatabase();
    await query(store, "CREATE TABLE posthorn_version AS SELECT 2 AS version");
    await expect(startBroker({ store })).rejects.toMatchObject({ code: "STORE_VERSION" });
    expect(await query(store, "SELECT FROM pg_tables WHERE schemaname = 'public'")).toHaveLength(1);
  });
});
