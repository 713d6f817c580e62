import { resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import type { Logger } from "../core/logger.ts";
import { BrokerError } from "../message/errors.ts";
import { NodeDisk } from "./disk/node-disk.ts";
import { Journal, type JournalOptions } from "./journal.ts";
import { FileLog } from "./log/file-log.ts";
import type { Log } from "./log/log.ts";
import { MemoryLog } from "./log/memory-log.ts";

const TRY_LOCK_EVERY_MS = 100;

export interface StoreChoice {
  readonly name: string;
  readonly data: string;
  readonly store?: string | undefined;
  readonly standby: boolean;
}

export interface Waiting {
  /** Another broker has the store, and this one waits for it. */
  onStandby(holder: string): void;
  readonly isRejoining?: boolean;
  readonly signal?: AbortSignal | undefined;
}

/** Resolves once this broker is the one that has the store. */
export async function openStore(
  choice: StoreChoice,
  options: Omit<JournalOptions, "log"> & { readonly log?: Log | undefined },
  waiting: Waiting,
): Promise<Journal> {
  const log = options.log ?? (await createLog(choice, options.logger, options.onFailure, waiting));
  for (let isFirstTry = true; ; isFirstTry = false) {
    waiting.signal?.throwIfAborted();
    try {
      return await Journal.open({ ...options, log });
    } catch (error) {
      if (!(choice.standby && error instanceof BrokerError && error.code === "STORE_LOCKED")) throw error;
    }
    if (isFirstTry) waiting.onStandby(`whoever has ${resolve(choice.data)}`);
    await pause(TRY_LOCK_EVERY_MS);
  }
}

async function createLog(
  { store, data, name }: StoreChoice,
  logger: Logger,
  onLost: (error: Error) => void,
  waiting: Waiting,
): Promise<Log> {
  if (store === undefined) return new FileLog({ disk: new NodeDisk(resolve(data)), logger });
  if (store === "memory") return new MemoryLog();
  const { PostgresLog } = await import("./log/postgres-log.ts");
  return new PostgresLog({ ...waiting, url: store, name, logger, onLost });
}
