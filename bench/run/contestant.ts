import type { Broker } from "../catalog/broker.ts";
import { formatNumber } from "../report/format.ts";
import { Instance } from "./instance.ts";
import type { Outcome } from "./loadgen.ts";
import { BenchError, progress } from "./tools.ts";
import type { Workspace } from "./workspace.ts";

/** After this many, a peer is taken to be stuck. Each may cost a whole time-out. */
const MOST_FAILURES_IN_A_ROW = 4;

/** A broker that takes turns. If one of ours dies, so does the benchmark; a peer's troubles are only its own. */
export class Contestant {
  readonly broker: Broker;
  readonly #workspace: Workspace;
  readonly #versions: Record<string, string>;
  #instance: Instance | undefined;
  #whyOut = "it was not started";
  #failuresInARow = 0;

  constructor(broker: Broker, workspace: Workspace, versions: Record<string, string>) {
    this.broker = broker;
    this.#workspace = workspace;
    this.#versions = versions;
  }

  get isOut(): boolean {
    return this.#instance === undefined;
  }

  /** Starts it anew with no data, and returns how long that took. */
  async start(): Promise<number | undefined> {
    await this.stop();
    try {
      const { instance, startMs } = await Instance.start(this.broker, this.#workspace);
      instance.freeze();
      this.#instance = instance;
      this.#failuresInARow = 0;
      this.#versions[this.broker.title] = instance.launch.version;
      progress(`Started ${this.broker.title} ${instance.launch.version} in ${formatNumber(startMs)} ms`);
      return startMs;
    } catch (error) {
      await this.#dropOut(error);
      return undefined;
    }
  }

  async takeTurn(work: (instance: Instance) => Promise<Outcome>): Promise<Outcome> {
    const instance = this.#instance;
    if (!instance) return { failure: this.#whyOut };
    try {
      const outcome = await instance.takeTurn(() => work(instance));
      this.#failuresInARow = "failure" in outcome ? this.#failuresInARow + 1 : 0;
      if (!this.broker.ours && this.#failuresInARow >= MOST_FAILURES_IN_A_ROW) {
        throw new BenchError(`${this.broker.title} failed ${MOST_FAILURES_IN_A_ROW} runs in a row.`);
      }
      return outcome;
    } catch (error) {
      await this.#dropOut(error);
      return { failure: this.#whyOut };
    }
  }

  async stop(): Promise<void> {
    await (this.broker.ours ? this.#instance?.stop() : this.#instance?.discard());
    this.#instance = undefined;
  }

  async #dropOut(error: unknown): Promise<void> {
    if (this.broker.ours || !(error instanceof BenchError)) throw error;
    progress(error.message);
    // Without the end of its log.
    this.#whyOut = error.message.replace(/\.(\s.*)?$/s, "");
    await this.stop();
  }
}
