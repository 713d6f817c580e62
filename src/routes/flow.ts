// What steps are made of. Each is given the rest of its route, and calls that for every message that it lets through.
import type { Delivery, Json } from "../core/api/index.ts";
import type { Destination } from "../message/destination.ts";
import type { Message } from "../message/message.ts";
import type { Composer, Content } from "./content.ts";
import type { EndpointState, Receipt } from "./endpoints/endpoint.ts";
import { unfit } from "./failure.ts";

/** For all that one message becomes, which is stored in one change. */
export const MAX_SENDS = 500_000;
export const MAX_SENT_BYTES = 512 * 2 ** 20;

export type Maybe<Result> = Result | Promise<Result>;

/** One that `isSync` never gives a promise, so its messages need no copy and cost no promise. */
export interface Computation<Result> {
  readonly isSync: boolean;
  of(message: Message, run: Run): Maybe<Result>;
}

export type Flow = Computation<void>;

export const END: Flow = { isSync: true, of() {} };

export function andThen<Result>(
  first: Computation<Result>,
  rest: readonly Flow[],
  use: (result: Result, message: Message, run: Run) => Maybe<void>,
): Flow {
  const isSync = first.isSync && rest.every((flow) => flow.isSync);
  if (first.isSync) return { isSync, of: (message, run) => use(first.of(message, run) as Result, message, run) };
  return { isSync, of: async (message, run) => use(await first.of(message, run), message, run) };
}

/** What steps need of the broker; or of the stand-in for it that tries a sample. */
export interface Services {
  readonly composer: Composer;
  now(): number;
  pause(ms: number): Promise<void>;
  /** Rejects if that takes longer. */
  within<Result>(ms: number, what: string, work: (signal: AbortSignal) => Promise<Result>): Promise<Result>;
  faultIn(schema: string, content: Content): Promise<string | undefined>;
  /** These two give nothing where nothing may be sent. */
  request(message: Message, to: Destination, timeoutMs: number): Promise<Message | undefined>;
  call(ownName: string, message: Message, timeoutMs: number): Promise<Receipt["reply"]>;
  stateOf(ownName: string): Pick<EndpointState, "get" | "entries">;
}

export interface Send {
  message: Message;
  readonly step: string;
  /** The broker's ids of the messages that it was made from. */
  readonly madeFrom: readonly number[];
}

export interface StateChange {
  readonly ownName: string;
  readonly key: string;
  readonly value: Json | undefined;
}

/** One message's way through a stage. Nothing takes effect until all of it does, in one atomic change. */
export class Run {
  readonly services: Services;
  readonly sends: Send[] = [];
  /** They are acknowledged with the change. A step that gathers takes its own out, and puts earlier ones in. */
  deliveries: Pick<Delivery, "messageId">[];
  stateChanges: StateChange[] | undefined = undefined;
  /** The step that is at work, for an error. */
  step = "from";
  #sentBytes = 0;

  constructor(services: Services, deliveries: Run["deliveries"]) {
    this.services = services;
    this.deliveries = deliveries;
  }

  /** Returns the copy that is to be sent. */
  send(
    message: Message,
    destination: Destination,
    madeFrom = this.deliveries.map(({ messageId }) => messageId),
  ): Message {
    const copy = message.withBytes(message.bytes);
    copy.destination = destination;
    copy.publisher = undefined;
    copy.label = undefined;
    if (copy.deliverAt !== 0 && copy.deliverAt <= this.services.now()) copy.deliverAt = 0;
    this.#sentBytes += copy.bytes.length;
    if (this.sends.push({ message: copy, step: this.step, madeFrom }) > MAX_SENDS || this.#sentBytes > MAX_SENT_BYTES) {
      throw unfit(`One message may become at most ${MAX_SENDS} messages, of ${MAX_SENT_BYTES} bytes in all.`);
    }
    return copy;
  }

  store(change: StateChange): void {
    this.stateChanges ??= [];
    this.stateChanges.push(change);
  }
}

/** Keeps messages back until others have come. They stay unacknowledged in its queue, and so outlive a crash. */
export interface Gatherer extends Flow {
  readonly isHolding: boolean;
  /** When `releaseDue` next has something to do. */
  readonly dueAt: number | undefined;
  /** Lets go of some of what has waited long enough. */
  releaseDue(run: Run): void;
}

/** The most that one step keeps back. Beyond it, the oldest go on early. */
export const MAX_HELD_MESSAGES = 500_000;
export const MAX_HELD_BYTES = 256 * 2 ** 20;
