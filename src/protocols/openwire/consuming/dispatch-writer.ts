import type { Delivery } from "../../../core/api/index.ts";
import { ByteWriter } from "../../../message/byte-writer.ts";
import type { Destination } from "../../../message/destination.ts";
import type { LargeBody } from "../../../message/large-body.ts";
import type { Message } from "../../../message/message.ts";
import { FieldReader, setLong, writeLong } from "../codec/fields.ts";
import { type IdCache, type ProducerName, producerNameOf } from "../codec/ids.ts";
import { codeOf, type Structure } from "../codec/layouts.ts";
import { encodeNested } from "../codec/structures.ts";
import { toWire } from "../format/destinations.ts";
import { openWireFormat } from "../format/format.ts";
import {
  BLOB_MESSAGE,
  BYTES_MESSAGE,
  OBJECT_MESSAGE,
  PLAIN_MESSAGE,
  readFields,
  skipToContent,
  storedCode,
  TEXT_MESSAGE,
} from "../format/stored.ts";
import { NEWEST_VERSION } from "../limits.ts";
import type { Link } from "../link.ts";
import { MessageName } from "./ack-reader.ts";
import { outgoingBody } from "./outgoing-body.ts";

/** The type code, and that the MessageId is there and is one. */
const ID_TEXT_AT = 3;
/** A command's type code, id and flag. */
const COMMAND_BYTES = 6;
const REMEMBERED_SOURCES = 64;
const REMEMBERED_GROUPS = 1024;

// Shared by all connections, since nothing in it outlives a call.
const reader = new FieldReader();

/** What is the same in each delivery from one queue or topic. */
interface Lead {
  /** From the frame's size to the message's producer. */
  readonly opening: Uint8Array;
  /** From the message's destination to the text of its MessageId. */
  readonly address: Uint8Array;
}

/** Writes one consumer's MessageDispatch frames: a few fields of its own around one copy of the stored message. */
export class DispatchWriter {
  /** Of the delivery that was written last. */
  readonly name = new MessageName();
  readonly #link: Link;
  readonly #consumerId: Uint8Array;
  readonly #producers: IdCache<"ProducerId", ProducerName>;
  readonly #leads = new Map<string, Lead>();
  #standIn: (ProducerName & { readonly queueId: number }) | undefined = undefined;
  #groups: Set<string> | undefined = undefined;

  constructor(link: Link, consumerId: Structure<"ConsumerId">, producers: IdCache<"ProducerId", ProducerName>) {
    this.#link = link;
    this.#consumerId = encodeNested(consumerId);
    this.#producers = producers;
  }

  write(message: Message, delivery: Delivery): void {
    this.#writeFrame(this.#link.wire.output(), message, delivery);
  }

  writeLarge(message: Message, large: LargeBody, delivery: Delivery, onSent: () => void): void {
    const { wire, version } = this.#link;
    const out = new ByteWriter();
    const idStart = this.#writeFrame(out, message, delivery);
    const frame = new FieldReader().reset(out.written(), idStart);
    skipToContent(frame, version);
    const head = out.buffer.subarray(0, frame.at);
    frame.skipBytes();
    const tail = frame.take(frame.end - frame.at);
    wire.sendBody(outgoingBody(head, large, tail.length), onSent);
    wire.output().bytes(tail);
  }

  /** Returns where the MessageId is. */
  #writeFrame(out: ByteWriter, message: Message, delivery: Delivery): number {
    const stored = message.bytesAs(openWireFormat);
    const { name } = this;
    const { version, shared } = this.#link;
    reader.reset(stored, ID_TEXT_AT).skipString();
    const textEnd = reader.at;
    const original = this.#producers.read(reader);
    const producer = original ?? this.#standInFor(delivery.queueId);
    const sequence = reader.long();
    const restStart = reader.at + 8;
    reader.release();
    name.producer = producer.key;
    name.sequence = original === undefined ? delivery.position + 1 : sequence;
    name.dispatch = ++shared.lastDispatch;

    const { opening, address } = this.#leadFor(delivery.source);
    const start = out.length;
    out.reserve(opening.length + address.length + 2 * producer.bytes.length + stored.length + 4);
    out.bytes(opening);
    out.buffer[out.length - COMMAND_BYTES] = codeFor(stored, message.large);
    out.bytes(producer.bytes);
    out.bytes(address);
    const idStart = out.length - 2;
    if (original !== undefined && version >= 10) {
      // Over the address's last three bytes, since copying the whole is quicker than making a slice.
      out.length -= ID_TEXT_AT;
      const storedStart = out.length;
      out.bytes(stored);
      out.buffer[storedStart] = 0;
      setLong(out.view, storedStart + restStart - 8, name.dispatch);
    } else {
      if (version >= 10) out.bytes(stored.subarray(ID_TEXT_AT, textEnd));
      out.bytes(producer.bytes);
      writeLong(out, name.sequence);
      writeLong(out, name.dispatch);
      out.bytes(stored.subarray(restStart));
    }
    this.#setFirstOfGroup(out, stored, message.group);
    if (message.group !== undefined && groupSequenceAt(stored, restStart) < 0) this.#groups?.delete(message.group);
    out.uint32(delivery.deliveryCount);
    out.view.setUint32(start, out.length - start - 4);
    return idStart;
  }

  /** The flag is the last field of all but a blob message, and version 9 lacks it. */
  #setFirstOfGroup(out: ByteWriter, stored: Uint8Array, group: string | undefined): void {
    const at = out.length - 1 - (storedCode(stored) === BLOB_MESSAGE ? blobFieldBytes(stored) : 0);
    if (this.#link.version >= 10) out.buffer[at] = group !== undefined && this.#isNewGroup(group) ? 1 : 0;
    else out.buffer.copyWithin(at, at + 1, out.length--);
  }

  #isNewGroup(group: string): boolean {
    this.#groups ??= new Set();
    if (this.#groups.has(group)) return false;
    if (this.#groups.size === REMEMBERED_GROUPS) this.#groups.clear();
    this.#groups.add(group);
    return true;
  }

  #leadFor(source: Destination): Lead {
    let lead = this.#leads.get(source.key);
    if (lead === undefined) {
      const destination = encodeNested(toWire(source));
      const command = (code: number) => [code, 0, 0, 0, 0, 0];
      const dispatch = [0, 0, 0, 0, ...command(codeOf("MessageDispatch")), ...this.#consumerId, ...destination];
      lead = {
        opening: Uint8Array.from([...dispatch, 1, ...command(0)]),
        address: Uint8Array.from([...destination, 0, 0, 1, codeOf("MessageId")]),
      };
      if (this.#leads.size === REMEMBERED_SOURCES) this.#leads.clear();
      this.#leads.set(source.key, lead);
    }
    return lead;
  }

  /** The producer of messages that have none. With the position, it is unique, and the same on each delivery. */
  #standInFor(queueId: number): ProducerName {
    if (this.#standIn?.queueId !== queueId) {
      const id = { kind: "ProducerId", connection: this.#link.shared.brokerId(), session: 1, value: queueId } as const;
      this.#standIn = { ...producerNameOf(id, encodeNested(id)), queueId };
    }
    return this.#standIn;
  }
}

/** The empty body that stands for a large one may have been taken for another kind. */
function codeFor(stored: Uint8Array, large: LargeBody | undefined): number {
  const code = storedCode(stored);
  if (large === undefined || code === OBJECT_MESSAGE) return code;
  return large.kind === "text" ? TEXT_MESSAGE : BYTES_MESSAGE;
}

/** From the end of the MessageId. It costs much less than the message's headers. */
function groupSequenceAt(stored: Uint8Array, idEnd: number): number {
  const fields = new FieldReader().reset(stored, idEnd + 1);
  fields.skipString();
  return fields.int();
}

function blobFieldBytes(stored: Uint8Array): number {
  const fields = new FieldReader().reset(stored, 1);
  readFields(fields, PLAIN_MESSAGE, NEWEST_VERSION);
  return stored.length - fields.at;
}
