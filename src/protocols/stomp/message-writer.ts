import type { Delivery } from "../../core/api/index.ts";
import type { ByteWriter } from "../../message/byte-writer.ts";
import type { Destination } from "../../message/destination.ts";
import type { LargeBody } from "../../message/large-body.ts";
import type { Message } from "../../message/message.ts";
import { printAddress } from "./addresses.ts";
import { encodeFrame, headerLines, writeDecimal } from "./codec/encoder.ts";
import { BACKSLASH, LF, NUL, type Version } from "./codec/escaping.ts";
import { CONTENT_LENGTH } from "./codec/names.ts";
import { Literal, writeRange } from "./codec/words.ts";
import { stompFormat } from "./format/format.ts";
import { encodeHeaders, type Header, storedBody, storedHeaders } from "./format/stored.ts";

const COMMAND = "MESSAGE\npriority:";
const EXPIRES = new Literal("\nexpires:");
const REDELIVERED = new Literal("\nredelivered:true\nx-delivery-count:");

export interface MessageLabels {
  /** Absent only in 1.0. */
  readonly subscription: string | undefined;
  /** The client's own spelling, where the subscription has only one destination. */
  readonly destination: string | undefined;
  /** Failing that, a message names where it was sent, and not the queue or topic that it came from. */
  readonly showsWhereSent: boolean;
  /** What comes before the message's id in the `ack` header; absent if no acknowledgement is expected. */
  readonly ackPrefix: string | undefined;
}

/** Writes one subscription's MESSAGE frames. The broker's headers come first, where they win over any repeat. */
export class MessageWriter {
  readonly #version: Version;
  readonly #labels: MessageLabels;
  readonly #ackOpening: Literal | undefined;
  #source: Destination | undefined = undefined;
  // All that comes before the message's id, for a transient and for a persistent message from `#source`.
  #openings: (Uint8Array | undefined)[] = [undefined, undefined];

  constructor(version: Version, labels: MessageLabels) {
    this.#version = version;
    this.#labels = labels;
    this.#ackOpening = labels.ackPrefix === undefined ? undefined : new Literal(`\nack:${labels.ackPrefix}`);
  }

  write(out: ByteWriter, message: Message, delivery: Delivery): void {
    const stored = message.bytesAs(stompFormat);
    this.#writeOwnHeaders(out, message, delivery);
    // In one step, or the NUL alone could double the buffer after a large body.
    out.reserve(stored.length + 2);
    out.uint8(LF);
    if (this.#version === "1.2" || !hasEscapes(stored)) {
      out.bytes(stored);
    } else {
      out.bytes(encodeHeaders(storedHeaders(stored), this.#version));
      out.bytes(storedBody(stored));
    }
    out.uint8(NUL);
  }

  /** All that comes before a large body. */
  writeHead(out: ByteWriter, message: Message, large: LargeBody, delivery: Delivery): void {
    const headers = storedHeaders(message.bytesAs(stompFormat)).map(
      ([name, value]): Header => [name, name === CONTENT_LENGTH.name ? String(large.sizeBytes) : value],
    );
    this.#writeOwnHeaders(out, message, delivery);
    out.uint8(LF);
    out.bytes(encodeHeaders(headers, this.#version));
  }

  /** ActiveMQ's way to say that a browser has seen all there is. */
  writeEndOfBrowse(out: ByteWriter, destination: string): void {
    const headers = { subscription: this.#labels.subscription, destination, "message-id": 0, browser: "end" };
    out.bytes(encodeFrame("MESSAGE", headers, this.#version));
  }

  /** Leaves out the last line's LF. */
  #writeOwnHeaders(out: ByteWriter, message: Message, delivery: Delivery): void {
    const start = out.length;
    out.bytes(this.#opening(this.#labels.showsWhereSent ? message.destination : delivery.source, message.durable));
    out.buffer[start + COMMAND.length] = 0x30 + message.priority;
    const idStart = out.length;
    writeDecimal(out, delivery.messageId);
    if (this.#ackOpening !== undefined) {
      const idEnd = out.length;
      this.#ackOpening.writeTo(out);
      writeRange(out, out.view, idStart, idEnd);
    }
    if (message.expiresAt > 0) {
      EXPIRES.writeTo(out);
      writeDecimal(out, message.expiresAt);
    }
    if (delivery.deliveryCount > 0) {
      REDELIVERED.writeTo(out);
      writeDecimal(out, delivery.deliveryCount);
    }
  }

  #opening(source: Destination, durable: boolean): Uint8Array {
    if (source !== this.#source) {
      if (source.key !== this.#source?.key) this.#openings = [undefined, undefined];
      this.#source = source;
    }
    const index = durable ? 1 : 0;
    this.#openings[index] ??= this.#encodeOpening(source, durable);
    return this.#openings[index];
  }

  #encodeOpening(source: Destination, durable: boolean): Uint8Array {
    const { subscription, destination = printAddress(source) } = this.#labels;
    const lines = headerLines({ subscription, destination, persistent: durable ? "true" : undefined }, this.#version);
    return Buffer.from(`${COMMAND}0\n${lines}message-id:`);
  }
}

function hasEscapes(stored: Uint8Array): boolean {
  let previous = LF;
  for (const byte of stored) {
    if (byte === BACKSLASH) return true;
    if (byte === LF && previous === LF) return false;
    previous = byte;
  }
  return false;
}
