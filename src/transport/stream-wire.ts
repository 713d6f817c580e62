import type { Duplex } from "node:stream";
import type { Logger, Scheduler, Timer } from "../core/api/index.ts";
import { ByteWriter } from "../message/byte-writer.ts";
import { describeError } from "../system/describe-error.ts";
import { Outbox } from "./outbox.ts";
import type { OutputPool } from "./output-pool.ts";
import type { Peer } from "./peer.ts";
import type { KeepAlive, Wire, WireHandler } from "./protocol.ts";
import { readIntoSharedBuffer } from "./shared-reads.ts";
import { every } from "./ticker.ts";
import { Watchdog } from "./watchdog.ts";

/** How long a client has to take its last frames and hang up. */
export const CLOSE_DEADLINE_MS = 5000;
/** How much more output a congested client may ask for before its requests are left unread. */
const UNREAD_ANSWER_BYTES = 4 * 2 ** 20;
/**
 * Node reads a busy socket up to 32 times before the turn can end. Passing on what each large read brought keeps it in
 * the processor's cache, and has the disk and the consumers work while the next is parsed.
 */
const CATCH_UP_BYTES = 64 * 1024;
const PROBE_INTERVAL_MS = 1000;
// A beat follows one whole tick without output, so the longest gap is two ticks, which leaves one for delays.
const BEAT_TICKS = 3;
const NO_BYTES = new Uint8Array(0);

export interface WireServices {
  readonly scheduler: Scheduler;
  readonly realTime?: Scheduler | undefined;
  readonly logger: Logger;
  readonly pool: OutputPool;
}

/** A `Wire` over any duplex stream that allows half-open connections. */
export class StreamWire implements Wire {
  readonly #stream: Duplex;
  readonly #peer: Peer;
  readonly #services: WireServices;
  readonly #outbox: Outbox;
  #handler: WireHandler | undefined;
  #open = true;
  #pausedByHandler = false;
  #pausedByBacklog = false;
  #backlogCeiling: number | undefined;
  #wroteSinceTick = false;
  #beats: Timer | undefined;
  #probes: Timer | undefined;
  #silence: Watchdog | undefined;

  constructor(stream: Duplex, peer: Peer, services: WireServices) {
    this.#stream = stream;
    this.#peer = peer;
    this.#services = services;
    this.#outbox = new Outbox(stream, services.scheduler, services.pool, () => this.#drained());
  }

  /** Makes the handler, and starts handing it the stream's bytes. */
  start(accept: (wire: Wire) => WireHandler): void {
    this.#stream.on("data", (chunk: Buffer) => this.#received(chunk));
    readIntoSharedBuffer(this.#stream, (chunk) => {
      this.#received(chunk);
      if (chunk.length >= CATCH_UP_BYTES) this.#services.scheduler.catchUp();
    });
    this.#stream.on("end", () => this.#updateReading());
    this.#stream.on("close", () => this.close());
    this.#guard(() => {
      this.#handler = accept(this);
    });
    this.#updateReading();
  }

  get remoteAddress(): string {
    return this.#peer.address;
  }

  get congested(): boolean {
    return this.#outbox.congested;
  }

  output(): ByteWriter {
    // Nothing may follow a protocol's last frame.
    if (!this.#open) return new ByteWriter();
    this.#wroteSinceTick = true;
    return this.#outbox.writer();
  }

  pauseReading(): void {
    this.#pausedByHandler = true;
    this.#updateReading();
  }

  resumeReading(): void {
    this.#pausedByHandler = false;
    this.#updateReading();
  }

  keepAlive({ sendWithinMs, beat, silenceLimitMs, onSilence }: KeepAlive): void {
    if (!this.#open || this.#peer.inProcess) return;
    const scheduler = this.#services.realTime ?? this.#services.scheduler;
    this.#stopKeepAlive();
    if (sendWithinMs > 0) this.#beats = every(scheduler, Math.ceil(sendWithinMs / BEAT_TICKS), () => this.#beat(beat));
    if (silenceLimitMs > 0) this.#silence = new Watchdog(scheduler, silenceLimitMs, () => this.#guard(onSilence));
    this.#updateReading();
  }

  close(): void {
    if (!this.#open) return;
    this.#open = false;
    this.#stopKeepAlive();
    this.#probes?.cancel();
    this.#outbox.end();
    const { scheduler } = this.#services;
    scheduler.defer(() => this.#guard(() => this.#handler?.closed()));
    if (this.#stream.destroyed) return;

    // Closing a socket that has unread input resets it, and the client may then lose the frame that says why.
    // So input is read and dropped until the client hangs up too.
    this.#stream.resume();
    const deadline = new Watchdog(scheduler, CLOSE_DEADLINE_MS, () => this.#stream.destroy());
    this.#stream.once("close", () => deadline.cancel());
  }

  #received(chunk: Buffer): void {
    if (!this.#open) return;
    this.#silence?.feed();
    try {
      this.#handler?.data(chunk);
    } catch (error) {
      this.#fail(error);
    }
    if (this.congested) this.#limitBacklog();
  }

  // Congestion alone must not stop reading: a client that writes before it reads would wait for us, and we for it.
  #limitBacklog(): void {
    this.#backlogCeiling ??= this.#outbox.backlogBytes + UNREAD_ANSWER_BYTES;
    if (this.#outbox.backlogBytes <= this.#backlogCeiling) return;
    this.#pausedByBacklog = true;
    this.#updateReading();
  }

  #drained(): void {
    this.#backlogCeiling = undefined;
    this.#pausedByBacklog = false;
    this.#updateReading();
    if (this.#open) this.#guard(() => this.#handler?.drained());
  }

  #updateReading(): void {
    if (!this.#open) return;
    const { scheduler } = this.#services;
    const paused = this.#pausedByHandler || this.#pausedByBacklog;
    this.#silence?.setSuspended(paused);
    if (paused) {
      this.#stream.pause();
      this.#probes ??= every(scheduler, PROBE_INTERVAL_MS, () => this.#probe());
      return;
    }
    this.#probes?.cancel();
    this.#probes = undefined;
    // A client that has finished sending still gets the answers of this turn.
    if (this.#stream.readableEnded) scheduler.deferWrite(() => this.close());
    else this.#stream.resume();
  }

  // A socket that is not being read reports a reset only when it is written to, and no bytes are enough for that.
  #probe(): void {
    if (this.#stream.readableEnded) this.close();
    else if (!this.#outbox.stalled) this.#stream.write(NO_BYTES);
  }

  #beat(beat: Uint8Array): void {
    const quiet = !this.#wroteSinceTick && !this.#outbox.stalled;
    this.#wroteSinceTick = false;
    if (quiet) this.output().bytes(beat);
  }

  #stopKeepAlive(): void {
    this.#beats?.cancel();
    this.#silence?.cancel();
  }

  #guard(call: () => void): void {
    try {
      call();
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    const fields = { client: this.remoteAddress, error: describeError(error) };
    this.#services.logger.error("A connection was closed because of a fault in the broker", fields);
    this.close();
  }
}
