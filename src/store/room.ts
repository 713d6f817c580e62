import type { Logger } from "../core/logger.ts";
import type { Scheduler } from "../core/scheduler.ts";
import type { Alarm } from "../core/store.ts";
import { BrokerError } from "../message/errors.ts";
import type { Budget } from "./budget.ts";
import { DiskSpace } from "./disk-space.ts";
import type { Log } from "./log/log.ts";

/** A broker at its limit passes it with every message, and that is one event, not thousands. */
const ALARM_QUIET_MS = 5000;

const ADVICE = {
  memory: "Consume what is waiting, or raise limits.memory.",
  disk: "Consume or purge what is waiting, free space on the volume, or lower limits.minFreeDisk.",
};

/** What the store is using at the moment. */
export interface Usage {
  /** Memory that only consuming gives back. */
  residentBytes(): number;
  /** What waits for the disk: batches, and pages that are to be spilled. */
  unwrittenBytes(): number;
}

export interface RoomOptions {
  readonly log: Log;
  readonly scheduler: Scheduler;
  readonly logger: Logger;
  readonly budget: Budget;
  readonly usage: Usage;
  readonly minFreeDiskBytes: number;
  /** Producers are waiting, so whatever can be reclaimed should be. */
  onShortage(): void;
  onAlarm?: ((alarm: Alarm, change: "raised" | "cleared") => void) | undefined;
}

/** Decides when producers are held back, and lets them go again. Consumers never are. */
export class Room {
  readonly disk: DiskSpace;
  readonly #options: RoomOptions;
  readonly #waiters = new Set<() => void>();
  /** When each alarm was last seen to hold. */
  readonly #raised = new Map<Alarm, number>();

  constructor(options: RoomOptions) {
    this.#options = options;
    this.disk = new DiskSpace(options.log, options.scheduler, options.minFreeDiskBytes, () => this.review());
  }

  get isFull(): boolean {
    const { usage, budget } = this.#options;
    const unwrittenBytes = usage.unwrittenBytes();
    return unwrittenBytes > Math.min(budget.unwrittenBytes, this.disk.spareBytes) || this.#isMemoryShort();
  }

  get residentBytes(): number {
    return this.#options.usage.residentBytes();
  }

  get alarms(): Alarm[] {
    return (["memory", "disk"] as const).filter((alarm) => this.#holds(alarm));
  }

  whenRoom(callback: () => void): void {
    const isFirst = this.#waiters.size === 0;
    this.#waiters.add(callback);
    if (isFirst) this.#noteShortage();
  }

  stopWaiting(callback: () => void): boolean {
    return this.#waiters.delete(callback);
  }

  noteWritten(bytes: number): void {
    this.disk.noteWritten(bytes);
  }

  /** A body that is half received cannot wait for room, because it may itself be what has taken it. */
  refusalOfLargeBody(receivedBytes: number): BrokerError | undefined {
    const { log, usage, budget } = this.#options;
    const isMemoryShort = log.holdsMemory === true && usage.residentBytes() + receivedBytes > budget.residentBytes;
    if (!isMemoryShort && !this.#holds("disk")) return undefined;
    const alarm = isMemoryShort ? "memory" : "disk";
    const cause = `The broker ran out of ${alarm} after ${receivedBytes} bytes of a large message. ${ADVICE[alarm]}`;
    return new BrokerError("LIMIT_EXCEEDED", cause);
  }

  /** Something has been freed, written or measured. */
  review(): void {
    if (this.#waiters.size === 0 && this.#raised.size === 0 && this.disk.spareBytes >= 0) return;
    if (this.isFull) {
      this.#noteShortage();
      return;
    }
    this.#updateAlarms();
    for (const waiter of this.#waiters) this.#options.scheduler.defer(waiter);
    this.#waiters.clear();
  }

  #noteShortage(): void {
    this.#updateAlarms();
    this.disk.measureSoon();
    this.#options.onShortage();
  }

  #updateAlarms(): void {
    const { logger, scheduler, onAlarm } = this.#options;
    const now = scheduler.now();
    for (const alarm of this.alarms) {
      if (!this.#raised.has(alarm)) {
        logger.warn("Producers are being held back", { alarm, advice: ADVICE[alarm] });
        onAlarm?.(alarm, "raised");
      }
      this.#raised.set(alarm, now);
    }
    for (const [alarm, seenAt] of this.#raised) {
      if (now - seenAt < ALARM_QUIET_MS) continue;
      this.#raised.delete(alarm);
      logger.info("An alarm has cleared", { alarm });
      onAlarm?.(alarm, "cleared");
    }
    if (this.#raised.size > 0) this.disk.measureSoon();
  }

  #holds(alarm: Alarm): boolean {
    return alarm === "disk" ? this.disk.spareBytes < 0 : this.#isMemoryShort();
  }

  #isMemoryShort(): boolean {
    return this.#options.usage.residentBytes() > this.#options.budget.residentBytes;
  }
}
