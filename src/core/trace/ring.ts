import type { Scheduler } from "../scheduler.ts";
import { Labels } from "./labels.ts";

const ROW_BYTES = 40;
const ROW_DOUBLES = ROW_BYTES / 8;
const ROW_WORDS = ROW_BYTES / 4;
// Doubles.
const AT = 0;
const MESSAGE_ID = 1;
const POSITION = 2;
// Words. A send has no position yet, and keeps its two hashes there.
const ID_HASH = 4;
const CORRELATION_HASH = 5;
const KIND = 6;
const PLACE = 7;
const CLIENT = 8;
const NOTE = 9;

const EVENT_BITS = 8;
const ROWS_PER_LABEL = 4;
const MIN_LABELS = 4096;

/**
 * The broker's latest events, in fixed rows that the garbage collector does not trace. Rows are numbered from 0 for
 * ever, and each takes the place of the oldest. The system gives it memory only as it fills.
 */
export class TraceRing {
  readonly labels: Labels;
  readonly startedAt: number;
  readonly #scheduler: Scheduler;
  readonly #capacity: number;
  readonly #doubles: Float64Array;
  readonly #words: Int32Array;
  #laps = 0;
  #slot = 0;
  #hosts = 0;

  constructor(scheduler: Scheduler, capacity: number) {
    this.#scheduler = scheduler;
    this.#capacity = capacity;
    this.#doubles = new Float64Array(capacity * ROW_DOUBLES);
    this.#words = new Int32Array(this.#doubles.buffer);
    this.labels = new Labels(Math.max(MIN_LABELS, Math.ceil(capacity / ROWS_PER_LABEL)));
    this.startedAt = scheduler.now();
  }

  /** The number that the next row will have. */
  get end(): number {
    return this.#laps * this.#capacity + this.#slot;
  }

  /** The number of the oldest row. */
  get start(): number {
    return Math.max(0, this.end - this.#capacity);
  }

  get now(): number {
    return this.#scheduler.timeOfTurn;
  }

  /** The time back to which it reaches. */
  get since(): number {
    return this.start === 0 ? this.startedAt : this.at(this.slotOf(this.start));
  }

  /** What a virtual host adds to its events' codes, to tell its rows from the others'. */
  newHostMark(): number {
    return this.#hosts++ << EVENT_BITS;
  }

  /** `place`, `client` and `note` are labels' numbers. Returns the row's slot. */
  write(kind: number, messageId: number, position: number, place: number, client: number, note: number): number {
    const slot = this.#slot;
    const doubles = this.#doubles;
    const words = this.#words;
    doubles[slot * ROW_DOUBLES + AT] = this.now;
    doubles[slot * ROW_DOUBLES + MESSAGE_ID] = messageId;
    doubles[slot * ROW_DOUBLES + POSITION] = position;
    words[slot * ROW_WORDS + KIND] = kind;
    words[slot * ROW_WORDS + PLACE] = place;
    words[slot * ROW_WORDS + CLIENT] = client;
    words[slot * ROW_WORDS + NOTE] = note;
    if (++this.#slot === this.#capacity) {
      this.#slot = 0;
      this.#laps++;
    }
    return slot;
  }

  setHashes(slot: number, idHash: number, correlationHash: number): void {
    this.#words[slot * ROW_WORDS + ID_HASH] = idHash;
    this.#words[slot * ROW_WORDS + CORRELATION_HASH] = correlationHash;
  }

  slotOf(row: number): number {
    return row % this.#capacity;
  }

  /** The event's code; or -1, if the row is another virtual host's. */
  event(slot: number, hostMark: number): number {
    const code = this.#word(slot, KIND) ^ hostMark;
    return code >> EVENT_BITS === 0 ? code : -1;
  }

  at(slot: number): number {
    return this.#doubles[slot * ROW_DOUBLES + AT] as number;
  }

  /** 0 where it was not at hand. */
  messageId(slot: number): number {
    return this.#doubles[slot * ROW_DOUBLES + MESSAGE_ID] as number;
  }

  position(slot: number): number {
    return this.#doubles[slot * ROW_DOUBLES + POSITION] as number;
  }

  idHash(slot: number): number {
    return this.#word(slot, ID_HASH);
  }

  correlationHash(slot: number): number {
    return this.#word(slot, CORRELATION_HASH);
  }

  place(slot: number) {
    return this.labels.find(this.#word(slot, PLACE));
  }

  client(slot: number) {
    return this.labels.find(this.#word(slot, CLIENT));
  }

  note(slot: number): string | undefined {
    return this.labels.find(this.#word(slot, NOTE)) as string | undefined;
  }

  #word(slot: number, index: number): number {
    return this.#words[slot * ROW_WORDS + index] as number;
  }
}
