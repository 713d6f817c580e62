import type { ConsumerOptions } from "../../core/api/index.ts";
import { Change, Violation } from "./change.ts";
import { type Content, Copy } from "./copy.ts";
import type { Fact } from "./fact.ts";

export interface PlaceOptions {
  /** How to consume from it, if anyone does. */
  readonly consumer?: ConsumerOptions;
  /** The name of the inbox that it is, which the consumer reads. */
  readonly inbox?: string;
  /** The queues of its dead-letter exchange. */
  readonly graves?: readonly Place[];
  /** Its messages are meant to stay to the end of the run. */
  readonly keeps?: boolean;
  /** Accounts for a message that no client sent there: whether the broker may have moved or made it. */
  readonly explains?: (content: Content) => boolean;
}

/** What should be in one queue, subscription or other table of the store. */
export class Place {
  readonly name: string;
  readonly options: PlaceOptions;
  /** By id, in the order of sending. */
  readonly copies = new Map<number, Copy>();
  /** For a place that clients make and delete. */
  existence: Fact | undefined;

  constructor(name: string, options: PlaceOptions) {
    this.name = name;
    this.options = options;
  }

  /** Whether a consumer is to empty it at the end of the run. */
  get isConsumed(): boolean {
    return this.options.consumer !== undefined && !this.options.keeps && this.existence?.isExpected !== false;
  }

  get expected(): Copy[] {
    return [...this.copies.values()].filter((copy) => copy.isExpected);
  }

  add(content: Content, arrival: Change): Copy {
    const copy = new Copy(this.name, content, arrival);
    this.copies.set(content.id, copy);
    return copy;
  }

  /** The record of a message that has turned up here. */
  identify(content: Content): Copy {
    const known = this.copies.get(content.id);
    if (known !== undefined) return known;
    if (!this.options.explains?.(content)) {
      throw new Violation(`message ${content.id} is in ${this.name}, which it had left for good or never reached`);
    }
    const kept = { ...content, bytes: Buffer.from(content.bytes), expiresAt: 0 };
    return this.add(kept, Change.known("A move by the broker", `message ${content.id} was seen in ${this.name}`));
  }

  /** Lets go of a message that has turned up elsewhere, if the broker was free to move it. */
  givesUp(content: Content): boolean {
    const copy = this.copies.get(content.id);
    if (copy === undefined || copy.isInHand || !copy.mayMove?.()) return false;
    copy.checkIntact(content);
    copy.found("was moved on");
    return this.copies.delete(content.id);
  }

  delivered(content: Content, deliveryCount: number, now: number): Copy {
    const copy = this.identify(content);
    copy.checkIntact(content);
    copy.delivered(deliveryCount, now);
    for (const other of this.copies.values()) {
      if (other.goesBefore(copy)) throw copy.violation(`overtook message ${other.content.id}`);
    }
    return copy;
  }

  /** Checks what a restart found here, in the order of the queue, and returns the copies that it did not find. */
  audit(stored: readonly Content[]): Copy[] {
    const found = new Set<Copy>();
    for (const content of stored) {
      const copy = this.identify(content);
      if (found.has(copy)) throw copy.violation("is there twice after a restart");
      copy.checkIntact(content);
      for (const earlier of found) {
        if (copy.precedes(earlier)) throw copy.violation(`is behind message ${earlier.content.id} after a restart`);
      }
      copy.found("is there after a restart");
      found.add(copy);
    }
    return [...this.copies.values()].filter((copy) => !found.has(copy) && copy.original === undefined);
  }

  /** The process has ended, with its consumers and whatever was not persistent. */
  interrupt(): void {
    for (const [id, copy] of this.copies) {
      if (!copy.content.durable) this.copies.delete(id);
      else if (copy.isInHand) copy.leftHand(true);
    }
  }
}
