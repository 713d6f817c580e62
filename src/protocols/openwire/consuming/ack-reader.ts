import { type FieldReader, malformed } from "../codec/fields.ts";
import { IdCache, keyOf, producerNames, skipId, type TransactionName } from "../codec/ids.ts";
import { codeOf } from "../codec/layouts.ts";
import type { RequestId } from "../link.ts";

/** The application has seen them, and not yet consumed them. */
export const DELIVERED = 0;
export const POISON = 1;
const STANDARD = 2;
/** The client is delivering them again by itself. */
export const REDELIVERED = 3;
export const INDIVIDUAL = 4;
/** The consumer had no use for them. */
const UNMATCHED = 5;
export const EXPIRED = 6;

const MESSAGE_ID = codeOf("MessageId");

/** A MessageId. Two name the same message if their producers and sequences are equal. */
export class MessageName {
  isPresent = false;
  producer: string | undefined = undefined;
  sequence = 0;
  /** The broker's number for the delivery, which after a reconnection may be that of an earlier one. */
  dispatch = 0;
}

/** Reads a MessageAck. What it found stays in its fields until the next. */
export class AckReader {
  request: RequestId = undefined;
  transaction: TransactionName | undefined = undefined;
  consumer: string | undefined = undefined;
  type = STANDARD;
  readonly first = new MessageName();
  readonly last = new MessageName();
  count = 0;
  cause: string | undefined = undefined;

  readonly #version: number;
  readonly #transactions: IdCache<"transaction", TransactionName>;
  readonly #consumers = new IdCache("ConsumerId", keyOf);
  readonly #producers = producerNames();

  constructor(version: number, transactions: IdCache<"transaction", TransactionName>) {
    this.#version = version;
    this.#transactions = transactions;
  }

  get consumes(): boolean {
    return this.type === STANDARD || this.type === INDIVIDUAL || this.type === UNMATCHED;
  }

  read(frame: FieldReader): void {
    frame.skip(1);
    const commandId = frame.int();
    this.request = frame.bool() ? commandId : undefined;
    skipId(frame);
    this.transaction = this.#transactions.read(frame);
    this.consumer = this.#consumers.read(frame);
    this.type = frame.byte();
    if (this.type > EXPIRED) throw malformed(`there is no acknowledgement of type ${this.type}`);
    this.#readName(frame, this.first);
    this.#readName(frame, this.last);
    this.count = frame.int();
    this.cause = undefined;
    if (!frame.bool()) return;
    frame.skipString();
    this.cause = frame.string() ?? undefined;
  }

  #readName(frame: FieldReader, name: MessageName): void {
    name.isPresent = frame.bool();
    if (!name.isPresent) return;
    if (frame.byte() !== MESSAGE_ID) throw malformed("an acknowledgement names no MessageId");
    if (this.#version >= 10) frame.skipString();
    name.producer = this.#producers.read(frame)?.key;
    name.sequence = frame.long();
    name.dispatch = frame.long();
  }
}
