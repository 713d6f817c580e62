import { CONTROL_NAMES, REMOVED_ON_DELIVERY } from "../../../message/controls.ts";
import { Literal } from "./words.ts";

interface Entry<T> {
  readonly spelling: Literal;
  readonly meaning: T;
}

/** Recognises a few fixed names in bytes, without making a string. */
class NameTable<T> {
  readonly #byLength: Entry<T>[][] = [];

  add(name: string, meaning: T): void {
    while (this.#byLength.length <= name.length) this.#byLength.push([]);
    this.#byLength[name.length]?.push({ spelling: new Literal(name), meaning });
  }

  find(view: DataView, start: number, end: number): T | undefined {
    const candidates = this.#byLength[end - start];
    if (candidates === undefined) return undefined;
    for (let index = 0; index < candidates.length; index++) {
      const candidate = candidates[index] as Entry<T>;
      if (candidate.spelling.equals(view, start, end)) return candidate.meaning;
    }
    return undefined;
  }
}

export const CLIENT_COMMANDS = [
  "SEND",
  "ACK",
  "NACK",
  "SUBSCRIBE",
  "UNSUBSCRIBE",
  "BEGIN",
  "COMMIT",
  "ABORT",
  "CONNECT",
  "STOMP",
  "DISCONNECT",
] as const;
const FROM_SERVER = ["MESSAGE", "RECEIPT", "ERROR", "CONNECTED"] as const;
export type Command = (typeof CLIENT_COMMANDS)[number] | (typeof FROM_SERVER)[number];

export const COMMANDS = new NameTable<Command>();
for (const command of CLIENT_COMMANDS) COMMANDS.add(command, command);

export const SERVER_COMMANDS = new NameTable<Command>();
for (const command of FROM_SERVER) SERVER_COMMANDS.add(command, command);

/** A header that the decoder finds as it goes, so that the usual frames need no strings. */
export interface KnownHeader {
  readonly name: string;
  readonly index: number;
  /** Whether a SEND's header stays with the message. The others instruct the broker, or are the broker's to write. */
  readonly isKept: boolean;
  readonly isControl: boolean;
}

export const KNOWN_HEADERS = new NameTable<KnownHeader>();
const knownByName = new Map<string, KnownHeader>();

function known(name: string, isKept: boolean): KnownHeader {
  const header = { name, index: knownByName.size, isKept, isControl: CONTROL_NAMES.has(name) };
  knownByName.set(name, header);
  KNOWN_HEADERS.add(name, header);
  return header;
}

export const CONTENT_LENGTH = known("content-length", true);
export const REPLY_TO = known("reply-to", true);
export const ID = known("id", true);
export const SENDERS_ID = known("amqp-message-id", true);
export const CORRELATION_ID = known("correlation-id", true);
export const DESTINATION = known("destination", false);
export const DESTINATION_TYPE = known("destination-type", false);
export const RECEIPT = known("receipt", false);
export const TRANSACTION = known("transaction", false);
export const PERSISTENT = known("persistent", false);
export const PRIORITY = known("priority", false);
export const EXPIRES = known("expires", false);
export const EXPIRATION = known("expiration", false);
export const MESSAGE_ID = known("message-id", false);
export const SUBSCRIPTION = known("subscription", false);
for (const name of ["ack", "receipt-id", "redelivered", "x-delivery-count", "browser"]) known(name, false);
for (const name of CONTROL_NAMES) known(name, !REMOVED_ON_DELIVERY.has(name));

export const KNOWN_HEADER_COUNT = knownByName.size;

/** Whether a property of this name could pass for a header of the broker's. Many clients trim names. */
export function isReserved(name: string): boolean {
  const trimmed = name.trim();
  return trimmed === "" || trimmed === CONTENT_LENGTH.name || knownByName.get(trimmed)?.isKept === false;
}
