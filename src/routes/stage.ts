import type {
  Consumer,
  ConsumerListener,
  ConsumerOptions,
  Delivery,
  Scheduler,
  Session,
  Timer,
} from "../core/api/index.ts";
import { Deque } from "../message/deque.ts";
import type { BrokerError } from "../message/errors.ts";
import type { Message } from "../message/message.ts";
import type { Failures } from "./failures.ts";
import { type Flow, type Gatherer, Run, type Services } from "./flow.ts";
import type { Poster } from "./poster.ts";
import type { RouteState } from "./state.ts";

export interface StageParts {
  readonly session: Session;
  readonly scheduler: Scheduler;
  readonly services: Services;
  readonly poster: Poster;
  readonly state: RouteState;
  readonly failures: Failures;
  /** The core has closed the stage's consumer. */
  lost(cause: BrokerError): void;
}

export interface StageSetup {
  readonly source: ConsumerOptions;
  readonly flow: Flow | Gatherer;
  readonly step: string;
  readonly concurrency: number;
  /** Whether what a message has become waits for those before it. */
  readonly keepsOrder: boolean;
  /** Hears of each message that is done with, and of how many it has become. */
  readonly onDone?: (sends: number) => void;
}

interface Job {
  readonly run: Run;
  /** Absent for a gatherer's timeout. */
  message: Message | undefined;
  outcome: "working" | "ready" | "stamped" | { readonly error: unknown };
}

/** Takes messages from one queue, runs steps on them, and stores what they become in the change that acknowledges them. */
export class Stage implements ConsumerListener {
  readonly #parts: StageParts;
  readonly #setup: StageSetup;
  readonly #consumer: Consumer;
  readonly #jobs = new Deque<Job>();
  /** Those that are not yet among the jobs, where order is not kept. */
  #workingAside = 0;
  #isBlocked = false;
  #timeout: { readonly at: number; readonly timer: Timer; isDue: boolean } | undefined = undefined;
  #isStopped = false;

  constructor(parts: StageParts, setup: StageSetup) {
    this.#parts = parts;
    this.#setup = setup;
    this.#consumer = parts.session.createConsumer(setup.source, this);
  }

  deliver(delivered: Message, delivery: Delivery): void {
    const { flow, step, keepsOrder } = this.#setup;
    const run = new Run(this.#parts.services, [delivery]);
    const message = flow.isSync ? delivered : delivered.copy();
    const job: Job = { run, message, outcome: "working" };
    run.step = step;
    if (flow.isSync) {
      this.#runAtOnce(job, () => flow.of(message, run));
      return;
    }
    if (keepsOrder) this.#jobs.push(job);
    else this.#workingAside++;
    this.#regulate();
    void this.#runAndWait(job, message);
  }

  closed(cause: BrokerError): void {
    this.#parts.lost(cause);
  }

  /** What it has not finished goes back to its queue. */
  stop(): void {
    this.#isStopped = true;
    this.#timeout?.timer.cancel();
    this.#parts.poster.stopWaiting(this.#retry);
    this.#consumer.close("unseen");
  }

  #runAtOnce(job: Job, work: () => void): void {
    try {
      work();
      job.outcome = "ready";
    } catch (error) {
      job.outcome = { error };
    }
    if (this.#finish(job)) return;
    // Their bytes are borrowed, and now have to outlive the call.
    job.message = job.message?.copy();
    for (const send of job.run.sends) send.message = send.message.copy();
    this.#jobs.push(job);
    this.#regulate();
  }

  async #runAndWait(job: Job, message: Message): Promise<void> {
    try {
      await this.#setup.flow.of(message, job.run);
      job.outcome = "ready";
    } catch (error) {
      job.outcome = { error };
    }
    if (!this.#setup.keepsOrder) {
      this.#workingAside--;
      this.#jobs.push(job);
    }
    this.#advance();
  }

  readonly #retry = (): void => {
    this.#isBlocked = false;
    this.#advance();
  };

  #advance(): void {
    if (this.#isStopped) return;
    for (let job = this.#jobs.peek(); job && !this.#isBlocked && this.#finish(job); job = this.#jobs.peek()) {
      this.#jobs.shift();
    }
    const { flow } = this.#setup;
    if ("releaseDue" in flow && this.#jobs.length === 0) this.#watchTimeout(flow);
    this.#regulate();
  }

  #regulate(): void {
    this.#consumer.setPaused(this.#isBlocked || this.#jobs.length + this.#workingAside >= this.#setup.concurrency);
  }

  /** Returns whether the job is over. */
  #finish(job: Job): boolean {
    const { poster, failures } = this.#parts;
    const { run, outcome } = job;
    if (outcome === "working") return false;
    try {
      if (typeof outcome === "object") throw outcome.error;
      run.step = run.sends.at(-1)?.step ?? run.step;
      if (outcome === "ready") for (const send of run.sends) poster.stamp(send);
      job.outcome = "stamped";
      this.#isBlocked = !poster.tryToPost(run.sends, () => this.#settle(run), this.#retry);
      if (!this.#isBlocked) this.#setup.onDone?.(run.sends.length);
    } catch (error) {
      failures.add(error, run, job.message);
    }
    return !this.#isBlocked;
  }

  #settle({ deliveries, stateChanges = [] }: Run): void {
    for (const change of stateChanges) this.#parts.state.apply(change);
    for (const delivery of deliveries) (delivery as Delivery).ack();
  }

  /** To be called with no job under way. What is stored is all read first, since it may belong to the group that is due. */
  #watchTimeout(gatherer: Gatherer): void {
    const { scheduler, services } = this.#parts;
    const readUpTo = this.#timeout?.isDue ? this.#timeout.at : undefined;
    while (readUpTo !== undefined && !this.#isBlocked && (gatherer.dueAt ?? Number.POSITIVE_INFINITY) <= readUpTo) {
      const run = new Run(services, []);
      run.step = this.#setup.step;
      this.#runAtOnce({ run, message: undefined, outcome: "working" }, () => gatherer.releaseDue(run));
    }
    const { dueAt } = gatherer;
    if (this.#isBlocked || (this.#timeout !== undefined && !this.#timeout.isDue)) return;
    this.#timeout =
      dueAt === undefined ? undefined : { at: dueAt, isDue: false, timer: scheduler.at(dueAt, this.#readAhead) };
  }

  readonly #readAhead = (): void => {
    const timeout = this.#timeout;
    const at = this.#parts.scheduler.now();
    this.#consumer.drain(() => {
      this.#timeout = timeout && { ...timeout, at, isDue: true };
      this.#advance();
    });
  };
}
