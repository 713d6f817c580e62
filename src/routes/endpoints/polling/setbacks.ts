import { RouteFailure } from "../../failure.ts";
import type { EndpointContext } from "../endpoint.ts";

const LONGEST_WAIT_MS = 60_000;

interface Setback {
  readonly complaint: string;
  readonly waitMs: number;
  readonly dueAt: number;
}

/** The files or mails that could not be taken. Each waits ever longer for its next turn, and holds up no other. */
export class Setbacks {
  readonly #context: EndpointContext;
  readonly #firstWaitMs: number;
  readonly #byName = new Map<string, Setback>();
  #shown: string | undefined;

  constructor(context: EndpointContext, firstWaitMs: number) {
    this.#context = context;
    this.#firstWaitMs = firstWaitMs;
  }

  isWaiting(name: string): boolean {
    return (this.#byName.get(name)?.dueAt ?? 0) > this.#context.scheduler.now();
  }

  add(name: string, complaint: string): void {
    const { scheduler, logger, route, signal } = this.#context;
    if (signal.aborted) return;
    const last = this.#byName.get(name);
    const waitMs = Math.min(last ? 2 * last.waitMs : this.#firstWaitMs, LONGEST_WAIT_MS);
    this.#byName.set(name, { complaint, waitMs, dueAt: scheduler.now() + waitMs });
    // The route's status has room for only the first.
    const isFirst = this.#byName.keys().next().value === name;
    if (isFirst) this.show();
    else if (last?.complaint !== complaint) logger.warn(complaint, { route });
  }

  clear(name: string): void {
    this.#byName.delete(name);
  }

  clearAllBut(present: ReadonlySet<string>): void {
    for (const name of this.#byName.keys()) if (!present.has(name)) this.clear(name);
  }

  /** Reports trouble with the whole source, or else the oldest setback, or else that all is well. */
  show(trouble = this.#byName.values().next().value?.complaint): void {
    if (trouble === this.#shown || this.#context.signal.aborted) return;
    this.#shown = trouble;
    this.#context.report(trouble === undefined ? undefined : new RouteFailure(trouble));
  }
}
