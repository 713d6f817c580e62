import type { BrokerConfig, Settings } from "../schema.ts";
import type { Plan } from "./plan.ts";

/** Does all that can fail, and changes nothing. The function that it gives puts the settings in force, and cannot fail. */
export type Prepare = (settings: Settings) => Promise<() => void>;

/** The `owner` started the broker, and so may have it load code and open files. */
export type Source = "owner" | "api";

/** How `posthorn start` came by its configuration. */
export interface Origin {
  /** Lays the flags and variables that were given at the start over a configuration. */
  withFlags(written: BrokerConfig): BrokerConfig;
  /** Absent if there was no file. */
  readonly readFile: (() => Promise<BrokerConfig>) | undefined;
}

export interface LiveParts {
  readonly steps: readonly Prepare[];
  readonly origin: Origin | undefined;
  /** Aborted when the broker stops. */
  readonly stopping: AbortSignal;
  /** Fills in what was found out at the start, such as the listeners' addresses. */
  asStarted(settings: Settings): Settings;
  foresee(settings: Settings): Promise<Omit<Plan, "changes">>;
  /** Resolves once what the steps began on waiting messages is done, and stored. */
  settled(): Promise<void>;
}

/** The configuration in force, and the one way to replace it: every step prepares, and only then do all commit. */
export class LiveConfig {
  readonly #parts: LiveParts;
  #settings: Settings;
  #latest: Promise<unknown> = Promise.resolve();

  constructor(settings: Settings, parts: LiveParts) {
    this.#settings = settings;
    this.#parts = parts;
  }

  get settings(): Settings {
    return this.#settings;
  }

  plan(config: unknown, source: Source): Promise<Plan> {
    return this.#inTurn(async () => (await this.#prepare(config, source)).plan);
  }

  apply(config: unknown, source: Source): Promise<Plan> {
    return this.#inTurn(() => this.#apply(config, source));
  }

  /** Without a file, this still opens again the files that the settings name. */
  reload(): Promise<Plan> {
    const { origin } = this.#parts;
    return this.#inTurn(async () => {
      if (origin?.readFile !== undefined) return this.#apply(await origin.readFile(), "owner");
      const { commit } = await this.#prepareSteps(this.#settings);
      await commit();
      return { changes: [], messages: [], connections: [] };
    });
  }

  async #apply(config: unknown, source: Source): Promise<Plan> {
    const { plan, commit } = await this.#prepare(config, source);
    await commit();
    return plan;
  }

  async #prepare(config: unknown, source: Source): Promise<{ plan: Plan; commit(): Promise<void> }> {
    // It needs the whole schema, which a broker may have started without.
    const { propose } = await import("./proposal.ts");
    const { next, changes } = propose(this.#settings, config, source, this.#parts.origin);
    const { commit } = await this.#prepareSteps(next);
    return { plan: { changes, ...(await this.#parts.foresee(this.#parts.asStarted(next))) }, commit };
  }

  async #prepareSteps(settings: Settings): Promise<{ commit(): Promise<void> }> {
    const commits: (() => void)[] = [];
    for (const prepare of this.#parts.steps) commits.push(await prepare(this.#parts.asStarted(settings)));
    return {
      commit: () => {
        this.#parts.stopping.throwIfAborted();
        for (const commit of commits) commit();
        this.#settings = settings;
        return this.#parts.settled();
      },
    };
  }

  /** One at a time, so that each is judged against the one before. A broker that has stopped finishes none. */
  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const { stopping } = this.#parts;
    return new Promise((resolve, reject) => {
      stopping.throwIfAborted();
      const giveUp = (): void => reject(stopping.reason);
      stopping.addEventListener("abort", giveUp);
      this.#latest = this.#latest.then(async () => {
        if (!stopping.aborted) await work().then(resolve, reject);
        stopping.removeEventListener("abort", giveUp);
      });
    });
  }
}
