import { BrokerError } from "../../message/errors.ts";
import type { Value } from "../../message/value.ts";
import { FAILURE, RETRY_DELAY } from "../../protocols/amqp10/codec/extensions.ts";
import { ACCEPTED, type DeliveryState, RELEASED } from "../../protocols/amqp10/codec/index.ts";
import type { ArrivingBody } from "../amqp/arriving-body.ts";
import type { Incoming, ReceiverLink } from "../amqp/receiver-link.ts";
import type { Line } from "../line.ts";
import { optional } from "../promises.ts";

const FAILED: DeliveryState = { kind: "modified", deliveryFailed: true };
const REJECTED = "posthorn:rejected";
export const MAX_FAILURE_LENGTH = 2048;
const DONE = Promise.resolve();

type Fate = "acknowledged" | "released" | "retried" | "rejected" | "acknowledged in a transaction";

/** What a delivery needs of the receiver that it came from. */
export interface DeliveryOwner {
  readonly line: Line;
  /** Whether other messages are ready for the application. */
  readonly hasPrefetched: boolean;
  /** A worker's, in milliseconds. */
  readonly backoff: { readonly delay: number; readonly multiplier: number; readonly max: number } | undefined;
  forget(delivery: Delivery): void;
}

/** A message in the application's hands, as the broker knows it. It is settled once. */
export class Delivery {
  readonly owner: DeliveryOwner;
  readonly link: ReceiverLink;
  readonly needsAnswer: boolean;
  readonly large: ArrivingBody | undefined;
  readonly #id: number;
  #fate: Fate | undefined;

  constructor(owner: DeliveryOwner, { link, deliveryId, settled, large }: Incoming) {
    this.link = link;
    this.owner = owner;
    this.large = large;
    // With nothing to settle, it is held only so that its link lasts for as long as its body is being read.
    if (large !== undefined && settled) large.onOver = () => owner.forget(this);
    this.#id = deliveryId;
    this.needsAnswer = !settled;
  }

  get isSettled(): boolean {
    return this.#fate !== undefined;
  }

  ack(): Promise<void> {
    return this.#settle("acknowledged", ACCEPTED);
  }

  release(): Promise<void> {
    return this.#settle("released", RELEASED);
  }

  retry(): Promise<void> {
    return this.#settle("retried", FAILED);
  }

  /** Unless it has been settled: retries it, with the cause for the trace and its owner's back-off. */
  fail(cause: unknown, deliveryCount: number): void {
    if (this.isSettled) return;
    const { delay = 0, multiplier = 1, max = 0 } = this.owner.backoff ?? {};
    const delayMs = Math.round(Math.min(max, delay && delay * multiplier ** (deliveryCount - 1)));
    const messageAnnotations = new Map<string, Value>([
      [FAILURE, describeFailure(cause)],
      [RETRY_DELAY, { type: "long", value: BigInt(delayMs) }],
    ]);
    void this.#settle("retried", { kind: "modified", deliveryFailed: true, messageAnnotations });
  }

  reject(description: string | undefined): Promise<void> {
    const error =
      description === undefined ? undefined : ({ kind: "error", condition: REJECTED, description } as const);
    return this.#settle("rejected", { kind: "rejected", error });
  }

  /** Throws if it cannot. The transaction must end with `rollBack` or `leaveTransaction`. */
  joinTransaction(): void {
    if (this.needsAnswer) this.#claim("acknowledged in a transaction");
  }

  ackInTransaction(state: DeliveryState): void {
    this.#dropBody();
    if (this.needsAnswer) this.#tellBroker(state);
  }

  /** For a transaction that did not get as far as `ackInTransaction`. */
  rollBack(cause: unknown, deliveryCount: number): void {
    this.#fate = undefined;
    this.fail(cause, deliveryCount);
  }

  leaveTransaction(committed: boolean): void {
    this.#fate = committed ? "acknowledged" : "retried";
    this.owner.forget(this);
  }

  /** For a message that was seen and never settled. One that is in a transaction shares its fate. */
  abandon(): void {
    this.#dropBody();
    if (this.#fate === undefined && this.needsAnswer) this.retry();
  }

  #settle(fate: Fate, state: DeliveryState): Promise<void> {
    this.#dropBody();
    if (fate === this.#fate || (fate === "acknowledged" && !this.needsAnswer)) return DONE;
    try {
      this.#claim(fate);
    } catch (error) {
      return optional(Promise.reject(error));
    }
    this.#tellBroker(state);
    this.owner.forget(this);
    // A busy loop's settlements share a write. The last one is written before the program can go on to exit.
    return this.owner.hasPrefetched ? DONE : this.link.session.outbox.flushed();
  }

  #dropBody(): void {
    this.large?.discard(new BrokerError("CLOSED", "The message was settled or given back before its body was read."));
  }

  #claim(fate: Fate): void {
    const { link } = this;
    // The message comes again on the next connection, and a loop should not end for that.
    const isLost = link.session.failure !== undefined && this.owner.line.resumes;
    if (link.failure !== undefined && !isLost) throw link.failure;
    if (this.#fate !== undefined) throw cannotBe(fate, `it has been ${this.#fate} already`);
    if (!this.needsAnswer) throw cannotBe(fate, "only a durable subscription keeps what it has delivered");
    this.#fate = fate;
  }

  #tellBroker(state: DeliveryState): void {
    if (this.link.failure === undefined) this.link.settle(this.#id, state);
  }
}

/** Anything may be thrown, and `String` makes nothing of a plain object, or throws in its turn. */
export function describeFailure(cause: unknown): string {
  try {
    const text = String(cause);
    return (text === "[object Object]" ? JSON.stringify(cause) : text).slice(0, MAX_FAILURE_LENGTH);
  } catch {
    return "an object that cannot be written as text";
  }
}

function cannotBe(fate: Fate, cause: string): BrokerError {
  return new BrokerError("INVALID_ARGUMENT", `The message cannot be ${fate}, because ${cause}.`);
}
