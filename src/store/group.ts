import { setTimeout as pause } from "node:timers/promises";
import type { Logger } from "../core/logger.ts";
import { describeError } from "../system/describe-error.ts";
import type { Members, Roll } from "./log/postgres/members.ts";

const REPORT_EVERY_MS = 1000;
/** The first clients should hear of the others, but a takeover must not wait long for that. */
const JOIN_LIMIT_MS = 250;

/** The brokers that share this one's log in PostgreSQL. On any other store it knows of none. */
export class Group {
  readonly name: string;
  /** How others reach this broker, once it has joined, and if it has a listener. */
  url: string | undefined;
  /** About a second old, unless the database is away. */
  roll: Roll | undefined;
  readonly #store: string | undefined;
  readonly #logger: Logger;
  readonly #leaving = new AbortController();
  #members: Promise<Members> | undefined;
  #isFailing = false;

  constructor({ name, store }: { name: string; store?: string | undefined }, logger: Logger) {
    this.name = name;
    this.#store = store === "memory" ? undefined : store;
    this.#logger = logger;
  }

  /** Where clients may find the group, if there is anywhere but here. */
  get addresses(): string[] {
    const urls = new Set(this.roll?.members.map(({ url }) => url));
    urls.delete("");
    return urls.size > 1 ? [...urls] : [];
  }

  /** The store's tables must exist. A standby joins again when it becomes active. It never rejects. */
  async join(url: string | undefined): Promise<void> {
    this.url = url;
    if (this.#store === undefined) return;
    if (this.#members === undefined) {
      const options = { url: this.#store, name: this.name, logger: this.#logger, ended: this.#leaving.signal };
      this.#members = import("./log/postgres/members.ts").then(({ Members }) => new Members(options));
      void this.#keepReporting();
    }
    await Promise.race([this.#report(), pause(JOIN_LIMIT_MS, undefined, { ref: false })]);
  }

  leave(): void {
    this.#leaving.abort();
  }

  /** The other groups in the same database. */
  async others(): Promise<{ name: string; urls: string[] }[]> {
    if (this.#members === undefined) throw new Error("this broker's store is not PostgreSQL");
    return (await this.#members).otherGroups();
  }

  async #keepReporting(): Promise<void> {
    const { signal } = this.#leaving;
    while (await pause(REPORT_EVERY_MS, true, { signal }).catch(() => false)) await this.#report();
  }

  async #report(): Promise<void> {
    const url = this.url ?? "";
    try {
      const members = await this.#members;
      await members?.report(url);
      this.roll = await members?.roll(url);
      this.#isFailing = false;
    } catch (error) {
      if (this.#isFailing || this.#leaving.signal.aborted) return;
      this.#isFailing = true;
      this.#logger.warn("The list of the group's members cannot be kept up", { error: describeError(error) });
    }
  }
}
