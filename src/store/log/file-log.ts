import type { Logger } from "../../core/logger.ts";
import type { Scheduler } from "../../core/scheduler.ts";
import type { Disk, DiskLock } from "../disk/disk.ts";
import { FileBlobs } from "./blob-files/file-blobs.ts";
import { explained } from "./files/errors.ts";
import { Lane } from "./files/lane.ts";
import { OpenLog } from "./files/open-log.ts";
import { recover } from "./files/recovery.ts";
import type { Log, Visit } from "./log.ts";
import { notOpen } from "./misuse.ts";

export interface FileLogOptions {
  readonly disk: Disk;
  readonly logger: Logger;
  /** Times the wait for room on a full disk. Without one, real time does. */
  readonly scheduler?: Pick<Scheduler, "after">;
}

const REAL_TIME: Pick<Scheduler, "after"> = {
  after(delayMs, task) {
    const timeout = setTimeout(task, delayMs);
    return { cancel: () => clearTimeout(timeout) };
  },
};

/** The log as a directory with a file for each segment; docs/storage.md has the format. It can be opened again. */
export class FileLog implements Log {
  readonly blobs: FileBlobs;
  readonly #disk: Disk;
  readonly #logger: Logger;
  readonly #scheduler: Pick<Scheduler, "after">;
  /** The latest, which still answers for `end` once it is closed. */
  #log: OpenLog | undefined;
  /** Held while the log is open. */
  #lock: DiskLock | undefined;
  #opening: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  constructor({ disk, logger, scheduler = REAL_TIME }: FileLogOptions) {
    this.blobs = new FileBlobs(disk, logger);
    this.#disk = disk;
    this.#logger = logger;
    this.#scheduler = scheduler;
  }

  get end(): number {
    return this.#log?.end ?? 0;
  }

  get segmentStarts(): readonly number[] {
    return this.#log?.segmentStarts ?? [];
  }

  get isDiskFull(): boolean {
    return this.#log?.reserve.isDiskFull ?? false;
  }

  async open(visit: Visit): Promise<void> {
    this.#opening = this.#lockAndRecover(visit);
    try {
      await this.#opening;
    } catch (error) {
      throw explained(this.#disk, error);
    } finally {
      this.#opening = undefined;
    }
  }

  append(batch: Uint8Array, startSegment: boolean, done: (error?: Error) => void): void {
    if (this.#lock && this.#log) this.#log.append(batch, startSegment, done);
    else queueMicrotask(() => done(notOpen()));
  }

  async read(offset: number, into: Uint8Array): Promise<void> {
    if (!this.#lock || !this.#log) throw notOpen();
    try {
      await this.#log.read(offset, into);
    } catch (error) {
      throw explained(this.#disk, error);
    }
  }

  dropBefore(offset: number): void {
    this.#log?.dropBefore(offset);
  }

  async freeBytes(): Promise<number> {
    const freeBytes = await this.#disk.freeBytes();
    this.#log?.noteFreeBytes(freeBytes);
    // Or a broker that has been drained would go on holding producers back for the sake of its own spare files.
    return freeBytes + (this.#log?.reusableBytes ?? 0);
  }

  stopWaitingForRoom(): void {
    this.#log?.stopWaitingForRoom();
  }

  async close(): Promise<void> {
    if (this.#opening) await Promise.allSettled([this.#opening]);
    const lock = this.#lock;
    this.#lock = undefined;
    if (lock) this.#closing = this.#log?.close().finally(() => lock.release());
    await this.#closing;
  }

  async #lockAndRecover(visit: Visit): Promise<void> {
    const lock = await this.#disk.lock();
    const surroundings = { disk: this.#disk, logger: this.#logger, scheduler: this.#scheduler, lane: new Lane(true) };
    try {
      this.#log = await OpenLog.resume(surroundings, await recover(this.#disk, this.#logger, visit));
    } catch (error) {
      await lock.release();
      throw error;
    }
    this.#lock = lock;
    this.blobs.start(surroundings.lane);
  }
}
