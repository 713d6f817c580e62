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
import { Timeouts } from "./timeouts.ts";

/** Each attempt routes all of a job's sends again, so a large one rests for a millisecond for each so many. */
const SENDS_PER_MS_OF_REST = 1000;
/** Under an alarm the store does not call back, though a target may have been emptied. */
const RECHECK_MS = 100;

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
  readonly #timeouts: Timeouts | undefined;
  #nextAttempt: Timer | undefined = undefined;
  #isStopped = false;

  constructor(parts: StageParts, setup: StageSetup) {
    this.#parts = parts;
    this.#setup = setup;
    this.#consumer = parts.session.createConsumer(setup.source, this);
    const { flow } = setup;
    this.#timeouts =
      "releaseDue" in flow ? new Timeouts(flow, parts.scheduler, this.#consumer, () => this.#advance()) : undefined;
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
    this.#timeouts?.noteRead(message.receivedAt);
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
    this.#timeouts?.stop();
    this.#nextAttempt?.cancel();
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
    const restMs = Math.floor((this.#jobs.peek()?.run.sends.length ?? 0) / SENDS_PER_MS_OF_REST);
    if (restMs === 0) this.#unblock();
    else this.#attemptAfter(restMs);
  };

  #attemptAfter(ms: number): void {
    this.#nextAttempt?.cancel();
    this.#nextAttempt = this.#parts.scheduler.after(ms, this.#unblock);
  }

  readonly #unblock = (): void => {
    this.#nextAttempt?.cancel();
    this.#parts.poster.stopWaiting(this.#retry);
    this.#isBlocked = false;
    this.#advance();
  };

  #advance(): void {
    if (this.#isStopped) return;
    for (let job = this.#jobs.peek(); job && !this.#isBlocked && this.#finish(job); job = this.#jobs.peek()) {
      this.#jobs.shift();
    }
    if (this.#timeouts !== undefined && this.#jobs.length === 0) this.#releaseDue(this.#timeouts);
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
      this.#isBlocked = !poster.tryToPost(run.sends, () => this.#settle(run), this.#retry, true);
      if (!this.#isBlocked) this.#setup.onDone?.(run.sends.length);
      else if (poster.isStoreFull) this.#attemptAfter(RECHECK_MS + run.sends.length / SENDS_PER_MS_OF_REST);
    } catch (error) {
      (this.#setup.flow as Partial<Gatherer>).undo?.(run);
      failures.add(error, run, job.message);
    }
    return !this.#isBlocked;
  }

  #settle({ deliveries, stateChanges = [] }: Run): void {
    for (const change of stateChanges) this.#parts.state.apply(change);
    for (const delivery of deliveries) (delivery as Delivery).ack();
  }

  /** To be called with no job under way. */
  #releaseDue(timeouts: Timeouts): void {
    const gatherer = this.#setup.flow as Gatherer;
    while (timeouts.isDue && !this.#isBlocked) {
      const run = new Run(this.#parts.services, []);
      run.step = this.#setup.step;
      this.#runAtOnce({ run, message: undefined, outcome: "working" }, () => gatherer.releaseDue(run));
    }
    if (!this.#isBlocked) timeouts.watch();
  }
}
