// What steps are made of. Each is given the rest of its route, and calls that for every message that it lets through.
import type { Delivery, Json } from "../core/api/index.ts";
import { FORMAT_CODES } from "../message/content.ts";
import type { Destination } from "../message/destination.ts";
import type { Message } from "../message/message.ts";
import { type Composer, type Content, ownLastValueKey } from "./content.ts";
import type { EndpointState, Receipt } from "./endpoints/endpoint.ts";
import { unfit } from "./failure.ts";

/** For all that one message becomes, which is stored in one change. */
export const MAX_SENDS = 500_000;
const MAX_SENT_BYTES = 512 * 2 ** 20;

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
  call(ownName: string, message: Message, timeoutMs: number, id: string): Promise<Receipt["reply"]>;
  /** For what one place in the route makes of the message in hand. It is the same on each attempt, and nothing else's. */
  idFor(place: string, run: Run): string;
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
  deliveries: Pick<Delivery, "messageId" | "queueId">[];
  stateChanges: StateChange[] | undefined = undefined;
  /** The step that is at work, for an error. */
  step = "from";
  /** Which part is in hand: its index in each split that it is within. */
  part = "";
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
    // ActiveMQ's client drops what has the producer and number of a message that it has had.
    const mayMeetItsTwin =
      message.format.code === FORMAT_CODES.openwire && (this.sends.length > 0 || message.destination.kind === "topic");
    const copy = mayMeetItsTwin ? message.amended(new Map()) : message.withBytes(message.bytes);
    // A key that the source's `lastValueProperty` gave it holds only there.
    if (copy.lastValueKey !== undefined) copy.lastValueKey = ownLastValueKey(message);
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
  /** The run has failed, and what it let go will be delivered again. */
  undo?(run: Run): void;
}

/** The most that one step keeps back. Beyond it, the oldest go on early. One more may let all of them go at once. */
export const MAX_HELD_MESSAGES = MAX_SENDS - 1;
export const MAX_HELD_BYTES = 256 * 2 ** 20;
