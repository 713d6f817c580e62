import type { Body, Headers, MessageFormat } from "./content.ts";
import type { Destination } from "./destination.ts";
import type { BrokerError } from "./errors.ts";
import { NO_ID } from "./id-hash.ts";
import type { LargeBody } from "./large-body.ts";
import type { Value } from "./value.ts";

export const DEFAULT_PRIORITY = 4;
export const MAX_PRIORITY = 9;

/** Further deliveries of a scheduled message, after the one at its `deliverAt`. */
export interface Recurrence {
  /** With `repeat`: the time between deliveries. */
  readonly periodMs?: number;
  /** How many more times it is delivered; -1 for no end. */
  readonly repeat?: number;
  readonly cron?: string;
}

/** A send's place among its producer's, for a client that repeats what was unanswered when it reconnects. */
export interface Sequence {
  /** The same across reconnections, and no other producer's. */
  readonly producer: string;
  /** From 1, and rising. */
  readonly number: number;
}

/** Whether a message meets the schema that a destination requires. */
export interface SchemaCheck {
  readonly destination: Destination;
  state: "due" | "running" | "passed" | BrokerError;
  onSettled?: (() => void) | undefined;
}

/** What the core acts on. Times are milliseconds since 1970, and 0 means none. */
export interface Envelope {
  readonly id: number;
  /** Where it was sent. */
  readonly destination: Destination;
  readonly durable: boolean;
  /** From 0 to 9. */
  readonly priority: number;
  readonly receivedAt: number;
  readonly expiresAt: number;
  readonly deliverAt: number;
  readonly group: string | undefined;
  readonly lastValueKey: string | undefined;
}

/**
 * An envelope and the bytes that it came in. A protocol makes one, fills in the envelope and sends it.
 *
 * `bytes` is borrowed from a read buffer or the store's cache, and so is any binary in `headers` and `body`:
 * whoever keeps a message beyond the call that gave it keeps a `copy()`.
 */
export class Message implements Envelope {
  readonly format: MessageFormat;
  readonly bytes: Uint8Array;
  destination: Destination;
  /** Set by the core when it takes the message; never used twice by one store. */
  id = 0;
  /** Set by the core. */
  receivedAt = 0;
  /** Set by the core, where a no-local subscription may need to know. */
  publisher: string | undefined = undefined;
  durable = false;
  priority = DEFAULT_PRIORITY;
  expiresAt = 0;
  deliverAt = 0;
  group: string | undefined = undefined;
  lastValueKey: string | undefined = undefined;
  dedupId: string | undefined = undefined;
  /** Outside a transaction, a repeat is confirmed and dropped, also after a restart if it is persistent. */
  sequence: Sequence | undefined = undefined;
  recurrence: Recurrence | undefined = undefined;
  /** A delayed message for a topic goes to the subscriptions that exist when it is sent, as JMS has it, not when due. */
  routesAtOnce = false;
  /** For a topic: it becomes the topic's retained message, or ends that. Subscribers get it either way. */
  retain: "keep" | "clear" | undefined = undefined;
  /** A queue or topic that is missing is neither created nor complained of: the message just reaches nobody. */
  neverCreates = false;
  /**
   * Called within the atomic change that puts the message in its queues, which may be long after the send (held back,
   * or at a commit), and comes before its confirm. `isTaken` is false if no queue got it. The message is valid during
   * the call, and what the callback stores is synced before the confirm.
   */
  onRouted: ((message: Message, isTaken: boolean) => void) | undefined = undefined;
  /** What an inbox's owner wrote on its own copy. */
  label: string | undefined = undefined;
  /** Set by the core: the queues from which it has gone to a dead-letter exchange since it was last rejected. */
  diedIn: readonly string[] | undefined = undefined;
  /** Set by the core while it routes the message, by the schemas' names. */
  schemaChecks: Map<string, SchemaCheck> | undefined = undefined;
  /** With this, `bytes` and `body` have an empty body in its place. */
  large: LargeBody | undefined = undefined;
  /** For the trace, on a message that is being sent: `hashId` of the sender's own id, and of its correlation id. */
  idHash = NO_ID;
  correlationHash = NO_ID;

  #headers: Headers | undefined = undefined;
  #body: Body | undefined = undefined;
  #conversions: (Uint8Array | undefined)[] | undefined = undefined;

  constructor(format: MessageFormat, bytes: Uint8Array, destination: Destination) {
    this.format = format;
    this.bytes = bytes;
    this.destination = destination;
  }

  get sizeBytes(): number {
    return this.bytes.length + (this.large?.sizeBytes ?? 0);
  }

  get headers(): Headers {
    this.#headers ??= this.format.readHeaders(this.bytes);
    return this.#headers;
  }

  /** Its JMSXGroupSeq is negative. */
  get closesGroup(): boolean {
    return this.group !== undefined && ((this.headers.groupSequence ?? 0) | 0) < 0;
  }

  get body(): Body {
    this.#body ??= this.format.readBody(this.bytes);
    return this.#body;
  }

  /** The original bytes for the sender's protocol; for another, a conversion that is made once. */
  bytesAs(format: MessageFormat): Uint8Array {
    if (format === this.format) return this.bytes;
    this.#conversions ??= [];
    const converted = this.#conversions[format.code] ?? format.write(this, this.headers, this.body);
    this.#conversions[format.code] = converted;
    return converted;
  }

  /** The same message with bytes of its own. */
  copy(): Message {
    return this.withBytes(new Uint8Array(this.bytes));
  }

  /**
   * The message as it is sent anew: with these properties changed, and its bytes brought in line with its envelope's
   * times. No client takes it for a repeat of the original.
   */
  amended(properties: ReadonlyMap<string, Value | undefined>): Message {
    return this.withBytes(this.format.amend(this.bytes, this, properties));
  }

  /** As `amended`, for a message that is still on its first way. */
  annotated(properties: ReadonlyMap<string, Value | undefined>): Message {
    return this.withBytes(this.format.amend(this.bytes, this, properties, true));
  }

  withBytes(bytes: Uint8Array, format = this.format): Message {
    const other = new Message(format, bytes, this.destination);
    other.id = this.id;
    other.receivedAt = this.receivedAt;
    other.publisher = this.publisher;
    other.durable = this.durable;
    other.priority = this.priority;
    other.expiresAt = this.expiresAt;
    other.deliverAt = this.deliverAt;
    other.group = this.group;
    other.lastValueKey = this.lastValueKey;
    other.dedupId = this.dedupId;
    other.sequence = this.sequence;
    other.recurrence = this.recurrence;
    other.routesAtOnce = this.routesAtOnce;
    other.retain = this.retain;
    other.neverCreates = this.neverCreates;
    other.onRouted = this.onRouted;
    other.label = this.label;
    other.diedIn = this.diedIn;
    other.schemaChecks = this.schemaChecks;
    other.large = this.large;
    other.idHash = this.idHash;
    other.correlationHash = this.correlationHash;
    return other;
  }
}
