import type { Destination } from "./destination.ts";
import type { Envelope } from "./message.ts";
import type { Value } from "./value.ts";

/** The common form of what a sender says about a message, beyond its envelope. */
export interface Headers {
  /** The sender's own id: a string, binary, ulong or uuid. The broker's is `Message.id`. */
  messageId?: Value;
  correlationId?: Value;
  replyTo?: Destination;
  /** JMSType; the subject in AMQP 1.0. */
  type?: string;
  /** When the sender made it, in milliseconds since 1970. */
  timestamp?: number;
  contentType?: string;
  contentEncoding?: string;
  userId?: string;
  groupSequence?: number;
  /** Only from AMQP 0-9-1, where it runs from 0, the default, to 255. It orders a queue with `x-max-priority`. */
  rank?: number;
  /** Only from AMQP 0-9-1: the lifetime as its sender wrote it, which a dead letter's `x-death` repeats. */
  expiration?: string;
  properties: Map<string, Value>;
}

/** The common form of a body: the five kinds of JMS, no body at all, and any other single typed value. */
export type Body =
  | { readonly kind: "empty" }
  | { readonly kind: "text"; readonly text: string | null }
  | { readonly kind: "bytes"; readonly bytes: Uint8Array }
  | { readonly kind: "map"; readonly entries: ReadonlyMap<string, Value> }
  | { readonly kind: "stream"; readonly items: readonly Value[] }
  /** A serialised Java object, which stays inert bytes. */
  | { readonly kind: "object"; readonly bytes: Uint8Array }
  | { readonly kind: "value"; readonly value: Value };

/** Among the properties given to `amend`, it stands for `Headers.userId`, wherever the format keeps that. */
export const USER_PROPERTY = "JMSXUserID";

/** For a format with a field for the user: the change to that, if any, and those to its properties. */
export function splitUser(changes: ReadonlyMap<string, Value | undefined>) {
  if (!changes.has(USER_PROPERTY)) return { user: undefined, others: changes };
  const name = changes.get(USER_PROPERTY);
  const user = { name: typeof name === "string" ? name : undefined };
  // A property of that name would pass for the field.
  return { user, others: new Map(changes).set(USER_PROPERTY, undefined) };
}

/** The numbers are stored in the journal, so they never change. */
export const FORMAT_CODES = { amqp10: 1, stomp: 2, mqtt: 3, amqp091: 4, openwire: 5 } as const;

/**
 * One protocol's way of laying a message out in bytes, and its mapping to and from the common form.
 * No method throws on bytes that the protocol accepted, or on any common form: what does not fit is converted or
 * left out, because a message that could not be converted would block its queue.
 */
export interface MessageFormat {
  readonly code: number;
  readHeaders(bytes: Uint8Array): Headers;
  readBody(bytes: Uint8Array): Body;
  write(envelope: Envelope, headers: Headers, body: Body): Uint8Array;
  /**
   * The same message with these properties set (or removed, where `undefined`), and with the expiry and delivery
   * time, exchange and routing key that its bytes mention replaced by the envelope's. All else stays as the sender wrote it,
   * but for whatever would make a client take it for a repeat, unless `isSameSend`.
   */
  amend(
    bytes: Uint8Array,
    envelope: Envelope,
    properties: ReadonlyMap<string, Value | undefined>,
    isSameSend?: boolean,
  ): Uint8Array;
}
