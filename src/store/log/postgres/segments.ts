import { BrokerError } from "../../../message/errors.ts";
import { checksumOf } from "./checksum.ts";
import type { Ask } from "./database.ts";
import { type Fence, leaseLost } from "./lease.ts";
import { createBytesTable, dropUnlessInUse, tablesUnder, unlessMissing } from "./tables.ts";

interface Row {
  readonly log_offset: string;
  readonly log_start: string;
  readonly checksum: string;
  readonly bytes: Buffer;
}

/** What the newest batch says of the whole log. */
export interface Extent {
  readonly start: number;
  readonly end: number;
}

export interface Placement {
  readonly segment: number;
  readonly offset: number;
  readonly logStart: number;
}

/** A group's log: a table for each segment, so that space comes back with no vacuum, and a row for each batch. */
export class Segments {
  readonly #ask: Ask;
  readonly #group: number;
  readonly #prefix: string;

  constructor(ask: Ask, group: number) {
    this.#ask = ask;
    this.#group = group;
    this.#prefix = `posthorn_log_${group}_`;
  }

  /** A table may be empty, if a broker stopped between making it and writing to it. */
  async extent(): Promise<Extent> {
    for (let starts = await this.#starts(); ; ) {
      for (const segment of starts.toReversed()) {
        const [last] = await unlessMissing(
          this.#ask<{ start: string; end: string }>(
            `SELECT log_start AS start, log_offset + octet_length(bytes) AS end
             FROM ${this.#prefix}${segment} ORDER BY log_offset DESC LIMIT 1`,
          ),
        );
        if (last !== undefined) return { start: Number(last.start), end: Number(last.end) };
      }
      // The active broker may have dropped all that were listed.
      const listed = starts;
      starts = await this.#starts();
      if (starts.at(-1) === listed.at(-1)) return { start: 0, end: 0 };
    }
  }

  /** The batches that follow each other from `from` on, and start before `to`. */
  async read(segment: number, from: number, to: number): Promise<Buffer[]> {
    const table = this.#prefix + segment;
    const select = `SELECT * FROM ${table} WHERE log_offset >= $1 AND log_offset < $2 ORDER BY log_offset`;
    const batches: Buffer[] = [];
    let offset = from;
    for (const row of await unlessMissing(this.#ask<Row>(select, [from, to]))) {
      if (Number(row.log_offset) !== offset) break;
      if (row.checksum !== checksumOf(row.bytes, offset, row.log_start)) {
        throw new BrokerError("STORE_DAMAGED", `The batch at offset ${offset} of the table ${table} is damaged.`);
      }
      batches.push(row.bytes);
      offset += row.bytes.length;
    }
    return batches;
  }

  async write(fence: Fence, { segment, offset, logStart }: Placement, batch: Uint8Array): Promise<void> {
    const table = this.#prefix + segment;
    if (segment === offset) {
      await createBytesTable(this.#ask, table, "log_offset bigint PRIMARY KEY, log_start bigint NOT NULL");
    }
    // Without the lock, the row could commit after a takeover had read the log. A repeat, after an answer was lost,
    // writes again: the first row may be visible and not yet replicated, and only a fresh commit waits for that.
    const written = await this.#ask(
      `INSERT INTO ${table} SELECT $1, $2, $3, $4
       FROM posthorn_groups WHERE id = $5 AND epoch = $6 AND presence = $7 FOR SHARE
       ON CONFLICT (log_offset) DO UPDATE SET checksum = excluded.checksum WHERE ${table}.checksum = excluded.checksum
       RETURNING log_offset`,
      [offset, logStart, checksumOf(batch, offset, logStart), batch, this.#group, fence.epoch, fence.presence],
    );
    if (written.length === 0) throw leaseLost("another has taken over");
  }

  /** One that is in use is left for the next time. */
  async dropBefore(offset: number): Promise<void> {
    for (const start of await this.#starts()) {
      if (start >= offset || !(await dropUnlessInUse(this.#ask, this.#prefix + start))) return;
    }
  }

  async #starts(): Promise<number[]> {
    const starts = (await tablesUnder(this.#ask, this.#prefix)).map(Number);
    return starts.filter(Number.isSafeInteger).sort((first, second) => first - second);
  }
}
