import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import { BrokerError } from "../../../message/errors.ts";
import { type DatabaseOptions, Session } from "./database.ts";
import { assertKnownVersion } from "./tables.ts";

const LEASE_MS = 6000;
const RENEW_EVERY_MS = 500;
/** Less than the lease, so that a broker that is cut off has stopped before another starts. */
const GIVE_UP_AFTER_MS = 5000;
/** Time for a holder that is alive to connect again, as after a restart of the database. */
const GRACE_MS = 1000;

const EXPIRY = `clock_timestamp() + interval '${LEASE_MS} ms'`;
// The holder's connection keeps a shared lock on its presence, so a broker that dies is missed long before its lease ends.
const IS_VACANT = "(expires_at IS NULL OR expires_at < clock_timestamp() OR pg_try_advisory_xact_lock(presence))";

interface Sighting {
  readonly epoch: string;
  readonly holder: string;
  readonly isReleased: boolean;
  readonly isVacant: boolean;
  readonly version: number;
}

/** What the group's row must still say. A database that lost a takeover gives its epoch out again, but not its presence. */
export interface Fence {
  readonly epoch: string;
  readonly presence: string;
}

export function leaseLost(cause: string): BrokerError {
  return new BrokerError("LEASE_LOST", `This broker is no longer the active one, because ${cause}.`);
}

/** The right to append. Only the database's clock says when it ends, and only the fence keeps a former holder out. */
export class Lease implements Fence {
  /** Once it has been taken. */
  epoch = "";
  readonly presence = String(randomBytes(8).readBigInt64BE());
  /** Who had it at the last look, if anybody seemed to. */
  holder: string | undefined;
  readonly #group: number;
  readonly #ended: AbortSignal;
  readonly #session: Session;
  #vacancy: { epoch: string; generation: number; since: number } | undefined;
  #isReleased = false;

  constructor(options: DatabaseOptions, group: number) {
    this.#group = group;
    this.#ended = options.ended;
    this.#session = new Session(options, "lease", (ask) => ask("SELECT pg_advisory_lock_shared($1)", [this.presence]));
  }

  async tryToTake(): Promise<boolean> {
    const [seen] = await this.#session.ask<Sighting>(
      `SELECT epoch, holder, expires_at IS NULL AS "isReleased", ${IS_VACANT} AS "isVacant",
       (SELECT version FROM posthorn_version)
       FROM posthorn_groups WHERE id = $1`,
      [this.#group],
    );
    if (seen === undefined) throw new BrokerError("STORE_FAILED", "This broker's row has gone from posthorn_groups.");
    // A newer broker may have migrated the tables while this one waited.
    assertKnownVersion(seen.version);
    this.holder = seen.isVacant ? undefined : seen.holder;
    if (!this.#hasStayedVacant(seen) && !seen.isReleased) return false;

    // This waits for the appends that have locked the row, so what is read afterwards is all that there will be.
    const [taken] = await this.#session.ask<{ epoch: string }>(
      `UPDATE posthorn_groups SET epoch = epoch + 1, holder = $3, presence = $4, expires_at = ${EXPIRY}
       WHERE id = $1 AND epoch = $2 AND ${IS_VACANT} RETURNING epoch`,
      [this.#group, seen.epoch, `${hostname()}, process ${process.pid}`, this.presence],
    );
    this.epoch = taken?.epoch ?? "";
    return taken !== undefined;
  }

  /** Renews it until it is released, or the log ends. */
  async keep(onLost: (error: unknown) => void): Promise<void> {
    const giveUp = () => onLost(leaseLost(`PostgreSQL has not renewed its lease for ${GIVE_UP_AFTER_MS / 1000} s`));
    try {
      while (!this.#isReleased) {
        const deadline = setTimeout(giveUp, GIVE_UP_AFTER_MS);
        const isRenewed = await this.#setExpiry(EXPIRY).finally(() => clearTimeout(deadline));
        if (!isRenewed) throw leaseLost("another has taken over");
        await pause(RENEW_EVERY_MS, undefined, { signal: this.#ended });
      }
    } catch (error) {
      if (!this.#ended.aborted) onLost(error);
    }
  }

  /** Lets a standby take over at once. If the database does not answer, the lease runs out by itself. */
  async release(): Promise<void> {
    this.#isReleased = true;
    if (this.epoch === "") return;
    const released = this.#setExpiry("NULL").catch(() => {});
    await Promise.race([released, pause(GRACE_MS, undefined, { ref: false })]);
  }

  async #setExpiry(expiry: string): Promise<boolean> {
    const update = `UPDATE posthorn_groups SET expires_at = ${expiry}
      WHERE id = $1 AND epoch = $2 AND presence = $3 RETURNING id`;
    return (await this.#session.ask(update, [this.#group, this.epoch, this.presence])).length > 0;
  }

  #hasStayedVacant({ epoch, isVacant }: Sighting): boolean {
    const { generation } = this.#session;
    const isSame = this.#vacancy?.epoch === epoch && this.#vacancy.generation === generation;
    if (!isVacant) this.#vacancy = undefined;
    else if (!isSame) this.#vacancy = { epoch, generation, since: performance.now() };
    return this.#vacancy !== undefined && performance.now() - this.#vacancy.since >= GRACE_MS;
  }
}
