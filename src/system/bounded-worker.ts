import type { Worker } from "node:worker_threads";
import { Deque } from "../message/deque.ts";
import { BrokerError } from "../message/errors.ts";
import { type Report, startWorker, type WorkerProgram } from "./worker-program.ts";

/** For one question. */
export interface WorkLimits {
  readonly timeMs: number;
  readonly memoryBytes: number;
}

const DEFAULT_LIMITS: WorkLimits = { timeMs: 2000, memoryBytes: 256 * 2 ** 20 };
// WebAssembly never gives memory back, so an unused worker is let go.
const IDLE_MS = 60_000;
/** Each is a copy, so this bounds their memory; but with only one, both threads would mostly wait. */
const MAX_POSTED = 32;

interface Job<Question, Answer> {
  readonly question: Question;
  readonly timeMs: number;
  resolve(answer: Answer): void;
  reject(error: Error): void;
}

/** The cause of a `LIMIT_EXCEEDED` that `ask` rejects with is in its message, worded to follow a colon. */
export class BoundedWorker<Question, Answer> {
  readonly #start: () => Worker;
  readonly #limits: WorkLimits;
  /** The first is the one that the worker is on, or will be once it is ready. */
  readonly #jobs = new Deque<Job<Question, Answer>>();
  #worker: Worker | undefined;
  /** How many of the jobs the worker has; `undefined` until it is ready. */
  #posted: number | undefined;
  /** The time limit while there is a job, and the idle limit while there is none. */
  #timer: NodeJS.Timeout | undefined;
  #isClosed = false;

  /** For work that cannot be done in slices, in a thread that can be ended. It keeps the process alive only while busy. */
  static running<Data, Question, Answer, Helpers>(
    program: WorkerProgram<Data, Question, Answer, Helpers>,
    limits: Partial<WorkLimits>,
  ) {
    const all = { ...DEFAULT_LIMITS, ...limits };
    return new BoundedWorker<Question, Answer>(() => startWorker(program, all.memoryBytes), all);
  }

  private constructor(start: () => Worker, limits: WorkLimits) {
    this.#start = start;
    this.#limits = limits;
  }

  /** Answers come in the order asked. The question must stay as it is until then. */
  ask(question: Question, timeMs = this.#limits.timeMs): Promise<Answer> {
    if (this.#isClosed) return Promise.reject(closed());
    return new Promise((resolve, reject) => {
      this.#jobs.push({ question, timeMs, resolve, reject });
      if (this.#jobs.length === 1) this.#advance();
      else this.#post();
    });
  }

  /** Rejects whatever is still waiting. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (let job = this.#jobs.shift(); job; job = this.#jobs.shift()) job.reject(closed());
    await this.#endWorker();
  }

  #advance(): void {
    clearTimeout(this.#timer);
    const job = this.#jobs.peek();
    if (job === undefined) {
      this.#worker?.unref();
      this.#timer = setTimeout(() => this.#endWorker(), IDLE_MS).unref();
    } else if (this.#worker === undefined) {
      this.#startWorker();
    } else {
      this.#worker.ref();
      this.#post();
      this.#timer = setTimeout(() => this.#timeOut(job), job.timeMs);
    }
  }

  #post(): void {
    while (this.#posted !== undefined && this.#posted < Math.min(MAX_POSTED, this.#jobs.length)) {
      this.#worker?.postMessage(this.#jobs.at(this.#posted++)?.question);
    }
  }

  #startWorker(): void {
    let worker: Worker;
    try {
      worker = this.#start();
    } catch (error) {
      setImmediate(() => this.#fail(String(error)));
      return;
    }
    this.#worker = worker;
    worker.on("message", (report: Report<Answer>) => {
      if (this.#worker === worker) this.#hear(report);
    });
    worker.on("error", (error) => {
      if (this.#worker === worker) this.#fail(String(error));
    });
  }

  #hear(report: Report<Answer>): void {
    if (report !== "ready" && "failure" in report) {
      this.#fail(report.failure);
      return;
    }
    if (report !== "ready") this.#jobs.shift()?.resolve(report.answer);
    this.#posted = (this.#posted ?? 1) - 1;
    this.#advance();
  }

  // If it was this thread that stalled, the answer is waiting, and is read before the immediate runs.
  #timeOut(job: Job<Question, Answer>): void {
    setImmediate(() => {
      if (this.#jobs.peek() === job) this.#fail(`it took more than ${job.timeMs} ms`);
    });
  }

  #fail(cause: string): void {
    this.#endWorker();
    const job = this.#jobs.shift();
    if (job === undefined) return;
    job.reject(new BrokerError("LIMIT_EXCEEDED", cause));
    this.#advance();
  }

  #endWorker(): Promise<unknown> | undefined {
    clearTimeout(this.#timer);
    const worker = this.#worker;
    this.#worker = undefined;
    this.#posted = undefined;
    return worker?.terminate();
  }
}

function closed(): BrokerError {
  return new BrokerError("CLOSED", "the worker has been closed");
}
