import type { Message } from "../../message/message.ts";
import { type Change, nextMoment, Violation } from "./change.ts";
import { Fact } from "./fact.ts";

/** What must come out as it went in. */
export interface Content
  extends Pick<Message, "id" | "bytes" | "durable" | "priority" | "group" | "lastValueKey" | "expiresAt"> {
  readonly largeBodyId: number | undefined;
}

/** What the clients know about one message in one place. */
export class Copy extends Fact {
  readonly content: Content;
  /** The producer or transaction whose order it keeps. One that the broker moved has none. */
  sender: object | undefined;
  isInHand = false;
  /** The prepare that has taken it over. If it comes again, that was refused, though the answer may be yet to come. */
  heldBy: Change | undefined;
  /** A consumer has had it, and has not given it back as unseen. */
  wasSeen = false;
  wasDelivered = false;
  failures = 0;
  confirmedFailures = 0;
  /** It may not be delivered before this time. */
  dueAt = 0;
  /** Whether the broker may now move it on by itself. */
  mayMove: (() => boolean) | undefined;
  /** Until it is first seen: the kept message that it is to be made from, unless the topic lets that go first. */
  original: Copy | undefined;
  readonly #sentAt = nextMoment();

  constructor(placeName: string, content: Content, arrival: Change) {
    super(`message ${content.id} in ${placeName}`, arrival);
    this.content = content;
  }

  override get isExpected(): boolean {
    return super.isExpected && this.original?.isExpected !== false;
  }

  override get isOver(): boolean {
    return super.isOver || this.original?.isExpected === false;
  }

  override found(how: string): void {
    super.found(how);
    this.original = undefined;
  }

  /** Between two senders there is an order only once the first has had its confirm. */
  precedes(other: Copy): boolean {
    if (this.sender === undefined || other.sender === undefined) return false;
    return (this.sender === other.sender ? this.#sentAt : this.arrival.happenedAt) < other.#sentAt;
  }

  /** Whether a queue's only consumer has to get this one before the other. */
  goesBefore(other: Copy): boolean {
    const isReady = this.isExpected && !this.isInHand && this.dueAt === 0 && this.mayMove === undefined;
    const { priority, group } = this.content;
    return isReady && priority >= other.content.priority && group === other.content.group && this.precedes(other);
  }

  checkIntact({ bytes, durable, priority, group, largeBodyId }: Content): void {
    const sent = this.content;
    const isSameEnvelope = durable === sent.durable && priority === sent.priority && group === sent.group;
    const isSameBody = largeBodyId === sent.largeBodyId && Buffer.compare(bytes, sent.bytes) === 0;
    if (!isSameEnvelope || !isSameBody) throw this.violation("is not as it was sent");
  }

  delivered(deliveryCount: number, now: number): void {
    const { expiresAt } = this.content;
    if (this.heldBy !== undefined) {
      this.heldBy.didNotHappen(`${this.name} was delivered twice`);
      this.leftHand(true);
    }
    if (this.isInHand) throw this.violation("was delivered twice");
    if (this.wasSeen && deliveryCount === 0) throw this.violation("came again, and was not marked as redelivered");
    if (deliveryCount < this.confirmedFailures) throw this.violation("has lost count of its failed attempts");
    if (now < this.dueAt) throw this.violation("was delivered before its time");
    if (expiresAt !== 0 && now >= expiresAt) throw this.violation("was delivered after it had expired");
    if (this.replacement?.hasHappened && !this.wasDelivered) throw this.violation("outlived a newer value");
    this.found("was delivered");
    this.isInHand = true;
    this.wasDelivered = true;
  }

  leftHand(wasSeen: boolean): void {
    this.isInHand = false;
    this.heldBy = undefined;
    this.wasSeen ||= wasSeen;
  }

  violation(problem: string): Violation {
    return new Violation(`${this.name} ${problem}`);
  }
}
