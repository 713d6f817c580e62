import type { Logger } from "../../../core/logger.ts";
import { BrokerError } from "../../../message/errors.ts";
import { crc32 } from "../crc32.ts";
import { type Ask, sqlStateOf } from "./database.ts";

const TABLES_VERSION = 1;
/** "POSTHORN" in ASCII. It keeps two brokers that start together from both making the tables. */
const SET_UP_LOCK = 0x504f5354484f524en;
const MISSING_TABLE = "42P01";
const LOCK_NOT_AVAILABLE = "55P03";

// Statements that are sent together are one transaction, which a broker that freezes cannot leave open.
const CREATE_TABLES = `
  SELECT pg_advisory_xact_lock(${SET_UP_LOCK});
  CREATE TABLE IF NOT EXISTS posthorn_version AS SELECT ${TABLES_VERSION} AS version;
  CREATE TABLE IF NOT EXISTS posthorn_groups (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    epoch bigint NOT NULL DEFAULT 0,
    holder text,
    presence bigint,
    expires_at timestamptz
  );
  CREATE TABLE IF NOT EXISTS posthorn_members (
    group_id integer NOT NULL,
    host text NOT NULL,
    url text NOT NULL,
    version text NOT NULL,
    backend integer NOT NULL,
    started_at timestamptz NOT NULL,
    seen_at timestamptz NOT NULL,
    PRIMARY KEY (group_id, host, url)
  )`;

/** Makes what is missing, and returns the id of the group of brokers with this name. */
export async function joinGroup(ask: Ask, name: string): Promise<number> {
  const [stored] = await unlessMissing(ask<{ version: number }>("SELECT version FROM posthorn_version"));
  if (stored === undefined) await ask(CREATE_TABLES);
  else assertKnownVersion(stored.version);
  const find = () => ask<{ id: number }>("SELECT id FROM posthorn_groups WHERE name = $1", [name]);
  let [group] = await find();
  while (group === undefined) {
    await ask("INSERT INTO posthorn_groups (name) VALUES ($1) ON CONFLICT DO NOTHING", [name]);
    [group] = await find();
  }
  return group.id;
}

/** Makes nothing. */
export async function hasGroup(ask: Ask, name: string): Promise<boolean> {
  const [stored] = await unlessMissing(ask<{ version: number }>("SELECT version FROM posthorn_version"));
  if (stored === undefined) return false;
  assertKnownVersion(stored.version);
  return (await ask("SELECT FROM posthorn_groups WHERE name = $1", [name])).length > 0;
}

export function assertKnownVersion(version: number): void {
  if (version === TABLES_VERSION) return;
  throw new BrokerError(
    "STORE_VERSION",
    `The tables in PostgreSQL are of version ${version}, and this Posthorn knows version ${TABLES_VERSION}. Start the newer one that made them.`,
  );
}

export async function reportDurability(ask: Ask, logger: Logger): Promise<void> {
  const [settings] = await ask<{ standbys: string; fsync: string }>(
    "SELECT current_setting('synchronous_standby_names') AS standbys, current_setting('fsync') AS fsync",
  );
  if (settings?.fsync === "off") logger.warn("PostgreSQL has fsync off, so a power cut can lose confirmed messages");
  if (settings?.standbys) logger.info("PostgreSQL has a synchronous standby", { names: settings.standbys });
  else logger.warn("PostgreSQL has no synchronous standby, so its disk holds the only sure copy of each message");
}

/** What follows the prefix in the name of each table that has it. */
export async function tablesUnder(ask: Ask, prefix: string): Promise<string[]> {
  const rows = await ask<{ name: string }>(
    "SELECT relname AS name FROM pg_class WHERE relname LIKE $1 AND relkind = 'r' AND pg_table_is_visible(oid)",
    [`${prefix.replaceAll("_", "\\_")}%`],
  );
  return rows.map(({ name }) => name.slice(prefix.length));
}

/** Its `bytes` are kept as they are, since compressing them would cost more than writing them. */
export async function createBytesTable(ask: Ask, name: string, columns: string): Promise<void> {
  // IF NOT EXISTS alone fails while an earlier try, whose connection was cut, is still committing.
  await ask(`
    SELECT pg_advisory_xact_lock(${crc32(name)});
    CREATE TABLE IF NOT EXISTS ${name} (${columns}, checksum bigint NOT NULL, bytes bytea NOT NULL);
    ALTER TABLE ${name} ALTER bytes SET STORAGE EXTERNAL`);
}

/** Returns false if somebody is reading it, as pg_dump may for hours. */
export async function dropUnlessInUse(ask: Ask, name: string): Promise<boolean> {
  try {
    await ask(`SET LOCAL lock_timeout = '100ms'; DROP TABLE IF EXISTS ${name}`);
    return true;
  } catch (error) {
    if (sqlStateOf(error) === LOCK_NOT_AVAILABLE) return false;
    throw error;
  }
}

export function unlessMissing<Row>(rows: Promise<Row[]>): Promise<Row[]> {
  return rows.catch((error) => {
    if (sqlStateOf(error) === MISSING_TABLE) return [];
    throw error;
  });
}
