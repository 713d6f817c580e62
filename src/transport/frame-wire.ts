import type { Logger, Scheduler, Timer } from "../core/api/index.ts";
import { BodyPump } from "../message/body-pump.ts";
import { ByteWriter } from "../message/byte-writer.ts";
import { Deque } from "../message/deque.ts";
import type { BodyReader } from "../message/large-body.ts";
import { describeError } from "../system/describe-error.ts";
import type { KeepAlive, ProtocolContext, Wire } from "./protocol.ts";

/** Deliveries pause when this much waits behind a large body. */
const WAITING_DELIVERY_BYTES = 2 ** 20;
/** Reading stops when this much does. It leaves room for deliveries, so that they alone do not cut off acknowledgements. */
export const WAITING_FRAME_BYTES = 16 * 2 ** 20;
/** A connection that is ending finishes its large bodies, unless the client takes none of them for this long. */
const CLOSING_STALL_MS = 5000;

interface OutgoingBody {
  readonly pump: BodyPump;
  /** The frames that follow it, up to the next large body. */
  readonly behind: ByteWriter;
}

export interface FrameWireListener {
  /** This and `adjustReading` are called when a body is through, and so are the frames that waited behind it. */
  drained(): void;
  adjustReading(): void;
  /** A body could not be read, and the wire has been closed within its frame. */
  bodyFailed(): void;
}

/** A wire on which frames stay whole and in order, though a large body goes out piece by piece. */
export class FrameWire implements Wire {
  readonly #wire: Wire;
  readonly #scheduler: Scheduler;
  readonly #logger: Logger;
  readonly #listener: FrameWireListener;
  readonly #bodies = new Deque<OutgoingBody>();
  /** Where frames go while there are bodies. */
  #tail: ByteWriter | undefined = undefined;
  #bytesBeforeTail = 0;
  #keepAlive: KeepAlive | undefined = undefined;
  #closing: Timer | undefined = undefined;

  constructor(wire: Wire, { scheduler, logger }: ProtocolContext, listener: FrameWireListener) {
    this.#logger = logger;
    this.#wire = wire;
    this.#scheduler = scheduler;
    this.#listener = listener;
  }

  get remoteAddress(): string {
    return this.#wire.remoteAddress;
  }

  get congested(): boolean {
    return this.#tail === undefined ? this.#wire.congested : this.waitingBytes >= WAITING_DELIVERY_BYTES;
  }

  /** Of the frames that wait behind a body. */
  get waitingBytes(): number {
    return this.#tail === undefined ? 0 : this.#bytesBeforeTail + this.#tail.length;
  }

  output(): ByteWriter {
    return this.#tail ?? this.#wire.output();
  }

  /** The body follows what was written last, and the rest of its frame is written next. */
  sendBody(body: BodyReader, onSent: () => void): void {
    const wire = this.#wire;
    const pump = new BodyPump(body, {
      get congested() {
        return wire.congested;
      },
      write: (piece) => {
        if (this.#closing !== undefined) this.#allowTimeToClose();
        wire.output().bytes(piece);
        return undefined;
      },
      end: () => this.#endBody(onSent),
      fail: (error) => {
        this.cutShort();
        const fields = { client: wire.remoteAddress, error: describeError(error) };
        this.#logger.error("Closing a connection because a large body could not be read", fields);
        this.#listener.bodyFailed();
      },
    });
    this.#bytesBeforeTail = this.waitingBytes;
    this.#tail = new ByteWriter();
    this.#bodies.push({ pump, behind: this.#tail });
    if (this.#bodies.length > 1) return;
    this.#adjustHeartBeats();
    pump.resume();
  }

  drained(): void {
    this.#bodies.peek()?.pump.resume();
  }

  pauseReading(): void {
    this.#wire.pauseReading();
  }

  resumeReading(): void {
    this.#wire.resumeReading();
  }

  keepAlive(options: KeepAlive): void {
    this.#keepAlive = options;
    this.#wire.keepAlive(options);
  }

  /** Bodies are finished first, for as long as the client goes on reading. */
  close(): void {
    if (this.#tail === undefined) this.#wire.close();
    else this.#allowTimeToClose();
  }

  /** If a body is under way, hangs up within its frame, which a client therefore cannot take for whole. */
  cutShort(): void {
    if (this.#tail === undefined) return;
    for (let body = this.#bodies.shift(); body; body = this.#bodies.shift()) body.pump.stop();
    this.#tail = undefined;
    this.#closing?.cancel();
    this.#wire.close();
  }

  #allowTimeToClose(): void {
    this.#closing?.cancel();
    this.#closing = this.#scheduler.after(CLOSING_STALL_MS, () => this.cutShort());
  }

  #endBody(onSent: () => void): void {
    const { behind } = this.#bodies.shift() as OutgoingBody;
    this.#wire.output().bytes(behind.written());
    if (behind === this.#tail) {
      this.#tail = undefined;
      this.#adjustHeartBeats();
      this.#closing?.cancel();
      if (this.#closing !== undefined) this.#wire.close();
    } else {
      this.#bytesBeforeTail -= behind.length;
      this.drained();
    }
    onSent();
    this.#listener.drained();
    this.#listener.adjustReading();
  }

  // A beat within a body would become part of it.
  #adjustHeartBeats(): void {
    const options = this.#keepAlive;
    if (options === undefined || options.sendWithinMs === 0) return;
    this.#wire.keepAlive(this.#tail === undefined ? options : { ...options, sendWithinMs: 0 });
  }
}
