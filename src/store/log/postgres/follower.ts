import { BrokerError } from "../../../message/errors.ts";
import { FellBehind, type Visit } from "../log.ts";
import type { Segments } from "./segments.ts";

const READ_BYTES = 4 * 2 ** 20;

/** Reads a log from its start, while another broker may be adding to it and dropping from it. */
export class Follower {
  end = 0;
  readonly segmentStarts: number[] = [];
  readonly #segments: Segments;
  readonly #visit: Visit;
  readonly #forgetBefore: ((offset: number) => void) | undefined;
  #lastBatch: Buffer | undefined;

  constructor(segments: Segments, visit: Visit, forgetBefore: ((offset: number) => void) | undefined) {
    this.#segments = segments;
    this.#visit = visit;
    this.#forgetBefore = forgetBefore;
  }

  /** Visits all that had been committed at the call. */
  async catchUp(): Promise<void> {
    const { start, end } = await this.#segments.extent();
    if (this.segmentStarts.length === 0) this.end = start;
    // Another database has taken this one's place, and lacks what was read from it but had not been confirmed.
    if (end < this.end) throw new FellBehind();
    while (this.end < end) await this.#readOn(end);

    const spent = this.segmentStarts.indexOf(start);
    if (spent <= 0) return;
    this.segmentStarts.splice(0, spent);
    this.#forgetBefore?.(start);
  }

  /** A new connection may lead to a database that never got the last batch, and has another in its place by now. */
  async assertSameHistory(segments: Segments): Promise<void> {
    const segment = this.segmentStarts.at(-1);
    if (segment === undefined || this.#lastBatch === undefined) return;
    const offset = this.end - this.#lastBatch.length;
    const [stored] = await segments.read(segment, offset, offset + 1);
    if (!stored?.equals(this.#lastBatch)) throw new FellBehind();
  }

  async #readOn(end: number): Promise<void> {
    const to = Math.min(end, this.end + READ_BYTES);
    const current = this.segmentStarts.at(-1);
    let batches = current === undefined ? [] : await this.#segments.read(current, this.end, to);
    if (batches.length === 0) {
      batches = await this.#segments.read(this.end, this.end, to);
      if (batches.length === 0) throw await this.#explainGap();
      this.segmentStarts.push(this.end);
    }
    for (const batch of batches) {
      this.#visit(batch, this.end, this.end === this.segmentStarts.at(-1));
      this.end += batch.length;
      this.#lastBatch = batch;
    }
  }

  async #explainGap(): Promise<Error> {
    if ((await this.#segments.extent()).start > this.end) return new FellBehind();
    return new BrokerError("STORE_DAMAGED", `The log in PostgreSQL lacks the batch at offset ${this.end}.`);
  }
}
