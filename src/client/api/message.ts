import type { PropertyValue } from "../../message/js-values.ts";
import type { Duration } from "../../message/units.ts";

export type { PropertyValue };

export interface SendOptions {
  /** From 0 to 9, highest first. The default is 4. */
  readonly priority?: number;
  /** How long after sending the message expires. With 0 it never does. */
  readonly ttl?: Duration;
  /** How long the broker holds the message before anybody may receive it. */
  readonly delay?: Duration;
  /** The messages of a group go to one consumer at a time, in order. */
  readonly group?: string;
  /** What selectors look at. An `undefined` value is left out. */
  readonly properties?: Readonly<Record<string, PropertyValue | undefined>>;
  /** With `false`, the message is not written to disk and need not survive a restart. */
  readonly persistent?: boolean;
  readonly correlationId?: string;
  /** A destination, such as `queue:replies` or `topic:results`. */
  readonly replyTo?: string;
  /** `JMSType` in selectors. */
  readonly type?: string;
  /** What a string or bytes hold, such as `text/csv`. A string sent as `application/json` is parsed on receipt. */
  readonly contentType?: string;
  /** A repeat of this id within the destination's window is confirmed and dropped. */
  readonly dedupId?: string;
  /** The message replaces the waiting one that has the same key. */
  readonly lastValueKey?: string;
  /** It is delivered at each time that this cron expression names. */
  readonly cron?: string;
  /** It is delivered again at this interval. */
  readonly every?: Duration;
  /** With `cron` or `every`: how many deliveries follow the first. The default is no end. */
  readonly repeat?: number;
  /** Aborting rejects the call with the signal's reason. A message that has gone out already may still arrive. */
  readonly signal?: AbortSignal;
}

/** A received message. It is yours alone until you settle it, by one of its four methods, or close the client. */
export interface Message<Body = unknown> {
  /** JSON is parsed, text is a string, and bytes are a `Uint8Array`. Only a schema checks the type. */
  readonly body: Body;
  /** Its place in its topic's history, if that keeps one. Positions rise, with gaps. */
  readonly position: number | undefined;
  /** A long is a number where that is exact, and otherwise a bigint. */
  readonly properties: Readonly<Record<string, PropertyValue>>;
  /** The queue or topic that it comes from, such as `topic:prices.eur`, also under a pattern. */
  readonly destination: string;
  /** The id that its sender gave it, if any. */
  readonly messageId: string | undefined;
  readonly correlationId: string | undefined;
  readonly replyTo: string | undefined;
  readonly type: string | undefined;
  readonly contentType: string | undefined;
  readonly group: string | undefined;
  readonly priority: number;
  readonly persistent: boolean;
  /** When it was sent, by its sender's clock. */
  readonly timestamp: Date | undefined;
  /** Whether somebody may have seen it before. */
  readonly redelivered: boolean;
  /** 1 on the first delivery, as `JMSXDeliveryCount` is. */
  readonly deliveryCount: number;

  /**
   * A body of text, JSON or bytes, as bytes. Under the option `stream`, this is the only way to one of over 4 MiB:
   * it can be read once, and only until the message is settled.
   */
  stream(): ReadableStream<Uint8Array>;

  /** Removes it from its queue. The broker is sure to have this once `client.close()` has resolved too. */
  ack(): Promise<void>;
  /** Puts it back in its place, as if it had never been delivered. */
  release(): Promise<void>;
  /** Counts a failed attempt: it comes again after the queue's back-off, or is dead-lettered at the limit. */
  retry(): Promise<void>;
  /** Dead-letters it now. */
  reject(reason?: string): Promise<void>;
}
