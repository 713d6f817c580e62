import type { Progress } from "../core/inspect/slices.ts";
import type { Logger } from "../core/logger.ts";
import type { Scheduler } from "../core/scheduler.ts";
import type { Store } from "../core/store.ts";
import { BrokerError } from "../message/errors.ts";
import { describeError } from "../system/describe-error.ts";

const MAX_RUNNING_JOBS = 1000;
const MAX_ENDED_JOBS = 1000;

export interface JobFacts {
  readonly operation: string;
  /** The key of the queue or topic that it works on, if there is just one. */
  readonly subject: string | undefined;
  readonly vhost: string;
  readonly user: string | undefined;
  readonly progress: Progress;
  /** Aborting it cancels the job. */
  readonly control: AbortController;
}

/** One run of an operation that changes things in slices. */
export interface Job extends JobFacts {
  readonly id: number;
  readonly startedAt: number;
  /** Called once it has ended, and all that it did is durable. */
  readonly watchers: Set<() => void>;
  endedAt?: number;
  result?: object;
  failure?: BrokerError;
}

export interface JobsParts {
  readonly store: Store;
  readonly scheduler: Scheduler;
  readonly logger: Logger;
}

/** The long work that is under way, and the last that has ended. A restart ends it, and forgets it. */
export class Jobs {
  readonly #parts: JobsParts;
  readonly #running = new Map<number, Job>();
  readonly #ended = new Map<number, Job>();

  constructor(parts: JobsParts) {
    this.#parts = parts;
  }

  /** Newest first. */
  all(): Job[] {
    return [...this.#running.values(), ...this.#ended.values()].sort((a, b) => b.id - a.id);
  }

  find(id: number): Job | undefined {
    return this.#running.get(id) ?? this.#ended.get(id);
  }

  start(facts: JobFacts, work: () => Promise<object>): Job {
    const { store, scheduler } = this.#parts;
    if (this.#running.size >= MAX_RUNNING_JOBS) {
      throw new BrokerError("LIMIT_EXCEEDED", `${MAX_RUNNING_JOBS} jobs are running. Wait for one, or cancel one.`);
    }
    const job: Job = { ...facts, id: store.nextId(), startedAt: scheduler.now(), watchers: new Set() };
    this.#running.set(job.id, job);
    void this.#run(job, work);
    return job;
  }

  stop(): void {
    const cause = new BrokerError("SHUTTING_DOWN", "The broker is shutting down.");
    for (const { control } of this.#running.values()) control.abort(cause);
  }

  async #run(job: Job, work: () => Promise<object>): Promise<void> {
    const { store, scheduler } = this.#parts;
    try {
      job.result = await work();
    } catch (error) {
      job.failure = this.#explain(error, job.progress);
    }
    await new Promise<void>((synced) => store.afterSync(synced));
    job.endedAt = scheduler.now();
    this.#running.delete(job.id);
    this.#ended.set(job.id, job);
    if (this.#ended.size > MAX_ENDED_JOBS) this.#ended.delete(this.#ended.keys().next().value as number);
    for (const ended of job.watchers) ended();
  }

  #explain(error: unknown, { changed }: Progress): BrokerError {
    if (!(error instanceof BrokerError)) {
      this.#parts.logger.error("A job failed because of a fault in the broker", { error: describeError(error) });
      return new BrokerError("INTERNAL", "The job failed because of a fault in the broker. See its log.");
    }
    if (changed === 0) return error;
    const done = changed === 1 ? "1 message was" : `${changed} messages were`;
    return new BrokerError(error.code, `${error.message} ${done} dealt with before that, which is not undone.`);
  }
}

export function endOf(job: Job): Promise<void> {
  return new Promise((resolve) => (job.endedAt === undefined ? job.watchers.add(resolve) : resolve()));
}
