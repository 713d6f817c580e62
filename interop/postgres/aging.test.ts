import { randomBytes } from "node:crypto";
import { expect, test, vi } from "vitest";
import { connect } from "../../src/client/index.ts";
import { startBroker } from "../../src/index.ts";
import { hash } from "../../test/support/large-bodies.ts";
import { PATIENTLY, startPostgres } from "./server.ts";

/** At 50, there are a million messages in the backlog. */
const SCALE = Number(process.env.SCALE ?? 1);
const TRAFFIC_MB = 200 + 50 * SCALE;
const BACKLOG = 20_000 * SCALE;
/** A message that nobody reads keeps up to three segments of garbage behind it, and one is being written. */
const MAX_TABLES_MB = 200;
const IN_FLIGHT = 200;

const CONDITION = `SELECT
  (SELECT sum(pg_total_relation_size(oid)) / 1e6 FROM pg_class WHERE relname LIKE 'posthorn%' AND relkind = 'r')::int AS mb,
  (SELECT count(*) FROM pg_stat_activity WHERE state LIKE 'idle in%')::int AS open`;
const READS = `SELECT sum(seq_tup_read)::int AS scanned, sum(idx_scan)::int AS reads, sum(idx_tup_fetch)::int AS fetched,
  sum(n_tup_ins)::int AS rows FROM pg_stat_user_tables WHERE relname LIKE 'posthorn_log%'`;

test("with a standby attached the tables level off, and a backlog drains by indexed, limited reads", {
  timeout: 60_000 * SCALE,
}, async () => {
  await using postgres = await startPostgres();
  const config = { store: postgres.url };
  await using active = await startBroker(config);
  const standby = startBroker(config);
  const sender = await connect(active);
  const unread = randomBytes(5_000_000);
  await sender.queue("unread").send(unread);

  const passing = sender.queue("passing");
  await passing.process(() => {});
  const body = randomBytes(250_000);
  let peakMB = 0;
  for (let sentMB = 0; sentMB < TRAFFIC_MB; sentMB += 10) {
    const sending = Array.from({ length: 40 }, () => passing.send(body));
    const [[{ mb, open }]] = await Promise.all([postgres.query(CONDITION), ...sending]);
    expect(open).toBe(0);
    peakMB = Math.max(peakMB, mb);
  }
  expect(peakMB).toBeLessThan(MAX_TABLES_MB);

  const backlog = sender.queue("backlog");
  for (let sent = 0; sent < BACKLOG; sent += IN_FLIGHT) {
    await Promise.all(Array.from({ length: IN_FLIGHT }, (_, index) => backlog.send(sent + index)));
  }
  await sender.close();
  await active.close();

  // The standby has no bodies in memory, so it reads every one from the database.
  await using successor = await standby;
  const receiver = await connect(successor);
  let inOrder = 0;
  await receiver.queue("backlog").process(({ body }) => {
    if (body === inOrder) inOrder++;
  });
  await vi.waitUntil(() => inOrder === BACKLOG, { ...PATIENTLY, timeout: 20_000 * SCALE });
  expect(hash((await receiver.queue("unread").receive({ timeout: "10s" })).body)).toBe(hash(unread));
  await receiver.close();
  await successor.close();

  // A connection has reported its statistics by the time that it has gone.
  const connections = "SELECT FROM pg_stat_activity WHERE application_name LIKE 'posthorn%'";
  await vi.waitUntil(async () => (await postgres.query(connections)).length === 0, PATIENTLY);
  const [{ scanned, reads, fetched, rows }] = await postgres.query(READS);
  expect(scanned).toBe(0);
  expect(fetched).toBeGreaterThan(0);
  // Each row is read to follow, to deliver and perhaps to compact; and a look at the log's end reads one.
  expect(fetched).toBeLessThan(3 * rows + reads);
  console.log(`${TRAFFIC_MB} MB passed through at most ${peakMB} MB of tables, and ${BACKLOG} messages drained`);
});
