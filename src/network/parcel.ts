// A parcel is a message on its way to other brokers. Its label says where it goes, and holds its envelope, which an
// outbox must not act on: a link is first in, first out.
import * as z from "zod";
import type { Destination } from "../message/destination.ts";
import { DEFAULT_PRIORITY, MAX_PRIORITY, Message } from "../message/message.ts";
import { parseJson } from "./frames.ts";

const address = z.object({
  /** Each broker is named on one copy only, which is why no shape of network makes doubles. */
  to: z.array(z.object({ name: z.string(), queues: z.array(z.string()).optional() })),
  /** For a message that was taken from a queue or subscription: the round of credit that it uses. */
  round: z.number().optional(),
  /** The subscription that it was taken from. */
  home: z.string().optional(),
  /** It carries no message, and deletes this subscription. */
  ends: z.string().optional(),
});

const envelope = z.object({
  priority: z.int().min(0).optional(),
  expiresAt: z.number().optional(),
  deliverAt: z.number().optional(),
  group: z.string().optional(),
  lastValueKey: z.string().optional(),
  diedIn: z.array(z.string()).readonly().optional(),
  publisher: z.string().optional(),
});

export type Address = z.output<typeof address>;
export type Addressee = Address["to"][number];

/** JSON has none of its own. */
const SEPARATOR = "\n";

export function writeAddress(written: Address): string {
  return JSON.stringify(written);
}

export function pack(message: Message, destination: Destination, addressText: string, publisher?: string): Message {
  const { priority, expiresAt, deliverAt, group, lastValueKey, diedIn } = message;
  const isPlain =
    priority === DEFAULT_PRIORITY &&
    expiresAt + deliverAt === 0 &&
    (group ?? lastValueKey ?? diedIn ?? publisher) === undefined;
  if (isPlain) return labelled(message, destination, addressText);
  const rest = JSON.stringify({ priority, expiresAt, deliverAt, group, lastValueKey, diedIn, publisher });
  return labelled(message, destination, addressText + SEPARATOR + rest);
}

function labelled(message: Message, destination: Destination, label: string | undefined): Message {
  const parcel = new Message(message.format, message.bytes, destination);
  parcel.id = message.id;
  parcel.receivedAt = message.receivedAt;
  parcel.durable = message.durable;
  parcel.large = message.large;
  parcel.label = label;
  return parcel;
}

/** A label that has been read. Parcels come in runs with the same one. */
export class Label {
  readonly text: string;
  readonly address: Address;
  readonly #addressText: string;
  readonly #envelopeText: string | undefined;
  readonly #envelope: z.output<typeof envelope> | undefined;

  constructor(text: string, previous?: Label) {
    const [addressText = "", envelopeText] = text.split(SEPARATOR, 2);
    const isSameAddress = previous !== undefined && previous.#addressText === addressText;
    this.text = text;
    this.address = isSameAddress ? previous.address : parseJson(address, addressText, "an address");
    this.#addressText = addressText;
    this.#envelopeText = envelopeText;
    this.#envelope = envelopeText === undefined ? undefined : parseJson(envelope, envelopeText, "an envelope");
  }

  get publisher(): string | undefined {
    return this.#envelope?.publisher;
  }

  readdressed(parcel: Message, addressText: string): Message {
    const rest = this.#envelopeText === undefined ? "" : SEPARATOR + this.#envelopeText;
    return labelled(parcel, parcel.destination, addressText + rest);
  }

  unpack(parcel: Message): Message {
    const message = labelled(parcel, parcel.destination, undefined);
    const kept = this.#envelope;
    if (kept === undefined) return message;
    message.priority = Math.min(kept.priority ?? DEFAULT_PRIORITY, MAX_PRIORITY);
    message.expiresAt = kept.expiresAt ?? 0;
    message.deliverAt = kept.deliverAt ?? 0;
    message.group = kept.group;
    message.lastValueKey = kept.lastValueKey;
    message.diedIn = kept.diedIn;
    return message;
  }
}
