import { describe, expect, onTestFinished, test } from "vitest";
import { append, openAndList } from "../../../test/support/batches.ts";
import { testLog } from "../../../test/support/log-suite.ts";
import { RecordingLogger } from "../../../test/support/recording-logger.ts";
import { scratchDirectory } from "../../../test/support/scratch-directory.ts";
import { NodeDisk } from "../disk/node-disk.ts";
import { SimulatedDisk } from "../disk/simulated-disk.ts";
import { FileLog } from "./file-log.ts";
import type { Log } from "./log.ts";
import { MemoryLog } from "./memory-log.ts";

const logger = new RecordingLogger();

const stores: Record<string, () => () => Log> = {
  "in memory": () => {
    const log = new MemoryLog();
    return () => log;
  },
  "on the real disk": () => {
    const directory = scratchDirectory();
    onTestFinished(() => directory[Symbol.dispose]());
    return () => new FileLog({ disk: new NodeDisk(directory.path), logger });
  },
  "on the simulated disk": () => {
    const disk = new SimulatedDisk({ seed: 1 });
    return () => new FileLog({ disk, logger });
  },
};

describe.each(Object.entries(stores))("a log %s", (_name, makeStore) => testLog(makeStore));

test("a crash of the log in memory keeps what was reported durable, and no more", async () => {
  const log = new MemoryLog();
  await openAndList(log);
  const written = [await append(log, "old"), await append(log, "new", true)];
  log.dropBefore(written[1].offset);
  const appending = append(log, "under way");
  const survivor = log.crash();
  await appending;
  expect(await openAndList(survivor)).toEqual(written);
});
