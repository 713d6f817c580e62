import { BodyPump } from "../../message/body-pump.ts";
import type { Channel } from "./channel.ts";
import type { Flow } from "./codec/performatives.ts";
import { STREAM_FRAME_BYTES } from "./codec/reassembly.ts";
import { TRANSFER_OVERHEAD_BYTES, writeTransfer } from "./codec/write-frame.ts";
import type { OutgoingBody } from "./outgoing-body.ts";
import type { Peer } from "./peer.ts";

/** A link on which the broker sends. */
export interface Sender {
  readonly handle: number;
  setPaused(paused: boolean): void;
  /** The last frame of its last delivery has gone. */
  continueDrain(): void;
}

interface Remainder {
  readonly link: Sender;
  readonly deliveryId: number;
  readonly settled: boolean;
  /** What is to be written next, if the window had no room for it. */
  bytes: Uint8Array | undefined;
  /** Brings what follows the bytes, until a large body has all been written. */
  pump: BodyPump | undefined;
  aborted: boolean;
}

const NO_BYTES = new Uint8Array(0);

/** Cuts a session's deliveries into frames, and pauses its consumers while the client's window or the wire is full. */
export class OutgoingTransfers {
  readonly #peer: Peer;
  readonly #channel: Channel;
  readonly #links = new Set<Sender>();
  /** How many more frames the client will take. */
  #window: number;
  #nextTransferId = 0;
  #nextDeliveryId = 0;
  /** A delivery that has frames still to go. Every consumer is then paused, so there is never a second. */
  #remainder: Remainder | undefined;
  #paused = false;

  constructor(channel: Channel, window: number) {
    this.#peer = channel.peer;
    this.#channel = channel;
    this.#window = window;
  }

  get nextTransferId(): number {
    return this.#nextTransferId;
  }

  add(link: Sender): void {
    this.#updatePause();
    this.#links.add(link);
    link.setPaused(this.#paused);
  }

  remove(link: Sender): void {
    this.#links.delete(link);
    if (!this.isSending(link)) return;
    this.#dropRemainder();
    this.#updatePause();
  }

  stop(): void {
    this.#links.clear();
    this.#dropRemainder();
  }

  /** Whether the link's last delivery has frames still to go. */
  isSending(link: Sender): boolean {
    return this.#remainder?.link === link;
  }

  /** Returns the delivery's id. */
  send(link: Sender, settled: boolean, bytes: Uint8Array): number {
    const deliveryId = this.#takeDeliveryId();
    const unsent = this.#write(link.handle, deliveryId, settled, bytes, false);
    if (unsent !== undefined) {
      this.#remainder = { link, deliveryId, settled, bytes: new Uint8Array(unsent), pump: undefined, aborted: false };
    }
    this.#updatePause();
    return deliveryId;
  }

  /** Sends a large message as the client takes it, and returns its id. After `failed`, the link must be closed. */
  stream(link: Sender, settled: boolean, body: OutgoingBody, failed: (error: unknown) => void): number {
    const deliveryId = this.#takeDeliveryId();
    const { wire } = this.#peer;
    const write = (piece: Uint8Array) => this.#write(link.handle, deliveryId, settled, piece, true);
    body.open();
    const pump = new BodyPump(body, {
      get congested() {
        return wire.congested;
      },
      write,
      end: () => {
        remainder.pump = undefined;
        remainder.bytes = NO_BYTES;
        this.#resume(remainder);
        this.#updatePause();
      },
      fail: (error) => {
        if (this.#window > 0) this.#writeAborted(remainder);
        failed(error);
      },
    });
    // The first frame goes now, because deliveries must begin in the order of their ids.
    const bytes = write(body.start);
    const remainder: Remainder = {
      link,
      deliveryId,
      settled,
      bytes,
      pump,
      aborted: false,
    };
    this.#remainder = remainder;
    this.proceed();
    return deliveryId;
  }

  /** The client has settled this delivery, so if some of it is still to go, it is not wanted. */
  abort(deliveryId: number): void {
    if (this.#remainder?.deliveryId !== deliveryId) return;
    this.#remainder.aborted = true;
    this.#remainder.pump?.stop();
    this.proceed();
  }

  updateWindow({ nextIncomingId = 0, incomingWindow }: Flow): void {
    // 2.5.6: the frames that were on their way when the client wrote this come off the window.
    const inFlight = Math.max(0, (this.#nextTransferId - nextIncomingId) | 0);
    this.#window = Math.max(0, incomingWindow - inFlight);
    this.proceed();
  }

  /** The window or the wire may have room again. */
  proceed(): void {
    if (this.#remainder !== undefined && this.#window > 0) this.#resume(this.#remainder);
    this.#updatePause();
  }

  #updatePause(): void {
    const paused = this.#window === 0 || this.#remainder !== undefined || this.#peer.wire.congested;
    if (paused === this.#paused) return;
    this.#paused = paused;
    for (const link of this.#links) link.setPaused(paused);
  }

  #resume(remainder: Remainder): void {
    const { link, deliveryId, settled, bytes, pump, aborted } = remainder;
    if (aborted) this.#writeAborted(remainder);
    else {
      remainder.bytes = bytes && this.#write(link.handle, deliveryId, settled, bytes, pump !== undefined);
      if (remainder.bytes === undefined) pump?.resume();
      if (remainder.bytes !== undefined || pump !== undefined) return;
    }
    this.#remainder = undefined;
    link.continueDrain();
  }

  #dropRemainder(): void {
    this.#remainder?.pump?.stop();
    this.#remainder = undefined;
  }

  #takeDeliveryId(): number {
    const deliveryId = this.#nextDeliveryId;
    this.#nextDeliveryId = (deliveryId + 1) >>> 0;
    return deliveryId;
  }

  /** 2.7.5: `aborted` outranks `more`, which keeps a client that overlooks it from taking the part for the whole. */
  #writeAborted({ link: { handle }, deliveryId }: Remainder): void {
    this.#peer.send(this.#channel.number, { kind: "transfer", handle, deliveryId, more: true, aborted: true });
    this.#countFrame();
  }

  /** Returns what the window had no room for. With `isPart`, more of the delivery follows these bytes. */
  #write(
    handle: number,
    deliveryId: number,
    settled: boolean,
    bytes: Uint8Array,
    isPart: boolean,
  ): Uint8Array | undefined {
    const output = this.#peer.wire.output();
    const channel = this.#channel.number;
    const frameBytes = isPart ? Math.min(this.#peer.maxFrameBytes, STREAM_FRAME_BYTES) : this.#peer.maxFrameBytes;
    const room = frameBytes - TRANSFER_OVERHEAD_BYTES;
    if (bytes.length > room) {
      const frames = Math.min(this.#window, Math.ceil(bytes.length / room));
      output.reserve(frames * frameBytes);
    }
    for (let rest = bytes; ; rest = rest.subarray(room)) {
      if (this.#window === 0) {
        // In the middle of a delivery, rhea looks at its window again only when a flow comes.
        this.#channel.sendFlow();
        return rest;
      }
      const more = rest.length > room;
      writeTransfer(output, channel, handle, deliveryId, settled, more || isPart, more ? rest.subarray(0, room) : rest);
      this.#countFrame();
      if (!more) return undefined;
    }
  }

  #countFrame(): void {
    this.#window--;
    this.#nextTransferId = (this.#nextTransferId + 1) >>> 0;
  }
}
