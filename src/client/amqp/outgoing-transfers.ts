import { Deque } from "../../message/deque.ts";
import { BrokerError } from "../../message/errors.ts";
import {
  type DeliveryState,
  MIN_MAX_FRAME_BYTES,
  type Outcome,
  STREAM_FRAME_BYTES,
  toBrokerError,
  writeFrame,
  writeTransfer,
} from "../../protocols/amqp10/codec/index.ts";
import type { Link } from "./link.ts";
import type { Outbox } from "./outbox.ts";
import { distance, isWithin } from "./serial.ts";
import type { StreamedSend } from "./streamed-send.ts";

/** Room in a frame for all but the payload, a transaction's id included. */
const FRAME_OVERHEAD_BYTES = 128;
const NO_BYTES = new Uint8Array(0);

export interface Answer {
  /** Nobody waits for it any longer, so it need not go out. */
  readonly isOver?: boolean;
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

/** A message on its way to the broker. */
export interface Outgoing {
  readonly link: Link;
  readonly txnId: Uint8Array | undefined;
  /** What has not been written yet. */
  bytes: Uint8Array;
  deliveryId: number | undefined;
  /** What follows the bytes, for a body that comes in pieces. */
  readonly rest: StreamedSend | undefined;
  /** Set while the bytes are not the last, and called once they have been written. */
  onPartWritten: (() => void) | undefined;
  aborted: boolean;
  readonly answer: Answer;
}

/** Writes messages in order, cut to the frame size and within the session's window, and hears their outcomes. */
export class OutgoingTransfers {
  maxFrameBytes = MIN_MAX_FRAME_BYTES;
  nextTransferId = 0;
  readonly #outbox: Outbox;
  readonly #awaitingWindow = new Deque<Outgoing>();
  readonly #awaitingOutcome = new Map<number, Outgoing>();
  readonly #awaitingRead = new Deque<{ readonly nextTransferId: number; resolve(): void }>();
  #windowEnd = 0;
  #nextDeliveryId = 0;

  constructor(outbox: Outbox) {
    this.#outbox = outbox;
  }

  add(outgoing: Outgoing): void {
    if (this.#awaitingWindow.length > 0 || !this.#write(outgoing)) this.#awaitingWindow.push(outgoing);
  }

  /** Resolves once the bytes are no longer needed. Other links' messages may go between two parts. */
  addPart(outgoing: Outgoing, bytes: Uint8Array): Promise<void> {
    return new Promise((resolve) => {
      outgoing.bytes = bytes;
      outgoing.onPartWritten = resolve;
      this.add(outgoing);
    });
  }

  /** Follows the last part. With `aborted`, the broker drops them all. */
  endParts(outgoing: Outgoing, aborted: boolean): void {
    if (aborted) this.#awaitingOutcome.delete(outgoing.deliveryId as number);
    Object.assign(outgoing, { bytes: NO_BYTES, onPartWritten: undefined, aborted });
    this.add(outgoing);
  }

  /** Resolves when a `flow` shows that the broker has read all that has been written so far. */
  readByBroker(): Promise<void> {
    return new Promise((resolve) => this.#awaitingRead.push({ nextTransferId: this.nextTransferId, resolve }));
  }

  setWindow(nextIncomingId: number, incomingWindow: number): void {
    for (let next = this.#awaitingRead.peek(); next; next = this.#awaitingRead.peek()) {
      if (distance(next.nextTransferId, nextIncomingId) < 0) break;
      this.#awaitingRead.shift()?.resolve();
    }
    this.#windowEnd = (nextIncomingId + Math.min(incomingWindow, 2 ** 31 - 1)) >>> 0;
    for (let next = this.#awaitingWindow.peek(); next && this.#write(next); next = this.#awaitingWindow.peek()) {
      this.#awaitingWindow.shift();
    }
  }

  settle(first: number, last: number, state: DeliveryState | undefined): void {
    const outcome = state?.kind === "transactional-state" ? state.outcome : state;
    const count = ((last - first) >>> 0) + 1;
    if (count <= this.#awaitingOutcome.size) {
      for (let index = 0; index < count; index++) this.#settleOne((first + index) >>> 0, outcome);
    } else {
      for (const id of this.#awaitingOutcome.keys()) if (isWithin(id, first, last)) this.#settleOne(id, outcome);
    }
  }

  /** Rejects the messages of one link, or of all. */
  fail(cause: BrokerError, link?: Link): void {
    for (const [id, outgoing] of this.#awaitingOutcome) {
      if (link !== undefined && outgoing.link !== link) continue;
      this.#awaitingOutcome.delete(id);
      outgoing.answer.reject(cause);
    }
    for (let left = this.#awaitingWindow.length; left > 0; left--) {
      const outgoing = this.#awaitingWindow.shift() as Outgoing;
      if (link !== undefined && outgoing.link !== link) this.#awaitingWindow.push(outgoing);
      // One that had begun has been rejected above.
      else if (outgoing.deliveryId === undefined) outgoing.answer.reject(cause);
    }
  }

  #settleOne(deliveryId: number, outcome: DeliveryState | undefined): void {
    const outgoing = this.#awaitingOutcome.get(deliveryId);
    this.#awaitingOutcome.delete(deliveryId);
    if (outcome?.kind === "accepted" || outcome?.kind === "declared") outgoing?.answer.resolve(outcome);
    else if (outcome?.kind === "rejected" && outcome.error) outgoing?.answer.reject(toBrokerError(outcome.error));
    else
      outgoing?.answer.reject(new BrokerError("PROTOCOL_ERROR", "The broker refused the message, and gave no reason."));
  }

  /** Returns whether all of it went. */
  #write(outgoing: Outgoing): boolean {
    const { onPartWritten } = outgoing;
    const frameBytes = onPartWritten ? Math.min(this.maxFrameBytes, STREAM_FRAME_BYTES) : this.maxFrameBytes;
    const room = frameBytes - FRAME_OVERHEAD_BYTES;
    while (distance(this.nextTransferId, this.#windowEnd) > 0) {
      const { bytes } = outgoing;
      const more = bytes.length > room;
      this.#writeFrame(outgoing, more ? bytes.subarray(0, room) : bytes, more || onPartWritten !== undefined);
      outgoing.bytes = more ? bytes.subarray(room) : NO_BYTES;
      if (more) continue;
      onPartWritten?.();
      return true;
    }
    return false;
  }

  #writeFrame(outgoing: Outgoing, payload: Uint8Array, more: boolean): void {
    if (outgoing.deliveryId === undefined) {
      outgoing.deliveryId = this.#nextDeliveryId;
      this.#nextDeliveryId = (this.#nextDeliveryId + 1) >>> 0;
      this.#awaitingOutcome.set(outgoing.deliveryId, outgoing);
    }
    this.nextTransferId = (this.nextTransferId + 1) >>> 0;
    const { link, deliveryId, txnId, aborted } = outgoing;
    const writer = this.#outbox.writer();
    if (aborted) {
      writeFrame(writer, 0, { kind: "transfer", handle: link.handle, deliveryId, aborted });
      return;
    }
    if (txnId === undefined) {
      writeTransfer(writer, 0, link.handle, deliveryId, false, more, payload);
      return;
    }
    const deliveryTag = Uint8Array.of(deliveryId >>> 24, deliveryId >>> 16, deliveryId >>> 8, deliveryId);
    const state = { kind: "transactional-state", txnId } as const;
    const { handle } = link;
    writeFrame(
      writer,
      0,
      { kind: "transfer", handle, deliveryId, deliveryTag, messageFormat: 0, more, state },
      payload,
    );
  }
}
