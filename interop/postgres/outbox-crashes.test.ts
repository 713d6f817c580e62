import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { takeAll } from "../../test/client/support.ts";
import { spawnBroker } from "../../test/support/program.ts";
import { scratchDirectory } from "../../test/support/scratch-directory.ts";
import { openSession, soon } from "./route-support.ts";
import { query, startPostgres } from "./server.ts";

const ROUNDS = Number(process.env.FAULTS ?? 1);
const GATE = 1;

// A test that holds the gate stops the broker's claim or delete just before it commits.
const SET_UP = `
  CREATE TABLE sent (n serial, writer int);
  CREATE TABLE gated (operation text);
  CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    PERFORM pg_advisory_xact_lock(${GATE}) FROM gated WHERE operation = TG_OP;
    RETURN NULL;
  END $$;
  CREATE CONSTRAINT TRIGGER gate AFTER UPDATE OR DELETE ON posthorn_outbox INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION gate()`;

const WRITE = `
  WITH added AS (INSERT INTO sent (writer) SELECT $1 FROM generate_series(1, 3) RETURNING *)
  SELECT posthorn_send('r', to_jsonb(added)) FROM added`;

test(
  "each committed call is one message, in its writer's order, through kills of the broker and the database",
  async () => {
    await using server = await startPostgres();
    using scratch = scratchDirectory();
    const config = join(scratch.path, "posthorn.yaml");
    const routes = { r: { from: { postgres: { url: server.url } }, steps: [{ to: "queue:out" }] } };
    writeFileSync(config, JSON.stringify({ routes }));
    const start = () => spawnBroker({ data: join(scratch.path, "data"), args: ["--config", config] });
    let broker = await start();
    onTestFinished(() => broker.kill("SIGKILL"));
    const has = async (rows) => (await query(server.url, `SELECT FROM ${rows} LIMIT 1`)).length > 0;
    await soon(() => has("pg_tables WHERE tablename = 'posthorn_outbox'"));
    await server.query(SET_UP);

    /** Two writers overlap, roll back now and then, and commit lazily, until the returned function is called. */
    async function write() {
      let isOver = false;
      const writers = [0, 1].map(async (writer) => {
        const sql = await openSession(server.url);
        await sql("SET synchronous_commit = off");
        for (let count = 1; !isOver; count++) {
          await sql("BEGIN");
          await sql(WRITE, [writer]);
          await sql(count % 4 === 0 ? "SELECT pg_sleep(0.02); ROLLBACK" : "COMMIT");
        }
      });
      const ended = Promise.allSettled(writers);
      return () => {
        isOver = true;
        return ended;
      };
    }

    const faults = [
      ["UPDATE", "broker"],
      ["DELETE", "broker"],
      ["UPDATE", "database"],
      ["DELETE", "database"],
      ["DELETE", "both"],
      ["any moment", "broker"],
    ];
    for (const [operation, victim] of Array(ROUNDS).fill(faults).flat()) {
      const keeper = await openSession(server.url);
      await keeper(`SELECT pg_advisory_lock(${GATE}); DELETE FROM gated; INSERT INTO gated VALUES ('${operation}')`);
      const [{ last }] = await keeper("SELECT coalesce(max(n), 0) AS last FROM sent");
      const stopWriting = await write();
      const isThere =
        operation === "any moment"
          ? `sent WHERE n > ${last + 60}`
          : `pg_locks WHERE locktype = 'advisory' AND objid = ${GATE} AND NOT granted`;
      await soon(() => has(isThere));

      if (victim !== "database") await broker.kill("SIGKILL");
      if (victim === "broker") await keeper("SELECT pg_advisory_unlock_all()");
      else await server.crash().then(server.start);
      await stopWriting();
      if (victim !== "database") broker = await start();
      await soon(async () => !(await has("posthorn_outbox")));
    }

    await using client = await connect(broker.url);
    const statusOf = async () => (await (await fetch(`http://127.0.0.1:${broker.port}/api/v1/routes`)).json()).items[0];
    await soon(async () => (await statusOf()).waiting === 0);
    const received = (await takeAll(client.queue("out"))).map(({ body }) => body);
    const committed = await server.query("SELECT n, writer FROM sent ORDER BY writer, n");
    expect(committed.length).toBeGreaterThan(faults.length);
    expect(received.toSorted((a, b) => a.writer - b.writer)).toEqual(committed);
  },
  60_000 * ROUNDS,
);
