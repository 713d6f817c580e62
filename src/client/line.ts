import { BrokerError, type ErrorCode } from "../message/errors.ts";
import { Connection } from "./amqp/connection.ts";
import type { HandshakeOptions } from "./amqp/handshake.ts";
import type { ClientState } from "./api/client.ts";
import type { Directory } from "./directory.ts";
import type { Events } from "./events.ts";
import { deferred, ignore, onAbort, unlessAborted } from "./promises.ts";
import { after, pause } from "./time.ts";
import type { Endpoint } from "./transport/endpoint.ts";

/** Trying again cannot mend these. */
const FINAL_CODES: readonly ErrorCode[] = ["UNAUTHORIZED", "NOT_FOUND", "INVALID_ARGUMENT"];
/** A connection that ends sooner counts as one more failed attempt. */
const STEADY_MS = 5000;

export interface Backoff {
  readonly delayMs: number;
  readonly maxDelayMs: number;
  readonly giveUpAfterMs: number;
}

export interface LineSettings extends HandshakeOptions {
  readonly timeoutMs: number;
  /** Without it, the first connection is the only one. */
  readonly backoff: Backoff | undefined;
}

/** What outlives a connection. */
export interface LineWatcher {
  resume(connection: Connection): void;
  /** There will be no other. */
  fail(cause: BrokerError): void;
}

/** A client's way to its broker: one connection after another, along its list of addresses. */
export class Line {
  readonly watchers = new Set<LineWatcher>();
  readonly directory: Directory;
  readonly #settings: LineSettings;
  readonly #events: Events;
  readonly #ending = new AbortController();
  #latest: Connection;
  #next = deferred<Connection>();
  #failedAttempts = 0;

  /** Tries each address once. */
  static async open(directory: Directory, settings: LineSettings, events: Events, signal?: AbortSignal) {
    const first = await dialAny(await unlessAborted(directory.given(), signal), settings, signal);
    const drawn = await directory.ratherThan(first);
    const other = drawn.length > 0 ? await dialAny(drawn, settings, signal).catch(ignore) : undefined;
    if (other || signal?.aborted) first.close();
    if (!other) signal?.throwIfAborted();
    return new Line(other ?? first, directory, settings, events);
  }

  private constructor(first: Connection, directory: Directory, settings: LineSettings, events: Events) {
    this.#latest = first;
    this.directory = directory;
    this.#settings = settings;
    this.#events = events;
    void this.#keepUp();
  }

  /** The one that is open, or else the last that was. */
  get latest(): Connection {
    return this.#latest;
  }

  /** Why there is no connection, if there is none. */
  get failure(): BrokerError | undefined {
    return this.#ending.signal.reason ?? this.#latest.sessions.main.failure;
  }

  /** Whether a connection that is lost will be followed by another. */
  get resumes(): boolean {
    return this.#settings.backoff !== undefined && !this.#ending.signal.aborted;
  }

  get state(): ClientState {
    if (this.failure === undefined) return "connected";
    return this.resumes ? "reconnecting" : "closed";
  }

  /** The open connection; `undefined` while another is being sought. Throws if there will be none. */
  current(): Connection | undefined {
    const { failure } = this;
    if (failure === undefined) return this.#latest;
    if (this.resumes) return undefined;
    throw failure;
  }

  async ready(signal?: AbortSignal): Promise<Connection> {
    signal?.throwIfAborted();
    return this.current() ?? unlessAborted(this.#afterLoss(), signal);
  }

  /** Resolves with the cause, unless the broker answered. */
  close(): Promise<BrokerError | undefined> {
    this.#end(new BrokerError("CLOSED", "The client has been closed."));
    this.#latest.close();
    return this.#latest.ended;
  }

  async #afterLoss(): Promise<Connection> {
    await this.#next.promise;
    return this.ready();
  }

  async #keepUp(): Promise<void> {
    const { backoff } = this.#settings;
    for (let since = Date.now(); ; since = Date.now()) {
      const cause = await this.#latest.ended;
      if (cause === undefined || this.#ending.signal.aborted) return;
      this.#events.emit("disconnected", cause);
      if (backoff === undefined) return this.#end(cause);
      if (Date.now() - since >= STEADY_MS) this.#failedAttempts = 0;
      try {
        this.#latest = await this.#reconnect(backoff);
      } catch (error) {
        return this.#end(error as BrokerError);
      }
      if (this.#ending.signal.aborted) return this.#latest.close();
      for (const watcher of [...this.watchers]) watcher.resume(this.#latest);
      this.#next.resolve(this.#latest);
      this.#next = deferred();
      this.#events.emit("reconnected", undefined);
    }
  }

  async #reconnect({ delayMs, maxDelayMs, giveUpAfterMs }: Backoff): Promise<Connection> {
    const { signal } = this.#ending;
    const lostAt = Date.now();
    const deadline = lostAt + giveUpAfterMs;
    for (;;) {
      // Clients that were cut off together must not all come back together.
      const waitMs =
        Math.min(maxDelayMs, delayMs * 2 ** Math.min(this.#failedAttempts++, 30)) * (0.5 + Math.random() / 2);
      await pause(Math.max(0, Math.min(waitMs, deadline - Date.now())), signal);
      const endpoints = await this.directory.after(this.#latest, Date.now() - lostAt);
      try {
        return await dialAny(endpoints, this.#settings, signal);
      } catch (error) {
        if (!signal.aborted && endpoints.every(({ hasStopped }) => hasStopped)) throw this.failure;
        if (signal.aborted || isFinal(error) || Date.now() >= deadline) throw error;
      }
    }
  }

  #end(cause: BrokerError): void {
    if (this.#ending.signal.aborted) return;
    this.#ending.abort(cause);
    for (const watcher of [...this.watchers]) watcher.fail(cause);
    this.#next.reject(cause);
    this.#events.emit("closed", cause.code === "CLOSED" ? undefined : cause);
  }
}

function isFinal(error: unknown): boolean {
  return !(error instanceof BrokerError) || FINAL_CODES.includes(error.code);
}

async function dialAny(endpoints: readonly Endpoint[], settings: LineSettings, signal: AbortSignal | undefined) {
  const failures: BrokerError[] = [];
  for (const endpoint of endpoints) {
    try {
      return await dial(endpoint, settings, signal);
    } catch (error) {
      if (signal?.aborted || isFinal(error) || endpoints.length === 1) throw error;
      failures.push(error as BrokerError);
    }
  }
  const cause = new AggregateError(failures);
  throw new BrokerError("CONNECTION_FAILED", failures.map(({ message }) => message).join(" "), { cause });
}

async function dial(endpoint: Endpoint, settings: LineSettings, signal: AbortSignal | undefined): Promise<Connection> {
  signal?.throwIfAborted();
  const { timeoutMs, containerId, vhost = endpoint.vhost } = settings;
  const heartbeatMs = endpoint.inProcess ? 0 : settings.heartbeatMs;
  const connection = new Connection(endpoint, { containerId, vhost, heartbeatMs });
  const cancelTimer = after(timeoutMs, () => connection.abandon(`it did not answer within ${timeoutMs} ms`));
  const stopListening = onAbort(signal, () => connection.abandon("the attempt was aborted"));
  try {
    await connection.opened;
    return connection;
  } catch (error) {
    throw signal?.aborted ? signal.reason : error;
  } finally {
    cancelTimer();
    stopListening();
  }
}
