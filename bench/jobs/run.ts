import type { Job, JobQueue } from "./library.ts";

export interface Workload {
  readonly seconds: number;
  /** How many jobs may be unconfirmed, and how many a worker may hold. */
  readonly window: number;
  /** How many jobs are added at once. */
  readonly batch: number;
  /** Only the adding counts. The jobs are still processed, to check them. */
  readonly sendOnly: boolean;
  readonly timeoutSeconds: number;
}

const jobOf = (n: number): Job => ({
  n,
  to: `customer-${n}@example.com`,
  template: "order-confirmation",
  locale: "en-GB",
});

/** Adds jobs for a time, then processes them all, and accounts for each. */
export class JobRun {
  readonly #queue: JobQueue;
  readonly #workload: Workload;
  #sent = 0;
  #confirmed = 0;
  #processed = 0;
  #duplicates = 0;
  #unexpected = 0;

  constructor(queue: JobQueue, workload: Workload) {
    this.#queue = queue;
    this.#workload = workload;
  }

  /** Resolves to a report in loadgen's form. */
  async run() {
    const adding = await this.#time(() => this.#addAll());
    const processing = adding.ended ? await this.#time(() => this.#processAll()) : adding;
    if (processing.ended && (await this.#queue.finish())) throw new Error("a job was processed but not completed");

    const { sendOnly } = this.#workload;
    const seconds = adding.seconds + (sendOnly ? 0 : processing.seconds);
    const cpuSeconds = adding.cpuSeconds + (sendOnly ? 0 : processing.cpuSeconds);
    const faults = {
      lost: adding.ended ? this.#sent - this.#processed : 0,
      duplicates: this.#duplicates,
      unexpected: this.#unexpected,
      unconfirmed: this.#sent - this.#confirmed,
      // Concurrent workers promise no order.
      out_of_order: 0,
    };
    return {
      ok: Object.values(faults).every((count) => count === 0),
      sent: this.#sent,
      ...faults,
      msgs_per_s: this.#sent / seconds,
      added_per_s: sendOnly ? null : this.#sent / adding.seconds,
      processed_per_s: sendOnly ? null : this.#sent / processing.seconds,
      client_cpu_us_per_msg: (cpuSeconds / this.#sent) * 1e6,
    };
  }

  async #addAll(): Promise<void> {
    const { seconds, window, batch } = this.#workload;
    const end = performance.now() + seconds * 1000;
    const keepAdding = async (): Promise<void> => {
      do {
        await (batch === 1 ? this.#queue.add(jobOf(this.#sent++)) : this.#addBatch());
        this.#confirmed += batch;
      } while (performance.now() < end);
    };
    await Promise.all(Array.from({ length: window / batch }, keepAdding));
  }

  #addBatch(): Promise<unknown> {
    const jobs = Array.from({ length: this.#workload.batch }, () => jobOf(this.#sent++));
    return this.#queue.addBulk?.(jobs) ?? Promise.all(jobs.map((job) => this.#queue.add(job)));
  }

  #processAll(): Promise<void> {
    const seen = new Uint8Array(this.#sent);
    return new Promise((resolve, reject) => {
      const handle = ({ n, to }: Job): void => {
        if (seen[n] === undefined || to !== jobOf(n).to) this.#unexpected++;
        else if (seen[n] === 1) this.#duplicates++;
        else {
          seen[n] = 1;
          if (++this.#processed === this.#sent) resolve();
        }
      };
      this.#queue.process(this.#workload.window, handle).catch(reject);
    });
  }

  /** Gives up on work that makes no progress. */
  async #time(work: () => Promise<void>): Promise<{ ended: boolean; seconds: number; cpuSeconds: number }> {
    let watch: NodeJS.Timeout | undefined;
    const stalled = new Promise<boolean>((resolve) => {
      let before = this.#confirmed + this.#processed;
      watch = setInterval(() => {
        if (this.#confirmed + this.#processed === before) resolve(false);
        before = this.#confirmed + this.#processed;
      }, this.#workload.timeoutSeconds * 1000);
    });
    const cpuBefore = process.cpuUsage();
    const startedAt = performance.now();
    const ended = await Promise.race([work().then(() => true), stalled]).finally(() => clearInterval(watch));
    const { user, system } = process.cpuUsage(cpuBefore);
    return { ended, seconds: (performance.now() - startedAt) / 1000, cpuSeconds: (user + system) / 1e6 };
  }
}
