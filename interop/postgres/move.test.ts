import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import pg from "pg";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { assembleBroker } from "../../src/broker.ts";
import { connect } from "../../src/client/index.ts";
import { startBroker } from "../../src/index.ts";
import { brokerIdOf } from "../../src/store/broker-id.ts";
import { scratch } from "../../test/store/support.ts";
import { hash } from "../../test/support/large-bodies.ts";
import { runProgram } from "../../test/support/program.ts";
import { PATIENTLY, query, startPostgres } from "./server.ts";

const LARGE = randomBytes(5_000_000);

let postgres;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.[Symbol.asyncDispose]());

const store = (...args) => runProgram(["store", ...args]);

/** Returns the broker's identity. */
async function withBroker(config, work) {
  let id;
  await using broker = await assembleBroker(config, { onStarted: ({ journal }) => (id = brokerIdOf(journal)) });
  await using client = await connect(broker);
  await work(client.queue("orders"));
  return id;
}

const take = async (orders) => {
  const message = await orders.receive({ timeout: "10s" });
  await message.ack();
  return message.body;
};

test("data moves to PostgreSQL and back with its identity, and no broker starts on what is left behind", async () => {
  const [data, url] = [scratch()("data"), await postgres.newDatabase()];
  const id = await withBroker({ data }, async (orders) => {
    for (const body of ["first", LARGE, "last"]) await orders.send(body);
  });

  const there = await store("move", url.replace("postgres@", "postgres:hush@"), "--data", data);
  expect(there.stderr).toContain("Moved 1 queue, 0 durable subscriptions and 3 messages (with 1 large body)");
  await expect(startBroker({ data })).rejects.toThrow(/was moved to the store of "posthorn" at postgres:\/\/127/);
  const idThere = await withBroker({ store: url }, async (orders) => {
    expect(await take(orders)).toBe("first");
    expect((await store("move", data, "--store", url)).stderr).toContain("is running on");
  });
  expect((await store("export", "--store", url)).stderr).toContain("2 messages");

  expect(await store("move", data, "--store", url)).toMatchObject({ status: 0 });
  await expect(startBroker({ store: url })).rejects.toMatchObject({ code: "STORE_MOVED" });
  const idBack = await withBroker({ data }, async (orders) => {
    expect([hash(await take(orders)), await take(orders)]).toEqual([hash(LARGE), "last"]);
  });
  expect([idThere, idBack]).toEqual([id, id]);
});

test("a target that holds data, or a source that is not there, is refused and nothing changes", async () => {
  const [path, url] = [scratch(), await postgres.newDatabase()];
  expect((await store("move", path("new"), "--store", url)).stderr).toContain('holds no broker named "posthorn"');
  expect(await query(url, "SELECT FROM pg_tables WHERE schemaname = 'public'")).toEqual([]);
  expect(existsSync(path("new"))).toBe(false);

  await withBroker({ data: path("data") }, (orders) => orders.send("here"));
  await withBroker({ store: url }, (orders) => orders.send("there"));
  expect((await store("move", url, "--data", path("data"))).stderr).toContain("There is data in");
  await withBroker({ data: path("data") }, async (orders) => expect(await take(orders)).toBe("here"));
  await withBroker({ store: url }, async (orders) => expect(await take(orders)).toBe("there"));
});

test("a standby that watched a move overwrite an old copy keeps nothing of that copy", async () => {
  const [data, url] = [scratch()("data"), await postgres.newDatabase()];
  await withBroker({ store: url }, (orders) => orders.send("taken"));
  await store("move", data, "--store", url);
  await withBroker({ data }, async (orders) => {
    await take(orders);
    // So much that the segment goes which says that this one was taken.
    await Promise.all(Array.from({ length: 50 }, () => orders.send(LARGE.subarray(0, 750_000))));
    for (let count = 0; count < 50; count++) await take(orders);
    await orders.send("kept");
  });

  // The move's first append waits for this lock, which gives the standby time to read the old copy.
  const waitForLock = "BEGIN PERFORM pg_advisory_xact_lock(1); END";
  await query(url, `CREATE FUNCTION pause() RETURNS event_trigger LANGUAGE plpgsql AS '${waitForLock}'`);
  await query(url, "CREATE EVENT TRIGGER pause ON ddl_command_start EXECUTE FUNCTION pause()");
  const holder = new pg.Client(url).on("error", () => {});
  await holder.connect();
  await holder.query("SELECT pg_advisory_lock(1)");
  const moving = store("move", url, "--data", data);
  const count = async (where) => (await query(url, `SELECT FROM pg_stat_activity WHERE ${where}`)).length;
  await vi.waitUntil(() => count("wait_event = 'advisory'"), PATIENTLY);
  const served = withBroker({ store: url }, async (orders) => {
    expect(await take(orders)).toBe("kept");
    expect(await orders.receive({ timeout: 0 })).toBeUndefined();
  });
  await vi.waitUntil(async () => (await count("application_name = 'posthorn reads'")) === 2, PATIENTLY);
  await holder.end();
  expect(await moving).toMatchObject({ status: 0 });
  await served;
});
