import { MAX_KEY_LENGTH, MAX_TIME } from "../../../message/controls.ts";
import type { Destination } from "../../../message/destination.ts";
import { BrokerError } from "../../../message/errors.ts";
import { GatheredBody } from "../../../message/gathered-body.ts";
import { MAX_PRIORITY, Message } from "../../../message/message.ts";
import type { DialListener, DialRequest } from "../../../transport/dialler.ts";
import { parseAddress } from "../codec/address.ts";
import { SOURCE } from "../codec/annotations.ts";
import { namedEntriesOf, textOf } from "../codec/field-types.ts";
import { amqp10Format, changeEntries } from "../codec/format.ts";
import { outlineMessage } from "../codec/outline.ts";
import type { Attach, Flow, Transfer } from "../codec/performatives.ts";
import { Sections } from "../codec/sections.ts";
import { ACCEPTED, RELEASED } from "../codec/states.ts";
import { filtersFor, readFilter } from "../codec/terminus.ts";
import { writeDisposition } from "../codec/write-frame.ts";
import { addressAt } from "./dialect.ts";
import { CHANNEL, type DialledLink, type DialledSession, HANDLE, MAX_FRAME_BYTES } from "./session.ts";

/** RabbitMQ makes annotations of the headers that start with `x-`, and these are acted on only as properties. */
const HEADERS = ["x-dedup-id", "x-last-value-key", "x-bridged-from"];

function restoreHeaders(sections: Sections): void {
  const found = [...namedEntriesOf(sections.get("message-annotations"))].filter(([name]) => HEADERS.includes(name));
  if (found.length === 0) return;
  changeEntries(sections, "message-annotations", new Map(found.map(([name]) => [name, undefined])));
  changeEntries(
    sections,
    "application-properties",
    new Map([...found, ...namedEntriesOf(sections.get("application-properties"))]),
  );
}

/** Reads a queue, or a durable subscription to a topic. */
export class Receiver implements DialledLink {
  readonly #session: DialledSession;
  readonly #request: DialRequest;
  readonly #listener: DialListener;
  #deliveryCount = 0;
  #unsettled = 0;
  #settledSinceFlow = 0;
  #partial: { readonly first: Transfer; readonly payload: GatheredBody } | undefined;

  constructor(session: DialledSession, request: DialRequest, listener: DialListener) {
    const { destination, selector, clientId, address = addressAt(session.open, destination, true) } = request;
    this.#session = session;
    this.#request = request;
    this.#listener = listener;
    const lasting = { durable: "unsettled-state", expiryPolicy: "never", distributionMode: "copy" } as const;
    session.write({
      kind: "attach",
      name: clientId,
      handle: HANDLE,
      role: "receiver",
      sndSettleMode: "unsettled",
      source: {
        kind: "source",
        address,
        capabilities: [destination.kind],
        filter: filtersFor(selector, false),
        defaultOutcome: RELEASED,
        ...(destination.kind === "topic" && lasting),
      },
      target: { kind: "target" },
    });
  }

  attached({ source, initialDeliveryCount = 0 }: Attach): void {
    const selects = [...(source?.filter?.values() ?? [])].some((filter) => readFilter(filter)?.kind === "jms-selector");
    if (this.#request.selector !== undefined && !selects) {
      throw new BrokerError("INVALID_SELECTOR", "The other broker does not apply selectors to its queues.");
    }
    this.#deliveryCount = initialDeliveryCount;
    this.#grant();
  }

  flow({ handle, echo }: Flow): void {
    if (handle !== undefined && echo) this.#grant();
  }

  transfer(transfer: Transfer, piece: Uint8Array): void {
    this.#partial ??= { first: transfer, payload: new GatheredBody(this.#request.maxBodyBytes + MAX_FRAME_BYTES) };
    const { first, payload } = this.#partial;
    payload.add(piece);
    if (transfer.more && !transfer.aborted) return;
    this.#partial = undefined;
    this.#deliveryCount = (this.#deliveryCount + 1) >>> 0;
    this.#unsettled++;
    const { deliveryId = 0, settled } = first;
    const leave = (): void => this.#freePlace();
    const ack = (): void => {
      if (!settled)
        writeDisposition(this.#session.wire.writer(), CHANNEL, "receiver", deliveryId, deliveryId, true, ACCEPTED);
      this.#freePlace();
    };
    if (transfer.aborted) leave();
    else this.#listener.arrived({ message: payload.bytes && this.#toMessage(payload.bytes), ack, leave });
  }

  #freePlace(): void {
    this.#unsettled--;
    if (++this.#settledSinceFlow * 4 >= this.#request.maxInFlight) this.#grant();
  }

  #grant(): void {
    this.#settledSinceFlow = 0;
    this.#session.writeFlow(this.#deliveryCount, Math.max(0, this.#request.maxInFlight - this.#unsettled));
  }

  #toMessage(bytes: Uint8Array): Message {
    let sections: Sections;
    let outline: ReturnType<typeof outlineMessage>;
    try {
      outline = outlineMessage(bytes);
      sections = new Sections(bytes);
    } catch {
      return this.#asOpaque(bytes);
    }
    const source = this.#sourceOf(sections);
    restoreHeaders(sections);
    sections.set("delivery-annotations", undefined);
    sections.header = { ...sections.header, firstAcquirer: undefined, deliveryCount: undefined };
    // It is the other broker's address, which a consumer here would take for one of ours.
    sections.properties = { ...sections.properties, to: undefined };
    const message = new Message(amqp10Format, sections.toBytes(), source);
    message.durable = outline.durable;
    message.priority = Math.min(outline.priority, MAX_PRIORITY);
    if (outline.absoluteExpiryTime > 0) message.expiresAt = Math.min(outline.absoluteExpiryTime, MAX_TIME);
    else if (outline.ttl > 0) message.expiresAt = this.#request.now() + outline.ttl;
    message.group = sections.properties.groupId?.slice(0, MAX_KEY_LENGTH) || undefined;
    return message;
  }

  /** What is not a valid message crosses as the body of one, so that it is neither lost nor in the way. */
  #asOpaque(bytes: Uint8Array): Message {
    const envelope = new Message(amqp10Format, bytes, this.#request.destination);
    envelope.durable = true;
    return envelope.withBytes(amqp10Format.write(envelope, { properties: new Map() }, { kind: "bytes", bytes }));
  }

  #sourceOf(sections: Sections): Destination {
    const { destination } = this.#request;
    if (!destination.isPattern) return destination;
    const label = textOf(namedEntriesOf(sections.get("delivery-annotations")).get(SOURCE));
    try {
      return parseAddress(label ?? sections.properties.to ?? "", destination.kind)[0];
    } catch {
      return destination;
    }
  }
}
