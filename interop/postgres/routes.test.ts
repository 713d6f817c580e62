import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { get } from "../../test/admin/support.ts";
import { startRoutes, startSteps } from "../../test/routes/support.ts";
import { runProgram } from "../../test/support/program.ts";
import { newSchema, openSession, soon } from "./route-support.ts";
import { startPostgres, urlOf } from "./server.ts";

let server;
beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server[Symbol.asyncDispose]());

const bodies = (messages) => messages.map(({ body }) => body);
const troubleOf = (rig) => soon(async () => (await rig.status()).state === "troubled" && rig.status());

describe("an outbox", () => {
  const start = (postgres, config?) =>
    startRoutes({ r: { from: { postgres: { poll: "1h", ...postgres } }, steps: [{ to: "queue:out" }] } }, config);

  async function startOutbox(settings = {}, config = {}) {
    const { schema, url, sql } = await newSchema(server);
    const rig = await start({ url: server.url, schema, ...settings }, config);
    await soon(async () => (await sql("SELECT WHERE to_regclass('posthorn_outbox') IS NOT NULL")).length);
    return { rig, url, schema, sql: await openSession(url) };
  }

  test("sends JSON, text and bytes of any size, with properties, and empties its table", async () => {
    const { rig, sql } = await startOutbox();
    const large = randomBytes(3_000_001);
    const properties = `{"n": 1, "long": 9007199254740993, "real": 1.5, "ok": true, "list": [1], "JMSXGroupID": "é"}`;
    const [{ id }] = await sql(`SELECT posthorn_send('r', jsonb_build_object('a', 1), '${properties}') AS id`);
    await sql("SELECT posthorn_send('r', json_build_array(2))");
    await sql("SELECT posthorn_send('r', $1, content_type => 'text/csv')", ["é,\\x'"]);
    await sql("SELECT posthorn_send('r', '\\x00ff'::bytea), posthorn_send('r', ''), posthorn_send('other', 'x')");
    await sql("SELECT posthorn_send('r', $1::bytea)", [large]);

    const messages = await rig.take(6);
    expect(bodies(messages.slice(0, 5))).toEqual([{ a: 1 }, [2], "é,\\x'", new Uint8Array([0, 255]), ""]);
    expect(large.equals(messages[5].body)).toBe(true);
    expect(messages[0]).toMatchObject({ messageId: id, group: "é" });
    expect(messages[0].properties).toMatchObject({ n: 1, long: 9007199254740993n, real: 1.5, ok: true, list: "[1]" });
    expect(messages[2].contentType).toBe("text/csv");
    await expect.poll(() => sql("SELECT outbox FROM posthorn_outbox")).toEqual([{ outbox: "other" }]);
  });

  test("sends what commits, however late, and nothing that is rolled back", async () => {
    const { rig, url, sql } = await startOutbox();
    const slow = await openSession(url);
    await slow("BEGIN; SELECT posthorn_send('r', 'slow 1'), posthorn_send('r', 'slow 2')");
    await sql("BEGIN; SELECT posthorn_send('r', 'never'); ROLLBACK");
    await sql("SELECT posthorn_send('r', 'quick')");
    expect(bodies(await rig.take(1))).toEqual(["quick"]);

    await slow("SAVEPOINT s; SELECT posthorn_send('r', 'undone'); ROLLBACK TO s; COMMIT");
    expect(bodies(await rig.take(2))).toEqual(["slow 1", "slow 2"]);
  });

  test("finds by polling what came with no notification", async () => {
    const { rig, sql } = await startOutbox({ poll: "20ms" });
    await sql("SET posthorn.notify = off");
    for (const body of ["first", "second"]) {
      await sql("SELECT posthorn_send('r', $1)", [body]);
      expect(bodies(await rig.take(1))).toEqual([body]);
    }
  });

  test("keeps a refused row with its cause, passes the others in order, and takes it once it is mended", async () => {
    const { rig, sql } = await startOutbox({}, { limits: { messageSize: "2KiB" } });
    await sql(`SELECT posthorn_send('r', CASE n WHEN 7 THEN repeat('x', 3000) ELSE n::text END,
      CASE n WHEN 2 THEN '{"x-delay": "soon"}'::jsonb END) FROM generate_series(1, 9) n`);

    expect(bodies(await rig.take(7)).join("")).toBe("1345689");
    expect(JSON.stringify(await troubleOf(rig))).toContain("error column: 2");
    expect(await sql("SELECT error FROM posthorn_outbox ORDER BY seq")).toEqual([
      { error: expect.stringContaining("x-delay") },
      { error: expect.stringContaining("3000 bytes") },
    ]);
    await sql("UPDATE posthorn_outbox SET properties = '{}', error = NULL WHERE seq = 2; NOTIFY posthorn_outbox, 'r'");
    expect(bodies(await rig.take(1))).toEqual(["2"]);
  });

  test("fails the application's call when it is malformed", async () => {
    const { sql } = await startOutbox();
    await expect(sql("SELECT posthorn_send('r', 'x', '[]')")).rejects.toThrow("properties_are_an_object");
    await expect(sql("SELECT posthorn_send('r', NULL)")).rejects.toThrow('"body"');
    const long = "SELECT posthorn_send('r', 'x', jsonb_build_object('a', repeat('x', 70000)))";
    await expect(sql(long)).rejects.toThrow("at_most_64_kib");
  });

  test("says which privilege it lacks, and works once a DBA has run its SQL", async () => {
    const schema = 'Odd "name';
    const quoted = '"Odd ""name"';
    await server.query(`CREATE ROLE weak LOGIN; CREATE SCHEMA ${quoted}; GRANT USAGE ON SCHEMA ${quoted} TO weak`);
    const rig = await start({ url: urlOf(server.port, "weak:hunter2"), schema });
    const shown = JSON.stringify([await troubleOf(rig), await get(rig.broker, "config")]);
    expect(shown).toMatch(/permission denied for schema.*needs CREATE.*posthorn route outbox-sql/);
    expect(shown).toContain('"poll"');
    expect(shown).not.toContain("hunter2");

    const { stdout } = await runProgram(["route", "outbox-sql", "--schema", schema]);
    await server.query(stdout.replaceAll("--   GRANT", "GRANT").replace(/the_application|the_broker/g, "weak"));
    const application = await openSession(urlOf(server.port, "weak"));
    await application(`SELECT ${quoted}.posthorn_send('r', 'hello')`);
    await rig.crash();
    expect(bodies(await rig.take(1))).toEqual(["hello"]);
  });

  test("leaves alone an outbox of a later version", async () => {
    const { rig, sql } = await startOutbox();
    await sql("CREATE OR REPLACE FUNCTION posthorn_outbox_version() RETURNS integer LANGUAGE sql AS 'SELECT 2'");
    await rig.crash();
    expect(JSON.stringify(await troubleOf(rig))).toContain("has version 2");
  });

  test("has one reader at a time, and a second takes over all but the rows that the first was taking", async () => {
    const { rig: first, sql, url, schema } = await startOutbox();
    const send = (body) => sql("SELECT posthorn_send('r', $1)", [body]);
    await send("one");
    await first.take(1);
    await soon(async () => (await sql("SELECT FROM posthorn_outbox")).length === 0);
    const second = await start({ url, schema });
    await sql(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''not now''; END';
      CREATE TRIGGER refuse BEFORE DELETE ON posthorn_outbox FOR EACH ROW WHEN (OLD.body = 'two') EXECUTE FUNCTION refuse()`);
    await send("two");
    expect(bodies(await first.take(1))).toEqual(["two"]);

    await send("three");
    expect(bodies(await second.take(1))).toEqual(["three"]);
    expect(JSON.stringify(await troubleOf(second))).toContain("was taking them: 1");
    await sql("DROP TRIGGER refuse ON posthorn_outbox");
    await first.crash();
    await soon(async () => (await sql("SELECT FROM posthorn_outbox")).length === 0);
    await send("four");
    expect(bodies(await second.take(1))).toEqual(["four"]);
    expect((await first.status()).taken).toBe(0);
  });
});

describe("a statement", () => {
  const route = { maxDeliveries: 3, redelivery: { delay: 1 } };

  test("takes content as parameters, never as SQL", async () => {
    const { url, sql } = await newSchema(server);
    await sql("CREATE TABLE t (id text, name text, tags jsonb, n int, absent text, doc jsonb, raw bytea, k boolean)");
    const parameters = [
      { stableId: true },
      ...[{ jsonata: "name" }, { jsonata: "tags" }, { property: "n" }, { jsonata: "absent" }],
      ...[{ body: "text" }, { body: "bytes" }, true],
    ];
    const statement = "INSERT INTO t VALUES ($1, $2, $3, $4, $5, $6, $7, $8)";
    const rig = await startSteps([{ to: { postgres: { url, statement, parameters } } }]);
    const doc = { name: "'); DROP TABLE t; -- \\ $2", tags: ["a", 1] };
    await rig.send(doc, { properties: { n: 7 } });

    const raw = Buffer.from(JSON.stringify(doc));
    await expect
      .poll(() => sql("SELECT * FROM t"), { timeout: 20_000 })
      .toEqual([{ id: expect.stringMatching(/\d$/), ...doc, n: 7, absent: null, doc, raw, k: true }]);
  });

  test("is tried again under the same id after a timeout, and not after bad data", async () => {
    const { url, sql } = await newSchema(server);
    await sql("CREATE TABLE t (id text, n int CHECK (n > 0)); CREATE SEQUENCE tries");
    const statement = "INSERT INTO t SELECT $1, $2 FROM pg_sleep(CASE nextval('tries') WHEN 1 THEN 60 ELSE 0 END)";
    const postgres = { url, statement, parameters: [{ stableId: true }, { body: "text" }], timeout: "500ms" };
    const rig = await startSteps([{ to: { postgres } }], { route });
    await rig.send("1");
    await soon(async () => (await sql("SELECT FROM t")).length === 1);
    expect(JSON.stringify(await rig.status())).toContain("statement timeout");

    for (const body of ["-1", "many", "a\0b", new Uint8Array([255])]) await rig.send(body);
    const dead = await rig.take(4, "dlq.route.r");
    expect(dead.map(({ properties }) => [properties["x-dead-reason"], properties["x-dead-error"]])).toEqual(
      ["check constraint", "invalid input syntax", "0x00", "not UTF-8"].map((cause) => [
        "rejected",
        expect.stringContaining(cause),
      ]),
    );
  });

  test.each([
    ["SELECT FROM missing", "max-deliveries", '"missing" does not exist'],
    ["SELECT 1; SELECT 2", "max-deliveries", "multiple commands"],
    ["SELECT repeat('x', 1000000) FROM generate_series(1, 20)", "rejected", "over 16777216 bytes"],
  ])("%s is dead-lettered with its cause", async (statement, reason, cause) => {
    const rig = await startSteps([{ to: { postgres: { url: server.url, statement } } }], { route });
    await rig.send("x");
    const [{ properties }] = await rig.take(1, "dlq.route.r");
    expect(properties).toMatchObject({ "x-dead-reason": reason, "x-dead-error": expect.stringContaining(cause) });
  });

  test("gives its rows to enrich, and connects again when it has been cut off", async () => {
    const from = (statement, rows) => ({
      postgres: { url: server.url, statement, rows, parameters: [{ property: "n" }] },
    });
    const columns = `$1::int8 AS n, 9007199254740993 AS long, 12.50 AS price, 0.12345678901234567 AS fine,
      date '2030-01-31' AS day, timestamptz '2030-01-31 10:00+01' AS at, '\\xff'::bytea AS raw, ARRAY[1::int8] AS list`;
    const rig = await startSteps([
      { enrich: { from: from("SELECT generate_series(1, $1::int) AS i", "all"), into: "all" } },
      { enrich: { from: from(`SELECT ${columns} WHERE $1::int8 > 0`, "first"), into: "first" } },
      { to: "queue:out" },
    ]);
    await rig.send({}, { properties: { n: 2 } });
    const first = { n: 2, long: "9007199254740993", price: 12.5, fine: "0.12345678901234567", day: "2030-01-31" };
    expect(bodies(await rig.take(1))).toEqual([
      { all: [{ i: 1 }, { i: 2 }], first: { ...first, at: "2030-01-31T09:00:00.000Z", raw: "\\xff", list: [1] } },
    ]);

    await server.query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name ~ '^posthorn'");
    await rig.send({}, { properties: { n: 0 } });
    expect(bodies(await rig.take(1))).toEqual([{ all: [], first: null }]);
  });
});
