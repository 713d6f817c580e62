// What an endpoint is given, and what it gives. It sees neither queues nor steps.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Expression, ValueSetting } from "../../config/routes/expression-schema.ts";
import type { Json, Logger, Scheduler } from "../../core/api/index.ts";
import type { Destination } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import type { Composer, Content, Properties } from "../content.ts";

/** A message from outside. */
export interface Draft {
  /** A stream of any size is stored as it comes. Bytes become text if the content type says so and they are UTF-8. */
  readonly body: string | Uint8Array | AsyncIterable<Uint8Array>;
  readonly contentType?: string | undefined;
  readonly properties?: Properties | undefined;
  /** The same whenever the same thing comes again. It becomes the message id, and a repeat within a day is dropped. */
  readonly id?: string | undefined;
  /** In place of `id`, for an endpoint that itself sees to it that nothing comes twice. */
  readonly messageId?: string | undefined;
  /** The sender's checked name. Each user's ids are their own. */
  readonly user?: string | undefined;
}

/** Small values that outlive a restart. Each endpoint of each route has its own. */
export interface EndpointState {
  get(key: string): Json | undefined;
  entries(): Iterable<[key: string, value: Json]>;
  /** Resolves once it is durable. `undefined` deletes. */
  set(key: string, value: Json | undefined): Promise<void>;
}

export interface HttpCall {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  /** Logs the caller in, and throws unless it may do that. Gives the user's name, if logins are checked. */
  authorize(action: "send" | "receive", destination: Destination): Promise<string | undefined>;
}

export interface EndpointContext {
  readonly route: string;
  readonly vhost: string;
  /** The queue that the endpoint fills, or reads. */
  readonly queue: Destination;
  /** Aborted when the route stops. Every wait and connection is to end with it. */
  readonly signal: AbortSignal;
  readonly logger: Logger;
  /** For all timing, so that a test's clock can move it. */
  readonly scheduler: Scheduler;
  readonly state: EndpointState;
  readonly composer: Composer;
  readonly maxMessageBytes: number;
  /** Serves this exact path on the broker's listeners, until the route stops. A `BrokerError` becomes the answer. */
  mount(path: string, handle: (call: HttpCall) => Promise<void>): void;
  /** Shows trouble that belongs to no message, such as a server that is down; `undefined` says that it is over. */
  report(trouble: unknown): void;
  /** Resolves after that long, or at once when the route stops. */
  pause(ms: number): Promise<void>;
}

export interface SourceContext extends EndpointContext {
  /**
   * Resolves with their ids once all are durable, and waits while the broker has no room. They and the `state` are
   * stored in one atomic change. It rejects with a `BrokerError` if any is refused, and then nothing is stored.
   */
  accept(drafts: readonly Draft[], state?: Readonly<Record<string, Json | undefined>>): Promise<string[]>;
  /** As `accept`, with a reply-to. Rejects with `TIMEOUT`, or `REQUEST_FAILED` if the route or a worker gives it up. */
  request(draft: Draft, timeoutMs: number, signal: AbortSignal): Promise<Message>;
}

export interface TargetContext extends EndpointContext {
  /** The route's `from`, unless that is an endpoint. */
  readonly from: Destination | undefined;
  /** Plain text is itself. What is computed is JSON, or `undefined`. */
  compileValue(setting: ValueSetting): (message: Message) => Promise<unknown>;
  compileExpression(setting: Expression): (message: Message) => Promise<unknown>;
}

/** `run` lasts until the route stops. If it throws, that is reported, and it is run again after a wait. */
export interface Source {
  run(context: SourceContext): Promise<void>;
}

export interface Handover {
  /** The same on every attempt, across restarts too, and no other message's. It is safe in a header or a file's name. */
  readonly id: string;
  /** For `enrich`. */
  readonly wantsReply: boolean;
  readonly signal: AbortSignal;
}

export interface Receipt {
  readonly reply?: (Content & { readonly properties?: Properties }) | undefined;
  /** They take the message's place in the endpoint's queue, in one atomic change, and each is tried by itself. */
  readonly instead?: readonly Message[] | undefined;
}

export interface Sink {
  /** How many messages it is given at once, unless the route says. The default is 1, which keeps their order. */
  readonly concurrency?: number;
  /** Resolves once the other side has it. A `RouteFailure` says whether and when to try again. */
  deliver(message: Message, handover: Handover): Promise<Receipt | undefined>;
}

/** `open` comes when the route starts. It connects to nothing yet, and does not throw. */
export interface Target {
  /** Properties to set as a message enters the route, while it still has the destination that it was sent to. */
  readonly atEntry?: (message: Message) => Properties;
  open(context: TargetContext): Sink;
}

/** Reads the files that the settings name, and changes nothing. What it throws refuses the start or the reload. */
export type Prepare<Settings, Endpoint> = (settings: Settings, setting: string) => Endpoint | Promise<Endpoint>;
