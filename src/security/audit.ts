import { createWriteStream, openSync, type WriteStream } from "node:fs";
import { finished } from "node:stream/promises";
import type { LogFields, Logger, Scheduler } from "../core/api/index.ts";
import { Deque } from "../message/deque.ts";
import { BrokerError, quote } from "../message/errors.ts";

const KEPT_ENTRIES = 1000;
const MAX_REFUSALS_PER_SECOND = 100;
const MAX_FIELD_LENGTH = 1000;

export type AuditEvent = "admin" | "login-refused" | "refused" | "revoked" | "refusals-left-out";
export type AuditEntry = LogFields & { readonly number: number; readonly at: string; readonly event: AuditEvent };

/** Who changed what, and who was refused. Nothing secret may be given to it. */
export class Audit {
  readonly #scheduler: Scheduler;
  readonly #logger: Logger;
  readonly #recent = new Deque<AuditEntry>();
  #file: WriteStream | undefined = undefined;
  #count = 0;
  #refusalsThisSecond = 0;

  constructor(scheduler: Scheduler, logger: Logger) {
    this.#scheduler = scheduler;
    this.#logger = logger;
  }

  /** Oldest first. */
  recent(): AuditEntry[] {
    return [...this.#recent];
  }

  /** Throws if the file cannot be written. Using the same path again starts a new file, once the old has been rotated. */
  prepare(path: string | undefined): () => void {
    if (path !== undefined) this.#open(path).end();
    return () => {
      this.#file?.end();
      this.#file = path === undefined ? undefined : this.#open(path);
    };
  }

  record(event: AuditEvent, fields: LogFields): void {
    const shortened = Object.entries(fields).map(([name, value]) => [
      name,
      typeof value === "string" ? value.slice(0, MAX_FIELD_LENGTH) : value,
    ]);
    const details: LogFields = Object.fromEntries(shortened);
    const entry = { at: new Date(this.#scheduler.now()).toISOString(), event, ...details };
    this.#recent.push({ number: ++this.#count, ...entry });
    if (this.#recent.length > KEPT_ENTRIES) this.#recent.shift();
    if (this.#file?.writable) this.#file.write(`${JSON.stringify(entry)}\n`);
    else this.#logger.info("Audit", { event, ...details });
  }

  /** As `record`, but a client that is refused again and again cannot fill the disk. */
  refusal(event: AuditEvent, fields: LogFields): void {
    if (this.#refusalsThisSecond++ === 0) this.#scheduler.after(1000, () => this.#endSecond());
    if (this.#refusalsThisSecond <= MAX_REFUSALS_PER_SECOND) this.record(event, fields);
  }

  /** For a change by whoever started the broker, who has no login. */
  async ofOwner<Result>(operation: string, protocol: string, change: Promise<Result>): Promise<Result> {
    const record = (outcome: string): void => this.record("admin", { protocol, operation, outcome });
    change.then(
      () => record("done"),
      (error) => record(error instanceof BrokerError ? error.code : "INTERNAL"),
    );
    return change;
  }

  async close(): Promise<void> {
    if (this.#file?.writable) await finished(this.#file.end());
  }

  #endSecond(): void {
    const count = this.#refusalsThisSecond - MAX_REFUSALS_PER_SECOND;
    this.#refusalsThisSecond = 0;
    if (count > 0) this.record("refusals-left-out", { count });
  }

  #open(path: string): WriteStream {
    try {
      return createWriteStream(path, { fd: openSync(path, "a", 0o600) }).on("error", ({ message }) => {
        this.#logger.error("The audit file cannot be written, so its entries go to this log", { error: message });
      });
    } catch (cause) {
      const problem = `The setting audit.file names ${quote(path)}, which cannot be written`;
      throw new BrokerError("INVALID_CONFIG", `${problem}: ${(cause as Error).message}`, { cause });
    }
  }
}
