import type { Scheduler, Timer } from "../core/api/index.ts";
import { Deque } from "../message/deque.ts";
import { BrokerError, type ErrorCode, quote } from "../message/errors.ts";
import type { Message } from "../message/message.ts";
import type { Answer, Arrival } from "../transport/dialler.ts";
import { madeWhole, type Passage, tooLarge } from "./passage.ts";
import { backOff, type Plan } from "./plan.ts";
import type { BridgeCounts } from "./status.ts";
import type { Suspicion } from "./suspicion.ts";

/** The source is paused while this much is in flight. */
const MAX_BYTES_IN_FLIGHT = 32 * 2 ** 20;
/** Makes that a bound on small messages too, from a source that waits for no acknowledgement. */
const OVERHEAD_BYTES = 1024;
/** Another attempt would be refused just the same. */
const FINAL: readonly ErrorCode[] = ["MESSAGE_TOO_LARGE", "INVALID_MESSAGE", "INVALID_DESTINATION"];

interface Target {
  send(message: Message, answer: Answer): void;
}

export interface CrossingParts {
  readonly plan: Plan;
  readonly passage: Passage;
  readonly suspicion: Suspicion;
  readonly counts: BridgeCounts;
  readonly scheduler: Scheduler;
  readonly target: Target;
  readonly deadLetters: Target;
  now(): number;
  pauseSource(paused: boolean): void;
  report(what: string, cause: BrokerError): void;
}

interface Item {
  readonly arrival: Arrival;
  readonly original: Message;
  readonly number: number;
  attempts: number;
}

/** The messages in flight on one connection. Each is acknowledged at its source only when it is safe elsewhere. */
export class Crossing {
  inFlight = 0;
  hasConfirmed = false;
  readonly #parts: CrossingParts;
  readonly #waiting = new Deque<Item>();
  readonly #unanswered = new Set<Item>();
  #refused: Item[] = [];
  /** Refused ones whose wait is over, oldest last. */
  #due: Item[] = [];
  #retryTimer: Timer | undefined;
  #arrivals = 0;
  #bytes = 0;
  #isRetrying = false;
  #isBusy = false;
  #state: "open" | "finishing" | "ended" = "open";
  #onQuiet: (() => void) | undefined;

  constructor(parts: CrossingParts) {
    this.#parts = parts;
  }

  get unansweredIds(): (string | undefined)[] {
    return [...this.#unanswered].map(({ arrival }) => arrival.id);
  }

  take(arrival: Arrival): void {
    if (this.#state === "ended") return;
    if (arrival.message === undefined) {
      this.#leave(arrival, tooLarge());
      return;
    }
    this.#waiting.push({ arrival, original: arrival.message, number: this.#arrivals++, attempts: 0 });
    this.#count(arrival.message, 1);
    this.#sendWhatMayGo();
  }

  /** Sends no more, and calls back when all that was sent has been answered. */
  finish(onQuiet: () => void): void {
    this.#state = "finishing";
    this.#onQuiet = onQuiet;
    this.#sendWhatMayGo();
  }

  end(): void {
    this.#state = "ended";
    this.#retryTimer?.cancel();
    this.#onQuiet?.();
  }

  #sendWhatMayGo(): void {
    if (this.#state === "finishing" && this.#unanswered.size === 0) this.#onQuiet?.();
    // The target may answer within the send.
    if (this.#isBusy) return;
    this.#isBusy = true;
    for (let item = this.#next(); item !== undefined; item = this.#next()) {
      const loading = this.#attempt(item);
      if (loading === undefined) continue;
      void loading.then(() => {
        this.#isBusy = false;
        this.#sendWhatMayGo();
      });
      return;
    }
    this.#isBusy = false;
  }

  /** Nothing new overtakes a message that has been refused. */
  #next(): Item | undefined {
    const isQuiet = this.#unanswered.size === 0;
    if (this.#state !== "open" || (this.#parts.suspicion.wantsOneAtATime && !isQuiet)) return undefined;
    if (this.#due.length > 0) return this.#due.pop();
    if (this.#refused.length > 0) {
      if (isQuiet) this.#retryLater();
      return undefined;
    }
    if (isQuiet) this.#isRetrying = false;
    return this.#isRetrying ? undefined : this.#waiting.shift();
  }

  #retryLater(): void {
    const { scheduler, plan } = this.#parts;
    this.#retryTimer ??= scheduler.after(backOff(plan, this.#refused[0]?.attempts ?? 1), () => {
      this.#retryTimer = undefined;
      this.#due = this.#refused.sort((a, b) => b.number - a.number);
      this.#refused = [];
      this.#isRetrying = true;
      this.#sendWhatMayGo();
    });
  }

  /** Gives a promise while a large body is being read, which the others wait for. */
  #attempt(item: Item): Promise<void> | undefined {
    const { passage, suspicion, counts, target, now } = this.#parts;
    const answer: Answer = (refusal) => this.#answered(item, refusal);
    const fail = (error: unknown): void => answer(asRefusal(error));
    this.#unanswered.add(item);
    const blame = suspicion.blameOf(item.arrival.id);
    if (blame !== undefined && this.#isHopeless(blame.attempts, blame.cause)) {
      item.attempts = blame.attempts;
      this.#bury(item, blame.cause);
      return undefined;
    }
    try {
      const onward = passage.prepare(item.original, item.arrival.id, now());
      if (onward === undefined) {
        counts.skipped++;
        this.#acknowledge(item);
      } else if (onward.large === undefined) {
        target.send(onward, answer);
      } else {
        const send = (whole: Message): void => (this.#state === "ended" ? undefined : target.send(whole, answer));
        return madeWhole(onward, onward.large).then(send).catch(fail);
      }
    } catch (error) {
      fail(error);
    }
    return undefined;
  }

  #answered(item: Item, refusal: BrokerError | undefined): void {
    if (this.#state === "ended") return;
    const { counts, report } = this.#parts;
    if (refusal === undefined) {
      counts.forwarded++;
      this.hasConfirmed = true;
      this.#acknowledge(item);
      return;
    }
    counts.refused++;
    if (this.#isHopeless(++item.attempts, refusal)) {
      this.#bury(item, refusal);
      return;
    }
    report("A bridge's target refused a message, which will be sent again", refusal);
    this.#unanswered.delete(item);
    this.#refused.push(item);
    this.#sendWhatMayGo();
  }

  #isHopeless(attempts: number, { code }: BrokerError): boolean {
    return attempts >= this.#parts.plan.maxAttempts || FINAL.includes(code);
  }

  #bury(item: Item, cause: BrokerError): void {
    const { passage, deadLetters, counts, plan, now, report } = this.#parts;
    const answer: Answer = (refusal) => {
      if (this.#state === "ended") return;
      if (refusal === undefined) {
        counts.deadLettered++;
        report("A message could not cross a bridge, and is a dead letter", cause);
        this.#acknowledge(item);
        return;
      }
      const both = `${cause.message} Nor could it go to ${quote(plan.deadLetter.key)}: ${refusal.message}`;
      this.#leave(item.arrival, new BrokerError(refusal.code, both));
      this.#forget(item);
    };
    try {
      deadLetters.send(passage.asDeadLetter(item.original, cause, item.attempts, now()), answer);
    } catch (error) {
      answer(asRefusal(error));
    }
  }

  #leave(arrival: Arrival, cause: BrokerError): void {
    this.#parts.report("A message could not cross a bridge, and stays at its source", cause);
    arrival.leave?.();
  }

  #acknowledge(item: Item): void {
    item.arrival.ack();
    this.#forget(item);
  }

  #forget(item: Item): void {
    this.#unanswered.delete(item);
    this.#parts.suspicion.noteSettled(item.arrival.id);
    this.#count(item.original, -1);
    this.#sendWhatMayGo();
  }

  #count({ sizeBytes }: Message, change: 1 | -1): void {
    const wasFull = this.#bytes >= MAX_BYTES_IN_FLIGHT;
    this.inFlight += change;
    this.#bytes += change * (sizeBytes + OVERHEAD_BYTES);
    if (wasFull !== this.#bytes >= MAX_BYTES_IN_FLIGHT) this.#parts.pauseSource(!wasFull);
  }
}

function asRefusal(error: unknown): BrokerError {
  if (error instanceof BrokerError) return error;
  return new BrokerError("INVALID_MESSAGE", `The message cannot be read: ${(error as Error).message}`);
}
