import type { Message, Sequence } from "../../message/message.ts";
import type { HostContext } from "./host-context.ts";

/** Followed by the virtual host's name. The key is the producer's id. */
export const SEQUENCE_SPACE_PREFIX = "sequences ";
/** Those that have been silent for longest are forgotten first. */
const MAX_PRODUCERS = 100_000;
const MAX_GAPS = 32;

/** The highest number, then the first and last of each run below it that never arrived: refused, or in a transaction. */
export type StoredSequence = readonly number[];

/** How far each numbering producer has come, so that a send which it repeats is recognised after any delay. */
export class Sequences {
  readonly #context: HostContext;
  readonly #space: string;
  readonly #byProducer = new Map<string, StoredSequence>();
  #latest: string | undefined = undefined;

  constructor(context: HostContext) {
    this.#context = context;
    this.#space = SEQUENCE_SPACE_PREFIX + context.vhost;
    for (const [producer, stored] of context.store.values(this.#space)) {
      this.#byProducer.set(producer, stored as StoredSequence);
    }
  }

  isRepeat({ producer, number }: Sequence): boolean {
    const known = this.#byProducer.get(producer);
    return known !== undefined && number <= (known[0] as number) && gapAt(known, number) === -1;
  }

  /** To be called within the atomic change that posts the message. */
  remember({ durable }: Message, { producer, number }: Sequence): void {
    this.#set(producer, withNumber(this.#byProducer.get(producer) ?? [0], number), durable);
  }

  highestOf(producer: string): number {
    return this.#byProducer.get(producer)?.[0] ?? 0;
  }

  /** For a producer whose earlier numbers no longer matter. */
  raise(producer: string, number: number): void {
    this.#set(producer, [number], true);
  }

  #set(producer: string, sequence: StoredSequence, durable: boolean): void {
    if (producer !== this.#latest) this.#byProducer.delete(producer);
    this.#latest = producer;
    this.#byProducer.set(producer, sequence);
    if (durable) this.#context.store.put(this.#space, producer, sequence);
    if (this.#byProducer.size > MAX_PRODUCERS) this.forget(this.#byProducer.keys().next().value as string);
  }

  forget(producer: string): void {
    if (this.#byProducer.delete(producer)) this.#context.store.delete(this.#space, producer);
  }
}

/** Where the gap that has the number starts, or -1. */
function gapAt(sequence: StoredSequence, number: number): number {
  for (let at = 1; at < sequence.length; at += 2) {
    if (number >= (sequence[at] as number) && number <= (sequence[at + 1] as number)) return at;
  }
  return -1;
}

function withNumber(sequence: StoredSequence, number: number): StoredSequence {
  const changed = [...sequence];
  const highest = sequence[0] as number;
  const at = gapAt(sequence, number);
  if (at !== -1) {
    changed.splice(at, 2, ...gap(sequence[at] as number, number - 1), ...gap(number + 1, sequence[at + 1] as number));
  } else if (number > highest) {
    changed[0] = number;
    changed.push(...gap(highest + 1, number - 1));
  }
  // The two oldest become one. A repeat between them would be stored twice; forgetting one would confirm a lost send.
  if (changed.length > 1 + 2 * MAX_GAPS) changed.splice(2, 2);
  return changed;
}

function gap(first: number, last: number): number[] {
  return first <= last ? [first, last] : [];
}
