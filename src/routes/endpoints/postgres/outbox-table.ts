import pg from "pg";
import type { PropertyValue } from "../../../message/js-values.ts";
import type { Draft } from "../endpoint.ts";
import type { Connection } from "./connection.ts";
import { OUTBOX_VERSION, outboxSql, tableIn } from "./outbox-sql.ts";

const BATCH_ROWS = 500;
const BATCH_BYTES = 8 * 2 ** 20;
/** A longer body is read a piece at a time. */
const PIECE_BYTES = 2 ** 20;

/** The id tells a row from one that has the same number in a table that was made again. */
export type RowKey = [seq: string, id: string];

export interface Row {
  readonly seq: string;
  readonly id: string;
  readonly size: number;
  readonly body: Uint8Array | null;
  readonly content_type: string;
  /** As text, since JSON would round a long number. */
  readonly properties: [name: string, type: string, text: string | null][] | null;
}

/** One outbox's rows, as one broker sees them. */
export class OutboxTable {
  readonly #connection: Connection;
  readonly #schema: string;
  readonly #table: string;
  readonly #outbox: string;
  readonly #reader: string;

  constructor(connection: Connection, { schema, outbox, reader }: Record<"schema" | "outbox" | "reader", string>) {
    this.#connection = connection;
    this.#schema = schema;
    this.#table = tableIn(schema);
    this.#outbox = outbox;
    this.#reader = reader;
  }

  async install(): Promise<void> {
    const connection = this.#connection;
    await connection.ask("SELECT pg_advisory_lock(hashtextextended($1, 0))", [this.#table]);
    const found = await connection.ask(
      `SELECT FROM pg_proc JOIN pg_namespace ON pg_namespace.oid = pronamespace
       WHERE nspname = $1 AND proname = 'posthorn_outbox_version'`,
      [this.#schema],
    );
    if (found.length === 0) await connection.ask(outboxSql(this.#schema));
    await connection.ask("SELECT pg_advisory_unlock(hashtextextended($1, 0))", [this.#table]);
    const [{ version } = { version: 0 }] = await connection.ask<{ version: number }>(
      `SELECT ${pg.escapeIdentifier(this.#schema)}.posthorn_outbox_version() AS version`,
    );
    if (version === OUTBOX_VERSION) return;
    throw new Error(
      `${this.#table} has version ${version}, which a later Posthorn made. This one reads ${OUTBOX_VERSION}.`,
    );
  }

  /** It is held until the connection ends. */
  async tryToLock(what: "outbox" | "reader"): Promise<boolean> {
    const name = what === "reader" ? this.#reader : `${this.#table} ${this.#outbox}`;
    const rows = await this.#connection.ask("SELECT WHERE pg_try_advisory_lock(hashtextextended($1, 0))", [name]);
    return rows.length > 0;
  }

  /** Marks the oldest free rows as this broker's. Its commit also makes durable those that were committed lazily. */
  claim(): Promise<Row[]> {
    return this.#ask<Row>(
      `WITH oldest AS (
         SELECT seq, octet_length(body) + octet_length(properties::text) AS size FROM ${this.#table}
         WHERE outbox = $1 AND reader IS NULL AND error IS NULL ORDER BY seq LIMIT ${BATCH_ROWS}
       ), measured AS (
         SELECT seq, sum(size) OVER (ORDER BY seq) - size AS bytes_before FROM oldest
       ), claimed AS (
         UPDATE ${this.#table} SET reader = $2
         WHERE outbox = $1 AND reader IS NULL AND error IS NULL AND seq >= (SELECT min(seq) FROM measured)
           AND seq <= (SELECT max(seq) FROM measured WHERE bytes_before < ${BATCH_BYTES})
         RETURNING *
       )
       SELECT seq, id, content_type, octet_length(body) AS size,
         CASE WHEN octet_length(body) <= ${PIECE_BYTES} THEN body END AS body,
         (SELECT json_agg(ARRAY[key, jsonb_typeof(value), value #>> '{}']) FROM jsonb_each(properties)) AS properties
       FROM claimed ORDER BY seq`,
    );
  }

  draftOf(row: Row): Draft {
    const properties = (row.properties ?? []).map(([name, type, text]) => [name, propertyFrom(type, text)]);
    return {
      body: row.body ?? this.#piecesOf(row),
      contentType: row.content_type,
      properties: Object.fromEntries(properties),
      messageId: row.id,
    };
  }

  /** The keys are in order. As in `claim` they are given as a range: for a list, the planner may scan the whole backlog. */
  async delete(keys: readonly RowKey[]): Promise<void> {
    const text = `DELETE FROM ${this.#table} WHERE outbox = $1 AND seq BETWEEN $2 AND $3 AND id = ANY ($4)`;
    await this.#connection.ask(text, [this.#outbox, keys[0]?.[0], keys.at(-1)?.[0], keys.map(([, id]) => id)]);
  }

  async releaseClaims(): Promise<void> {
    await this.#ask(`UPDATE ${this.#table} SET reader = NULL WHERE outbox = $1 AND reader = $2`);
  }

  async setAside({ seq }: Row, error: string): Promise<void> {
    const text = `UPDATE ${this.#table} SET reader = NULL, error = $4 WHERE outbox = $1 AND reader = $2 AND seq = $3`;
    await this.#ask(text, seq, error);
  }

  async countStuck(): Promise<{ refused: number; claimed: number }> {
    const [counts = { refused: 0, claimed: 0 }] = await this.#ask<{ refused: number; claimed: number }>(
      `SELECT count(error)::int AS refused, count(nullif(reader, $2))::int AS claimed
       FROM ${this.#table} WHERE outbox = $1`,
    );
    return counts;
  }

  async *#piecesOf({ seq, size }: Row): AsyncGenerator<Uint8Array> {
    for (let from = 0; from < size; from += PIECE_BYTES) {
      const [row] = await this.#ask<{ piece: Uint8Array }>(
        `SELECT substring(body FROM $4::int FOR ${PIECE_BYTES}) AS piece FROM ${this.#table}
         WHERE outbox = $1 AND reader = $2 AND seq = $3`,
        seq,
        from + 1,
      );
      if (row === undefined) throw new Error(`Row ${seq} of ${this.#table} was changed while it was being read.`);
      yield row.piece;
    }
  }

  /** $1 is the outbox, and $2 the reader. */
  #ask<Result extends object>(text: string, ...more: unknown[]): Promise<Result[]> {
    return this.#connection.ask<Result>(text, [this.#outbox, this.#reader, ...more]);
  }
}

/** A list or an object stays JSON, and a whole number of more than 64 bits stays text. */
function propertyFrom(type: string, text: string | null): PropertyValue {
  if (type === "boolean") return text === "true";
  if (type !== "number" || text === null) return text;
  if (text.includes(".") || Number.isSafeInteger(Number(text))) return Number(text);
  return BigInt.asIntN(64, BigInt(text)) === BigInt(text) ? BigInt(text) : text;
}
