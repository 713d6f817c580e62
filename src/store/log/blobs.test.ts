import { describe, onTestFinished } from "vitest";
import { testBlobs } from "../../../test/support/blob-suite.ts";
import { RecordingLogger } from "../../../test/support/recording-logger.ts";
import { scratchDirectory } from "../../../test/support/scratch-directory.ts";
import { NodeDisk } from "../disk/node-disk.ts";
import { SimulatedDisk } from "../disk/simulated-disk.ts";
import { FileLog } from "./file-log.ts";
import { MemoryLog } from "./memory-log.ts";

const logger = new RecordingLogger();

const stores = {
  "in memory": () => {
    const log = new MemoryLog();
    return { log, crash: async () => log.crash() };
  },
  "on the real disk": () => {
    const directory = scratchDirectory();
    onTestFinished(() => directory[Symbol.dispose]());
    const log = new FileLog({ disk: new NodeDisk(directory.path), logger });
    return { log, crash: () => log.close().then(() => log) };
  },
  "on the simulated disk": (seed) => {
    const disk = new SimulatedDisk({ seed });
    return { log: new FileLog({ disk, logger }), crash: async () => new FileLog({ disk: disk.cutPower(), logger }) };
  },
};

describe.each(Object.entries(stores))("blobs %s", (_name, makeStore) => testBlobs(makeStore));
