import type { Duration } from "../../message/units.ts";
import type { WaitOptions } from "./client.ts";
import type { Message, SendOptions } from "./message.ts";

/** A body of any length, which is sent as bytes while it is being read. */
export type BodyStream = AsyncIterable<Uint8Array> | ReadableStream<Uint8Array>;

/** The part of standardschema.dev's interface that is used. Zod, Valibot, ArkType and others have it. */
export interface StandardSchema<Output = unknown, Input = unknown> {
  readonly "~standard": {
    readonly validate: (value: unknown) => StandardResult<Output> | Promise<StandardResult<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

export type StandardResult<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | {
      readonly issues: readonly {
        readonly message: string;
        readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
      }[];
    };

export interface DestinationOptions<Body, Sent = Body> {
  /** A body that does not meet it is not sent; one that is received is dead-lettered, and passed over. */
  readonly schema?: StandardSchema<Body, Sent>;
}

export interface Queue<Body = unknown, Sent = Body> {
  /** Resolves when the message is durable. Sends that are not awaited one by one are batched, and keep their order. */
  send(body: Sent | BodyStream, options?: SendOptions): Promise<void>;
  /** Takes one message and no other, or gives `undefined` if there was none in time. */
  receive(options?: ReceiveOptions): Promise<Message<Body> | undefined>;
  /** Messages as they come, for `for await`. Leaving the loop gives back what was fetched ahead. */
  consume(options?: ConsumeOptions): AsyncIterableIterator<Message<Body>>;
  /** The messages that wait, for `for await`. They stay where they are, and need no acknowledgement. */
  browse(options?: ConsumeOptions): AsyncIterableIterator<Message<Body>>;
  /** Returning acknowledges the message, and throwing retries it. A request is answered with the result, or the error. */
  process(handler: Handler<Body>, options?: ProcessOptions): Worker;
  /** Resolves with the reply. Rejects with `REQUEST_FAILED` if its handler threw, and `TIMEOUT` if none came. */
  request<Reply = unknown>(body: Sent, options?: RequestOptions): Promise<Message<Reply>>;
}

export type Handler<Body> = (message: Message<Body>) => unknown;

export interface Worker extends AsyncDisposable {
  /** Resolves once it has stopped, and rejects if a failure stopped it. It may be ignored. */
  readonly closed: Promise<void>;
  /** Takes no more messages, and waits for the handlers that are running. */
  close(): Promise<void>;
}

export interface ProcessOptions extends Pick<ConsumeOptions, "selector" | "stream" | "signal"> {
  /** How many handlers may run at once; never two for one group. The default is 1. */
  readonly concurrency?: number;
  /** How many messages may wait in the client. By default, about 50 ms of work. */
  readonly prefetch?: number;
  /** The waits before retries, where the queue has no `redelivery` delay. The default is 1 s, doubling up to 1 m. */
  readonly backoff?: { readonly delay?: Duration; readonly multiplier?: number; readonly max?: Duration };
}

export interface RequestOptions extends Omit<SendOptions, "replyTo" | "correlationId"> {
  /** How long to wait for the reply, which is also the request's `ttl`. The default is 30 s. */
  readonly timeout?: Duration;
}

export interface Topic<Body = unknown, Sent = Body> {
  /** Resolves when the message is durable for every durable subscription. */
  publish(body: Sent | BodyStream, options?: SendOptions): Promise<void>;
  /** Resolves once the subscription exists: it gets whatever is published from then on. */
  subscribe(options?: SubscribeOptions): Promise<Subscription<Body>>;
}

/** Leaving a `for await` loop over it closes it. */
export interface Subscription<Body = unknown> extends AsyncIterable<Message<Body>>, AsyncDisposable {
  receive(options?: Omit<ReceiveOptions, "selector" | "stream">): Promise<Message<Body> | undefined>;
  /** Stops receiving. A durable subscription goes on collecting messages. */
  close(): Promise<void>;
  /** Stops receiving, and deletes the subscription with the messages that it holds. */
  unsubscribe(options?: WaitOptions): Promise<void>;
}

export interface ReceiveOptions {
  /** How long to wait if no message is there. The default is not to wait; `Infinity` waits for ever. */
  readonly timeout?: Duration;
  /** A JMS selector, such as `market = 'Euronext' AND amount > 100`. */
  readonly selector?: string;
  /** Hands over a message of more than 4 MiB while it is still arriving, to be read with `stream()` and not `body`. */
  readonly stream?: boolean;
  /** Aborting rejects the call with the signal's reason. */
  readonly signal?: AbortSignal;
}

export interface ConsumeOptions {
  /** A JMS selector, such as `market = 'Euronext' AND amount > 100`. */
  readonly selector?: string;
  /** How many messages may wait in the client for the loop to reach them. The default is 100. */
  readonly prefetch?: number;
  /** The loop ends after this many messages, and no more are taken from the broker. */
  readonly limit?: number;
  /** The loop ends when it has waited this long for a message; with 0, as soon as there is none. */
  readonly idleTimeout?: Duration;
  /** Hands over a message of more than 4 MiB while it is still arriving, to be read with `stream()` and not `body`. */
  readonly stream?: boolean;
  /** Aborting ends the loop, without an error. */
  readonly signal?: AbortSignal;
}

export interface SubscribeOptions extends ConsumeOptions {
  /**
   * The name of a subscription that collects messages while nobody is connected, and keeps each until it is
   * acknowledged. Subscribers who use one name share its messages. Without it, messages need no acknowledgement.
   */
  readonly durable?: string;
  /** The name of a subscription whose subscribers share and acknowledge its messages, and that ends with the last of them. */
  readonly shared?: string;
  /**
   * On a topic that keeps its history, where a new subscription starts: `"beginning"`, a message's `position`,
   * a time, or how long ago, such as `"10m"`.
   */
  readonly from?: string | number | Date;
}
