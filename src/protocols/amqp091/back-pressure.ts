import type { Scheduler, Timer } from "../../core/api/index.ts";
import type { Wire } from "../../transport/protocol.ts";
import { writeMethod } from "./codec/method-codec.ts";
import { BACKLOG_BYTES, BLOCKED_AFTER_MS, CONSUMER_BACKLOG_BYTES } from "./limits.ts";

const REASON = "a queue is full, or the broker is short of memory or disk";

/** Something that holds bytes on a client's behalf, which only reading less can bound. */
export interface Burden {
  /** Infinite if reading must stop at once. */
  readonly backlogBytes: number;
  /** The core is holding its publishes back. */
  readonly isHeldBack?: boolean;
  /** The part of the backlog that is its last publish. */
  readonly lastSendBytes?: number;
}

export interface PressureOptions {
  readonly tellsClient: boolean;
  consumes(): boolean;
}

/** The steps after withholding confirms: `connection.blocked`, and at last ceasing to read. */
export class BackPressure {
  readonly #wire: Wire;
  readonly #scheduler: Scheduler;
  readonly #options: PressureOptions;
  readonly #burdens = new Set<Burden>();
  #isReading = true;
  #blocking: Timer | undefined = undefined;
  #isBlocked = false;

  constructor(wire: Wire, scheduler: Scheduler, options: PressureOptions) {
    this.#wire = wire;
    this.#scheduler = scheduler;
    this.#options = options;
  }

  /** It counts from the next `adjust` until one finds it empty. */
  watch(burden: Burden): void {
    this.#burdens.add(burden);
  }

  /** To be called after each read, and whenever a burden has become lighter. */
  adjust(): void {
    let bytes = 0;
    let sparedBytes = 0;
    let isHeldBack = false;
    for (const burden of this.#burdens) {
      bytes += burden.backlogBytes;
      // One publish for the whole connection is left out, so that it alone cannot cut off the acknowledgements behind it.
      sparedBytes = Math.max(sparedBytes, burden.lastSendBytes ?? 0);
      if (burden.isHeldBack) isHeldBack = true;
      else if (burden.backlogBytes === 0) this.#burdens.delete(burden);
    }
    this.#setReading(bytes - sparedBytes < (this.#options.consumes() ? CONSUMER_BACKLOG_BYTES : BACKLOG_BYTES));
    if (!isHeldBack) this.#unblock();
    else if (this.#options.tellsClient) this.#blocking ??= this.#scheduler.after(BLOCKED_AFTER_MS, this.#block);
  }

  stop(): void {
    this.#burdens.clear();
    this.#blocking?.cancel();
    this.#isBlocked = false;
  }

  #setReading(shouldRead: boolean): void {
    if (shouldRead === this.#isReading) return;
    this.#isReading = shouldRead;
    if (shouldRead) this.#wire.resumeReading();
    else this.#wire.pauseReading();
  }

  readonly #block = (): void => {
    this.#isBlocked = true;
    writeMethod(this.#wire.output(), 0, "connection.blocked", { reason: REASON });
  };

  #unblock(): void {
    this.#blocking?.cancel();
    this.#blocking = undefined;
    if (this.#isBlocked) writeMethod(this.#wire.output(), 0, "connection.unblocked");
    this.#isBlocked = false;
  }
}
