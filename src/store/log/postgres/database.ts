import { setTimeout as pause } from "node:timers/promises";
import pLimit from "p-limit";
import pg from "pg";
import type { Logger } from "../../../core/logger.ts";
import { BrokerError } from "../../../message/errors.ts";
import { FellBehind } from "../log.ts";

const RETRY_MS = 100;
const CONNECT_LIMIT_MS = 5000;
const STATEMENT_LIMIT_MS = 15_000;

/** A lost connection, a conflict, a full disk, a shutdown, and a database that has not been promoted yet. */
const PASSING_STATES = /^(08|40|53|57|25006)/;
const CANNOT_CONNECT_NOW = "57P03";

// remote_apply is the one setting that is stronger than on.
export const DURABLE_COMMITS = `
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') <> 'remote_apply'`;

// The TCP settings free what a frozen or vanished broker's statement holds. New tables have no statistics, so the
// planner is told to use their indexes.
const SESSION_SETTINGS = `
  SET statement_timeout = 0; SET lock_timeout = 0; SET client_min_messages = warning;
  SET default_transaction_isolation = 'read committed'; SET enable_seqscan = off; SET jit = off;
  SET tcp_user_timeout = ${STATEMENT_LIMIT_MS}; SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 5;
  ${DURABLE_COMMITS}`;

export type Ask = <Row extends object>(text: string, values?: unknown[]) => Promise<Row[]>;

export interface DatabaseOptions {
  readonly url: string;
  readonly logger: Logger;
  /** Ends every connection, and fails every statement with its reason. */
  readonly ended: AbortSignal;
}

/** One connection, made again whenever it is lost. Statements run in order, and each must be safe to repeat. */
export class Session {
  /** How many connections it has made. */
  generation = 0;
  readonly #options: DatabaseOptions;
  readonly #purpose: string;
  readonly #onConnect: ((ask: Ask) => Promise<unknown>) | undefined;
  readonly #inOrder = pLimit(1);
  #client: pg.Client | undefined;
  #warning: string | undefined;

  constructor(options: DatabaseOptions, purpose: string, onConnect?: (ask: Ask) => Promise<unknown>) {
    this.#options = options;
    this.#purpose = purpose;
    this.#onConnect = onConnect;
    options.ended.addEventListener("abort", () => this.#disconnect());
  }

  /** Keeps trying through an outage. */
  ask: Ask = (text, values) => this.#inOrder(() => this.#persist(text, values));

  askOnce: Ask = (text, values) =>
    this.#inOrder(() => this.#attempt<never>(text, values)).catch((error) => {
      throw explained(this.#options.url, error);
    });

  /** A wrong URL fails at once. A database that says that it is starting is worth waiting for. */
  async assertReachable(): Promise<void> {
    await this.askOnce("SELECT").catch((error) => {
      if (sqlStateOf(error) !== CANNOT_CONNECT_NOW) throw error;
    });
  }

  /** Resolves once all that was asked before is over. */
  drained(): Promise<void> {
    return this.#inOrder(() => {});
  }

  async #persist<Row extends object>(text: string, values: unknown[] | undefined): Promise<Row[]> {
    const { ended, logger, url } = this.#options;
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#attempt<Row>(text, values);
      } catch (error) {
        ended.throwIfAborted();
        if (error instanceof FellBehind) throw error;
        if (!isPassing(error)) throw explained(url, error);
        if (attempt === 1) logger.warn("Waiting for PostgreSQL", { for: this.#purpose, error: reasonOf(error) });
      }
      await pause(RETRY_MS);
    }
  }

  async #attempt<Row extends object>(text: string, values: unknown[] | undefined): Promise<Row[]> {
    this.#options.ended.throwIfAborted();
    let client = this.#client;
    const isNew = client === undefined;
    client ??= this.#createClient();
    try {
      if (isNew) await this.#connect(client);
      this.#warning = undefined;
      const { rows } = await client.query<Row>(text, values);
      // A commit whose wait for the synchronous standby was cancelled is reported as a success, with only a warning.
      if (this.#warning !== undefined) throw new Error(this.#warning);
      return rows;
    } catch (error) {
      if (isNew || isPassing(error)) this.#disconnect();
      throw error;
    }
  }

  #createClient(): pg.Client {
    const client = new pg.Client({
      connectionString: this.#options.url,
      fallback_application_name: `posthorn ${this.#purpose}`,
      connectionTimeoutMillis: CONNECT_LIMIT_MS,
      query_timeout: STATEMENT_LIMIT_MS,
      keepAlive: true,
    });
    client.on("error", () => {
      if (this.#client === client) this.#disconnect();
    });
    client.on("notice", ({ routine, message }) => {
      if (routine === "SyncRepWaitForLSN") this.#warning = message;
    });
    this.#client = client;
    return client;
  }

  async #connect(client: pg.Client): Promise<void> {
    await client.connect();
    await client.query(SESSION_SETTINGS);
    await this.#onConnect?.(async (text, values) => (await client.query(text, values)).rows);
    this.generation++;
  }

  #disconnect(): void {
    // Not a graceful end, which would wait for a database that may never answer.
    this.#client?.connection.stream.destroy();
    this.#client = undefined;
  }
}

export function sqlStateOf(error: unknown): string | undefined {
  const cause = error instanceof BrokerError ? error.cause : error;
  return cause instanceof pg.DatabaseError ? cause.code : undefined;
}

function isPassing(error: unknown): boolean {
  if (error instanceof BrokerError) return false;
  const state = sqlStateOf(error);
  return state === undefined || PASSING_STATES.test(state);
}

/** With no login or options, which may be secret. */
export function placeOf(url: string): string {
  const { host, pathname } = new URL(url);
  return `postgres://${host}${pathname}`;
}

/** A host with several addresses fails with an error that has only a code. */
export function reasonOf(error: unknown): string {
  const { message, code } = error as NodeJS.ErrnoException;
  return message || String(code);
}

function explained(url: string, error: unknown): BrokerError {
  if (error instanceof BrokerError) return error;
  const lacksPrivilege = sqlStateOf(error) === "42501";
  const remedy = lacksPrivilege ? " Its role needs CREATE on the schema, and must own the posthorn_ tables." : "";
  const message = `The store at ${placeOf(url)} cannot be used: ${reasonOf(error)}.${remedy}`;
  return new BrokerError("STORE_FAILED", message, { cause: error });
}
