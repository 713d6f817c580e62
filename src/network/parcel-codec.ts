// A frame of parcels. Each has its position, id, format and flags; its destination and its label, unless they are
// those of the one before; and its bytes.
import { ByteReader, viewOf } from "../message/byte-reader.ts";
import { ByteWriter } from "../message/byte-writer.ts";
import type { MessageFormat } from "../message/content.ts";
import type { Destination } from "../message/destination.ts";
import type { LargeBody } from "../message/large-body.ts";
import { Message } from "../message/message.ts";
import { destinationFromKey } from "../message/parse-destination.ts";
import { decodeText } from "../message/text.ts";
import { violation } from "./frames.ts";
import { Label } from "./parcel.ts";

const IS_DURABLE = 1;
const HAS_DESTINATION = 1 << 1;
const HAS_LABEL = 1 << 2;
/** Its body came in pieces, just before. */
const HAS_LARGE_BYTES = 1 << 3;
const HAS_LARGE_TEXT = 1 << 4;

export interface Arrival {
  readonly position: number;
  /** With the id that it has on the broker that sent it. */
  readonly parcel: Message;
  readonly label: Label;
  readonly largeKind: LargeBody["kind"] | undefined;
}

export class ParcelWriter {
  readonly #out = new ByteWriter();
  #destination: Destination | undefined = undefined;
  #label: string | undefined = undefined;

  get length(): number {
    return this.#out.length;
  }

  add(position: number, { id, format, durable, destination, label = "", large, bytes }: Message): void {
    const out = this.#out;
    let flags = durable ? IS_DURABLE : 0;
    if (destination !== this.#destination) flags |= HAS_DESTINATION;
    if (label !== this.#label) flags |= HAS_LABEL;
    if (large !== undefined) flags |= large.kind === "text" ? HAS_LARGE_TEXT : HAS_LARGE_BYTES;
    out.float64(position);
    out.float64(id);
    out.uint8(format.code);
    out.uint8(flags);
    if (flags & HAS_DESTINATION) this.#text(destination.key);
    if (flags & HAS_LABEL) this.#text(label);
    out.uint32(bytes.length);
    out.bytes(bytes);
    this.#destination = destination;
    this.#label = label;
  }

  /** Valid until the next is added. */
  finish(keepsBytes: number): Uint8Array {
    const frame = this.#out.written();
    if (frame.length > keepsBytes) this.#out.reset();
    this.#out.length = 0;
    this.#destination = undefined;
    this.#label = undefined;
    return frame;
  }

  #text(text: string): void {
    const at = this.#out.length;
    this.#out.uint32(0);
    const length = this.#out.text(text);
    this.#out.view.setUint32(at, length);
  }
}

class FrameReader extends ByteReader {
  readonly #view = viewOf(this.bytes);

  protected overrun(): Error {
    return violation("a frame that ends in the middle of a message");
  }

  float64(): number {
    return this.#view.getFloat64(this.skip(8));
  }

  sized(): Uint8Array {
    return this.take(this.uint32());
  }
}

export class ParcelReader {
  readonly #formats: readonly MessageFormat[];
  #destination: Destination | undefined = undefined;
  #label: Label | undefined = undefined;

  constructor(formats: readonly MessageFormat[]) {
    this.#formats = formats;
  }

  /** All of the frame is read before any of it is used, so one that is malformed changes nothing. */
  read(frame: Uint8Array): Arrival[] {
    const arrivals: Arrival[] = [];
    for (const reader = new FrameReader(frame); reader.hasMore; ) arrivals.push(this.#readOne(reader));
    return arrivals;
  }

  #readOne(reader: FrameReader): Arrival {
    const position = reader.float64();
    const id = reader.float64();
    const code = reader.uint8();
    const flags = reader.uint8();
    if (flags & HAS_DESTINATION) {
      const key = decodeText(reader.sized());
      if (key !== this.#destination?.key) this.#destination = destinationFromKey(key);
    }
    if (flags & HAS_LABEL) this.#label = new Label(decodeText(reader.sized()), this.#label);
    const format = this.#formats.find((known) => known.code === code);
    if (!format || !this.#destination || !this.#label || !Number.isSafeInteger(position)) {
      throw violation("a message that makes no sense");
    }
    const parcel = new Message(format, reader.sized(), this.#destination);
    parcel.id = id;
    parcel.durable = (flags & IS_DURABLE) !== 0;
    const largeKind = flags & HAS_LARGE_TEXT ? "text" : flags & HAS_LARGE_BYTES ? "bytes" : undefined;
    return { position, parcel, label: this.#label, largeKind };
  }
}
