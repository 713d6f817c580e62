import { hostname } from "node:os";
import type { Logger } from "../../../core/logger.ts";
import { VERSION } from "../../../system/version.ts";
import { Session } from "./database.ts";

/** Clients keep a list for as long as they are connected, so it must have a member that is only being restarted. */
const REMEMBERED_FOR = "interval '1 day'";
const MAX_MEMBERS = 16;
const MAX_GROUPS = 256;

// A member that has died has lost its connection, and one that is frozen has stopped writing.
const IS_PRESENT = `(seen_at > clock_timestamp() - interval '6 s' AND backend IN (SELECT pid FROM pg_stat_activity))`;
const MEMBERS = "posthorn_members JOIN posthorn_groups ON id = group_id";

export interface Member {
  readonly host: string;
  /** Empty if it has no listener. */
  readonly url: string;
  readonly version: string;
  readonly startedAt: Date;
  readonly seenAt: Date;
  readonly isPresent: boolean;
  readonly isSelf: boolean;
}

export interface Roll {
  readonly epoch: number;
  readonly hasSynchronousStandby: boolean;
  /** This broker, and then the others from the one last seen. */
  readonly members: readonly Member[];
}

/** One broker's row in `posthorn_members`, and its view of the others. Nothing that is stored depends on them. */
export class Members {
  readonly #name: string;
  readonly #session: Session;
  readonly #startedAt = new Date();

  constructor(options: { url: string; name: string; logger: Logger; ended: AbortSignal }) {
    this.#name = options.name;
    // A row that is written again each second is not worth a sync, or a wait for a standby.
    this.#session = new Session(options, "members", (ask) => ask("SET synchronous_commit = off"));
  }

  /** It also forgets those long gone, and the former owner of this URL: a container's host name is new each time. */
  async report(url: string): Promise<void> {
    await this.#session.askOnce(
      `WITH own AS (SELECT id FROM posthorn_groups WHERE name = $1),
       forgotten AS (
         DELETE FROM posthorn_members WHERE group_id IN (SELECT id FROM own) AND (host, url) <> ($2, $3)
         AND (seen_at < clock_timestamp() - ${REMEMBERED_FOR} OR (url = $3 AND NOT ${IS_PRESENT})))
       INSERT INTO posthorn_members (group_id, host, url, version, backend, started_at, seen_at)
       SELECT id, $2, $3, $4, pg_backend_pid(), $5, clock_timestamp() FROM own
       ON CONFLICT (group_id, host, url) DO UPDATE
       SET version = $4, backend = excluded.backend, started_at = $5, seen_at = excluded.seen_at`,
      [this.#name, hostname(), url, VERSION, this.#startedAt],
    );
  }

  async roll(url: string): Promise<Roll> {
    const rows = await this.#session.askOnce<Member & { epoch: string; standbys: string }>(
      `SELECT host, url, version, started_at AS "startedAt", seen_at AS "seenAt", ${IS_PRESENT} AS "isPresent",
         (host, url) = ($2, $3) AS "isSelf", epoch, current_setting('synchronous_standby_names') AS standbys
       FROM ${MEMBERS} WHERE name = $1 ORDER BY "isSelf" DESC, seen_at DESC LIMIT ${MAX_MEMBERS}`,
      [this.#name, hostname(), url],
    );
    return { epoch: Number(rows[0]?.epoch ?? 0), hasSynchronousStandby: Boolean(rows[0]?.standbys), members: rows };
  }

  /** Those with a member that is present. */
  otherGroups(): Promise<{ name: string; urls: string[] }[]> {
    return this.#session.askOnce(
      `SELECT name, (array_agg(DISTINCT url))[1:${MAX_MEMBERS}] AS urls FROM ${MEMBERS}
       WHERE name <> $1 AND url <> '' AND ${IS_PRESENT} GROUP BY name ORDER BY name LIMIT ${MAX_GROUPS}`,
      [this.#name],
    );
  }
}
