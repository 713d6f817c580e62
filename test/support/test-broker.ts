import { assembleBroker, type Surroundings } from "../../src/broker.ts";
import type { BrokerConfig } from "../../src/config/schema.ts";
import type { Broker } from "../../src/running-broker.ts";
import type { Disk } from "../../src/store/disk/disk.ts";
import { FileLog } from "../../src/store/log/file-log.ts";
import { consoleLogger } from "../../src/system/console-logger.ts";
import { type LogLine, RecordingLogger } from "./recording-logger.ts";

export interface TestBroker extends Broker {
  readonly port: number;
  readonly url: string;
  /** What it has logged, unless it was given a logger. */
  readonly logged: readonly LogLine[];
}

/** A broker in this process: on a free port, and in memory unless it is given `data`, a `disk` or a `log`. */
export async function startTestBroker(options: BrokerConfig & Surroundings & { disk?: Disk } = {}) {
  const recorder = new ErrorShowingLogger();
  const {
    clock,
    disk,
    logger = recorder,
    log = disk && new FileLog({ disk, logger }),
    optionalPorts,
    ...config
  } = options;
  const defaults: BrokerConfig = { listen: [{ port: 0 }], store: config.data === undefined ? "memory" : undefined };
  const broker = await assembleBroker({ ...defaults, ...config }, { clock, logger, log, optionalPorts });
  return { ...broker, logged: recorder.lines } as TestBroker;
}

/** A logged error is usually why a test is failing, so it is printed too. */
class ErrorShowingLogger extends RecordingLogger {
  override error(...line: Parameters<RecordingLogger["error"]>): void {
    super.error(...line);
    consoleLogger({ quiet: true }).error(...line);
  }
}
