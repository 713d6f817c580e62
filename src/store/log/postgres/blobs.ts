import type { Logger } from "../../../core/logger.ts";
import { BrokerError } from "../../../message/errors.ts";
import { describeError } from "../../../system/describe-error.ts";
import { compressed, inflated } from "../blob-files/chunk.ts";
import { type BlobOptions, type BlobReader, type Blobs, type BlobWriter, chunksOf } from "../blobs.ts";
import { notOpen } from "../misuse.ts";
import { checksumOf } from "./checksum.ts";
import type { Ask } from "./database.ts";
import { createBytesTable, dropUnlessInUse, tablesUnder, unlessMissing } from "./tables.ts";

/** A table takes new blobs until it has had this much, and is dropped once they have all been deleted. */
const TABLE_BYTES = 64 * 2 ** 20;
const COLUMNS = "id bigint, number integer, length integer NOT NULL, PRIMARY KEY (id, number)";
const END_MARK = new Uint8Array(0);

interface Table {
  readonly name: string;
  readonly created: Promise<void>;
  blobs: number;
  writtenBytes: number;
}

interface Chunk {
  readonly length: number;
  readonly checksum: string;
  readonly bytes: Buffer;
}

/** The blobs of one opening of the log. Each epoch writes to tables of its own, so a former holder disturbs nothing. */
export class PostgresBlobs implements Blobs {
  readonly #ask: Ask;
  readonly #logger: Logger;
  readonly #tableOf = new Map<number, Table>();
  readonly #underWay = new Set<Promise<unknown>>();
  #namePrefix = "";
  #tablesMade = 0;
  #newest: Table | undefined;
  #isOpen = false;

  constructor(ask: Ask, logger: Logger) {
    this.#ask = ask;
    this.#logger = logger;
  }

  async start(group: number, epoch: string): Promise<void> {
    const prefix = `posthorn_blobs_${group}_`;
    for (const rest of await tablesUnder(this.#ask, prefix)) {
      const madeIn = /^(\d+)_\d+$/.exec(rest)?.[1];
      // A broker that froze while it took over would take its successor's blobs for orphans.
      if (madeIn === undefined || Number(madeIn) > Number(epoch)) continue;
      const name = prefix + rest;
      const ids = await unlessMissing(this.#ask<{ id: string }>(`SELECT DISTINCT id FROM ${name}`));
      const table = { name, created: Promise.resolve(), blobs: ids.length, writtenBytes: 0 };
      for (const { id } of ids) this.#tableOf.set(Number(id), table);
      if (ids.length === 0) await dropUnlessInUse(this.#ask, name);
    }
    this.#namePrefix = `${prefix}${epoch}_`;
    this.#isOpen = true;
  }

  async stop(): Promise<void> {
    this.#isOpen = false;
    await Promise.allSettled(this.#underWay);
  }

  list(): Promise<number[]> {
    return this.#whileOpen(async () => [...this.#tableOf.keys()].sort((first, second) => first - second));
  }

  create(id: number, { compress }: BlobOptions): BlobWriter {
    const table = this.#isOpen ? this.#placeFor(id) : undefined;
    let number = 0;
    const insert = async (chunk: Uint8Array): Promise<void> => {
      if (table === undefined) throw notOpen();
      const bytes = compress && chunk.length > 0 ? await compressed(chunk) : chunk;
      table.writtenBytes += bytes.length;
      await table.created;
      await this.#ask(
        `INSERT INTO ${table.name} VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (id, number) DO UPDATE SET checksum = excluded.checksum`,
        [id, number, chunk.length, checksumOf(bytes, id, number, chunk.length), bytes],
      );
      number++;
    };
    return {
      append: (bytes) =>
        this.#whileOpen(async () => {
          for (const chunk of chunksOf(bytes)) await insert(chunk);
        }),
      finish: () => this.#whileOpen(() => insert(END_MARK)),
      async abandon() {},
    };
  }

  open(id: number): BlobReader {
    let number = 0;
    let isClosed = false;
    return {
      read: () =>
        this.#whileOpen(async () => {
          if (isClosed) throw notOpen();
          const chunk = await this.#readChunk(id, number);
          if (chunk.length === 0) return undefined;
          number++;
          return chunk;
        }),
      async close() {
        isClosed = true;
      },
    };
  }

  async delete(id: number): Promise<void> {
    const table = this.#tableOf.get(id);
    if (table === undefined || !this.#isOpen) return;
    this.#tableOf.delete(id);
    const isSpent = --table.blobs === 0 && (table !== this.#newest || table.writtenBytes >= TABLE_BYTES);
    await this.#whileOpen(async () => {
      if (isSpent && (await dropUnlessInUse(this.#ask, table.name))) return;
      await this.#ask(`DELETE FROM ${table.name} WHERE id = $1`, [id]);
    }).catch((error) => this.#logger.warn("A blob could not be deleted", { id, error: describeError(error) }));
  }

  #placeFor(id: number): Table {
    if (this.#newest === undefined || this.#newest.writtenBytes >= TABLE_BYTES) {
      const name = this.#namePrefix + this.#tablesMade++;
      const created = createBytesTable(this.#ask, name, COLUMNS);
      created.catch(() => {
        this.#newest = undefined;
      });
      this.#newest = { name, created, blobs: 0, writtenBytes: 0 };
    }
    this.#newest.blobs++;
    this.#tableOf.set(id, this.#newest);
    return this.#newest;
  }

  async #readChunk(id: number, number: number): Promise<Uint8Array> {
    const table = this.#tableOf.get(id);
    if (table === undefined) throw new BrokerError("STORE_DAMAGED", `Blob ${id} is missing.`);
    // A blob that was never finished must fail at its first chunk, before any of it is passed on.
    const select = `SELECT length, checksum, bytes FROM ${table.name} WHERE id = $1 AND number = $2
      AND (SELECT length FROM ${table.name} WHERE id = $1 ORDER BY number DESC LIMIT 1) = 0`;
    const [row] = await unlessMissing(this.#ask<Chunk>(select, [id, number]));
    if (row !== undefined && row.checksum === checksumOf(row.bytes, id, number, row.length)) {
      const chunk = row.bytes.length < row.length ? await inflated(row.bytes, row.length) : row.bytes;
      if (chunk !== undefined) return chunk;
    }
    throw new BrokerError("STORE_DAMAGED", `Blob ${id} in the table ${table.name} is damaged or was never finished.`);
  }

  async #whileOpen<Result>(work: () => Promise<Result>): Promise<Result> {
    if (!this.#isOpen) throw notOpen();
    const result = work();
    this.#underWay.add(result);
    try {
      return await result;
    } finally {
      this.#underWay.delete(result);
    }
  }
}
