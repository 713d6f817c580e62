// A row is claimed in the database, stored in the broker together with a note of its key, and then deleted. After a
// crash the note says which claimed rows to delete and which to free; and no other broker takes a claimed row.
import { randomUUID } from "node:crypto";
import type { PostgresSourceSettings } from "../../../config/routes/postgres-schema.ts";
import { BrokerError, type ErrorCode, quote } from "../../../message/errors.ts";
import type { Source, SourceContext } from "../endpoint.ts";
import { Connection, DatabaseFailure } from "./connection.ts";
import { CHANNEL } from "./outbox-sql.ts";
import { OutboxTable, type Row, type RowKey } from "./outbox-table.ts";

const READER = "reader";
const STORED = "stored";

const STATEMENT_LIMIT_MS = 60_000;
const LOCK_RETRY_MS = 1000;
const HEARTBEAT_MS = 5000;
const SILENCE_LIMIT_MS = 30_000;
const LACKS_PRIVILEGE = "42501";
/** What is wrong with a row itself, as opposed to the broker's state. */
const REFUSALS: readonly ErrorCode[] = ["INVALID_MESSAGE", "INVALID_ARGUMENT", "MESSAGE_TOO_LARGE", "LIMIT_EXCEEDED"];

// The time limits free the locks of a broker that has frozen or vanished. A table that is mostly empty has misleading
// statistics, so the planner is told to use its index.
const SESSION_SETTINGS = `
  SET default_transaction_isolation = 'read committed'; SET enable_seqscan = off; SET enable_bitmapscan = off;
  SET jit = off; SET tcp_user_timeout = ${SILENCE_LIMIT_MS}; SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 5;
  SELECT set_config(name, '${SILENCE_LIMIT_MS}', false) FROM pg_settings WHERE name = 'idle_session_timeout'`;

export function prepareOutbox(settings: PostgresSourceSettings): Source {
  return {
    async run(context) {
      const options = { url: settings.url, route: context.route, statementLimitMs: STATEMENT_LIMIT_MS };
      const connection = await Connection.open(options, context.signal);
      // By the real clock, which is the one that the database counts silence by. A failure ends the connection.
      const heartbeat = setInterval(() => connection.ask("SELECT").catch(() => {}), HEARTBEAT_MS).unref();
      try {
        await new OutboxReader(settings, context, connection).read();
      } catch (error) {
        throw error instanceof DatabaseFailure && error.state === LACKS_PRIVILEGE ? withRemedy(error, settings) : error;
      } finally {
        clearInterval(heartbeat);
        connection.close();
      }
    },
  };
}

function withRemedy({ message }: Error, { schema }: PostgresSourceSettings): Error {
  const command = `posthorn route outbox-sql --schema ${quote(schema)}`;
  return new Error(
    `${message} The route's role lacks a privilege. It needs CREATE on the schema to make the outbox, ` +
      `or else SELECT, UPDATE and DELETE on the table that a DBA makes with the SQL from: ${command}`,
  );
}

/** Reads an outbox for as long as one connection lasts. */
class OutboxReader {
  readonly #context: SourceContext;
  readonly #connection: Connection;
  readonly #table: OutboxTable;
  readonly #reader: string;
  readonly #pollMs: number;
  #hasNews = false;
  #wake = (): void => {};

  constructor(settings: PostgresSourceSettings, context: SourceContext, connection: Connection) {
    const { schema, outbox = context.route, poll } = settings;
    this.#context = context;
    this.#connection = connection;
    this.#pollMs = poll;
    this.#reader = String(context.state.get(READER) ?? randomUUID());
    this.#table = new OutboxTable(connection, { schema, outbox, reader: this.#reader });
    connection.onNews = (payload = outbox) => {
      if (payload !== outbox) return;
      this.#hasNews = true;
      this.#wake();
    };
  }

  async read(): Promise<void> {
    await this.#connection.ask(SESSION_SETTINGS);
    await this.#table.install();
    await this.#settleEarlierClaims();
    this.#context.report(undefined);
    await this.#lock("outbox");
    await this.#connection.ask(`LISTEN ${CHANNEL}`);
    const { signal, scheduler } = this.#context;
    for (let countAt = 0; !signal.aborted; ) {
      this.#hasNews = false;
      const rows = await this.#table.claim();
      if (rows.length > 0 && !(await this.#take(rows))) countAt = 0;
      if (rows.length > 0) continue;
      if (scheduler.now() >= countAt) {
        await this.#reportStuckRows();
        countAt = scheduler.now() + this.#pollMs;
      }
      await this.#awaitNews();
    }
  }

  /** This comes before the outbox's lock, which another broker may have taken in the meantime. */
  async #settleEarlierClaims(): Promise<void> {
    const { state } = this.#context;
    // No statement of an earlier connection can still be on its way.
    await this.#lock("reader");
    // Even if it is unchanged: the note must be durable, and the store still this broker's, before any row goes.
    await state.set(READER, this.#reader);
    await this.#table.delete((state.get(STORED) ?? []) as RowKey[]);
    await this.#table.releaseClaims();
  }

  async #lock(what: "outbox" | "reader"): Promise<void> {
    const { logger, route, pause } = this.#context;
    for (let attempt = 1; !(await this.#table.tryToLock(what)); attempt++) {
      if (attempt === 1) logger.info("Another connection is reading the route's outbox, so it waits", { route });
      await pause(LOCK_RETRY_MS);
    }
  }

  /** Returns whether all were taken. A batch that is refused is halved until the rows at fault are alone. */
  async #take(rows: readonly Row[]): Promise<boolean> {
    const refusal = await this.#tryToTake(rows);
    if (refusal === undefined) return true;
    const [first] = rows;
    if (first !== undefined && rows.length === 1) {
      const { logger, route } = this.#context;
      await this.#table.setAside(first, refusal);
      logger.warn("A row of an outbox was refused, and stays in its table", { route, id: first.id, error: refusal });
    } else {
      const half = rows.length >> 1;
      await this.#take(rows.slice(0, half));
      await this.#take(rows.slice(half));
    }
    return false;
  }

  /** Returns the cause of a refusal. */
  async #tryToTake(rows: readonly Row[]): Promise<string | undefined> {
    const { accept, maxMessageBytes } = this.#context;
    const huge = rows.find(({ size }) => size > maxMessageBytes);
    if (huge) return `Its body has ${huge.size} bytes, and the limit (limits.messageSize) is ${maxMessageBytes}.`;
    const keys = rows.map(({ seq, id }): RowKey => [seq, id]);
    const drafts = rows.map((row) => this.#table.draftOf(row));
    try {
      await accept(drafts, { [STORED]: keys });
    } catch (error) {
      if (error instanceof BrokerError && REFUSALS.includes(error.code)) return error.message;
      throw error;
    }
    await this.#table.delete(keys);
    return undefined;
  }

  async #reportStuckRows(): Promise<void> {
    const { refused, claimed } = await this.#table.countStuck();
    const troubles = [
      refused > 0 && `Rows of posthorn_outbox that were refused, with the cause in their error column: ${refused}.`,
      claimed > 0 && `Rows of posthorn_outbox that wait for the return of the broker that was taking them: ${claimed}.`,
    ];
    this.#context.report(troubles.filter(Boolean).join(" ") || undefined);
  }

  async #awaitNews(): Promise<void> {
    if (this.#hasNews) return;
    const poll = this.#context.scheduler.after(this.#pollMs, () => this.#wake());
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
    });
    poll.cancel();
  }
}
