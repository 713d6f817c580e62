import { Core } from "../core/core.ts";
import type { Logger } from "../core/logger.ts";
import { Scheduler } from "../core/scheduler.ts";
import type { Settings } from "../core/settings.ts";
import { BrokerError } from "../message/errors.ts";
import type { XPathEvaluator } from "../selector/index.ts";
import type { Disk } from "../store/disk/disk.ts";
import { Journal, type JournalOptions } from "../store/journal.ts";
import { FileLog } from "../store/log/file-log.ts";
import { Client } from "./client.ts";
import { drillFormat } from "./format.ts";
import { takeInventory } from "./inventory.ts";
import { Violation } from "./ledger/change.ts";
import type { SimulatedLoop } from "./simulated-loop.ts";
import { checkBlobs } from "./space.ts";
import type { Stage } from "./stage.ts";

const NO_XPATH: XPathEvaluator = { check: () => {}, matches: async () => false };

export interface Setup {
  readonly stage: Stage;
  readonly loop: SimulatedLoop;
  readonly settings: Settings;
  readonly sizes: NonNullable<JournalOptions["sizes"]>;
  readonly minFreeDiskBytes: number;
  readonly clientCount: number;
}

/** One run of the broker, from its start until it stops or dies: the real core, journal and file log. */
export class SimulatedBroker {
  phase: "recovering" | "auditing" | "serving" | "stopping" | "stopped" = "recovering";
  /** Why the store gave up, if it did. */
  failure: Error | undefined;
  wasStopped = false;
  readonly clients: Client[] = [];
  readonly #setup: Setup;
  #stop: (() => Promise<void>) | undefined;

  constructor(setup: Setup, disk: Disk) {
    this.#setup = setup;
    this.#start(disk).catch((error: unknown) => this.#ended(error));
  }

  /** Only while it is serving. */
  stop(): void {
    this.phase = "stopping";
    this.wasStopped = true;
    this.#stop?.().then(
      () => this.#ended(),
      (error: unknown) => this.#ended(error),
    );
  }

  async #start(disk: Disk): Promise<void> {
    const { stage, loop, settings, sizes, minFreeDiskBytes, clientCount } = this.#setup;
    const logger = watchfulLogger(stage);
    const scheduler = new Scheduler(loop, stage.fail);
    const store = await Journal.open({
      log: new FileLog({ disk, logger, scheduler }),
      formats: [drillFormat],
      scheduler,
      logger,
      memoryLimitBytes: settings.memoryLimitBytes,
      minFreeDiskBytes,
      sizes,
      onFailure: (error) => this.#failed(error),
    });
    this.phase = "auditing";
    stage.ledger.audit(await takeInventory(store, stage.ledger));
    await checkBlobs(disk, stage.ledger.copies);

    const core = new Core({ store, scheduler, logger, settings, xpath: NO_XPATH });
    while (this.clients.length < clientCount) {
      const session = await core.openSession({ protocol: "drill" }, { closed: () => {} });
      stage.ledger.noteId(session.id);
      this.clients.push(new Client(stage, session, core.virtualHost()));
    }
    this.#stop = () => {
      core.stop();
      return store.close();
    };
    this.phase = "serving";
  }

  #ended(error?: unknown): void {
    this.phase = "stopped";
    if (error !== undefined) this.#failed(error);
  }

  // A real broker would stop here. This one is left running, to show that it confirms nothing more.
  #failed(error: unknown): void {
    const { stage } = this.#setup;
    stage.ledger.hasStoreFailed = true;
    if (error instanceof BrokerError && error.code === "STORE_FAILED") this.failure = error;
    else stage.fail(error);
  }
}

/** Crashes and failed writes never explain damage. */
function watchfulLogger(stage: Stage): Logger {
  return {
    info: () => {},
    warn: () => {},
    error: (message, fields) => {
      const text = `${message} ${JSON.stringify(fields)}`;
      if (/damaged/i.test(text)) stage.fail(new Violation(`the broker reported damage: ${text}`));
    },
  };
}
