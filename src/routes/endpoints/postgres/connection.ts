import pLimit from "p-limit";
import pg from "pg";
import { DURABLE_COMMITS, placeOf, reasonOf } from "../../../store/log/postgres/database.ts";
import { unfit } from "../../failure.ts";

const CONNECT_LIMIT_MS = 10_000;
/** How much longer than a statement's limit a silent server is waited for. */
const GRACE_MS = 5000;

export interface ConnectionOptions {
  readonly url: string;
  readonly route: string;
  readonly statementLimitMs: number;
  readonly maxAnswerBytes?: number;
  readonly types?: pg.CustomTypesConfig;
}

export class DatabaseFailure extends Error {
  /** The SQLSTATE, if it was the server that refused. */
  readonly state: string | undefined;

  constructor(url: string, cause: unknown) {
    super(`PostgreSQL at ${placeOf(url)}: ${reasonOf(cause)}.`);
    this.state = cause instanceof pg.DatabaseError ? cause.code : undefined;
  }
}

/** One session, which ends for good when it is lost: its locks have gone with it. Statements run in order. */
export class Connection {
  readonly #options: ConnectionOptions;
  readonly #client: pg.Client;
  readonly #signal: AbortSignal;
  readonly #inOrder = pLimit(1);
  #endedBy: unknown = undefined;
  /** Called on a notification, with its payload, and when the connection ends. */
  onNews: (payload?: string) => void = () => {};

  /** It ends with the signal. */
  static async open(options: ConnectionOptions, signal: AbortSignal): Promise<Connection> {
    signal.throwIfAborted();
    const connection = new Connection(options, signal);
    try {
      await connection.#client.connect();
      await connection.#client.query(
        `SET statement_timeout = ${Math.ceil(options.statementLimitMs)}; SET datestyle = iso; ${DURABLE_COMMITS}`,
      );
      return connection;
    } catch (error) {
      connection.close();
      throw new DatabaseFailure(options.url, error);
    }
  }

  private constructor(options: ConnectionOptions, signal: AbortSignal) {
    this.#options = options;
    this.#signal = signal;
    this.#client = new pg.Client({
      connectionString: options.url,
      fallback_application_name: `posthorn route ${options.route}`,
      connectionTimeoutMillis: CONNECT_LIMIT_MS,
      query_timeout: options.statementLimitMs + GRACE_MS,
      keepAlive: true,
      types: options.types,
    });
    this.#client.on("error", (error) => this.#end(new DatabaseFailure(options.url, error)));
    this.#client.on("notification", ({ payload }) => this.onNews(payload));
    // A commit whose wait for the synchronous standby was cancelled is reported as a success, with only a warning.
    this.#client.on("notice", (notice) => {
      if (notice.routine === "SyncRepWaitForLSN") this.#end(new DatabaseFailure(options.url, notice));
    });
    signal.addEventListener("abort", this.close);
  }

  get isOpen(): boolean {
    return this.#endedBy === undefined;
  }

  /** With `values`, even none, it must be a single statement. Resolves once it has committed. */
  ask<Row extends object>(text: string, values?: readonly unknown[]): Promise<Row[]> {
    const query = values === undefined ? { text } : { text, values: [...values], queryMode: "extended" };
    return this.#inOrder(() => this.#run<Row>(query));
  }

  readonly close = (): void => this.#end(new DatabaseFailure(this.#options.url, new Error("the call was given up")));

  async #run<Row extends object>(query: pg.QueryConfig): Promise<Row[]> {
    const { url, maxAnswerBytes = Number.POSITIVE_INFINITY } = this.#options;
    const { stream } = this.#client.connection;
    let answerBytes = 0;
    const count = ({ length }: Buffer): void => {
      answerBytes += length;
      if (answerBytes > maxAnswerBytes) this.#end(unfit(`The statement's rows have over ${maxAnswerBytes} bytes.`));
    };
    stream.on("data", count);
    try {
      const { rows } = await this.#client.query<Row>(query);
      if (!this.isOpen) throw this.#endedBy;
      return rows;
    } catch (error) {
      const failure = this.#endedBy ?? new DatabaseFailure(url, error);
      if (!(error instanceof pg.DatabaseError)) this.#end(failure);
      throw failure;
    } finally {
      stream.off("data", count);
    }
  }

  #end(cause: unknown): void {
    this.#endedBy ??= cause;
    this.#signal.removeEventListener("abort", this.close);
    // Not a graceful end, which would wait for a database that may never answer.
    this.#client.connection.stream.destroy();
    this.onNews();
  }
}
