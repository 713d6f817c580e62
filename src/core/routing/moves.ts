import { BrokerError } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import type { Entry } from "../entries/entry.ts";
import { fillTemplate } from "../policy.ts";
import type { Death } from "../queue/dead-reason.ts";
import type { Queue } from "../queue/queue.ts";
import type { QueueHost } from "../queue/queue-setup.ts";
import { EVENT } from "../trace/events.ts";
import { asDeadLetter } from "./dead-letter.ts";
import { DeadLetterExchanges } from "./dead-letter-exchange.ts";
import type { HostContext } from "./host-context.ts";
import type { Planner } from "./planner.ts";
import { post } from "./posting.ts";
import { continueRecurrence } from "./recurrence.ts";
import type { Route, Router } from "./router.ts";
import { withPriorityIn } from "./shaping.ts";

const RETRY_WHEN_FULL_MS = 1000;

/** The moves that the broker makes by itself. Each runs within the atomic change that removes the original. */
export class Moves implements QueueHost {
  readonly #context: HostContext;
  readonly #planner: Planner;
  readonly #router: Router;
  readonly #exchanges: DeadLetterExchanges;

  constructor(context: HostContext, planner: Planner, router: Router) {
    this.#context = context;
    this.#planner = planner;
    this.#router = router;
    this.#exchanges = new DeadLetterExchanges(context, planner);
  }

  bury(queue: Queue, message: Message, death: Death): void {
    const { store, scheduler } = this.#context;
    const { deadLetter } = queue.policy;
    if (deadLetter === undefined) return;
    if (queue.rules?.deadLetters !== undefined) {
      this.#exchanges.bury(queue, queue.rules.deadLetters, message, death);
      return;
    }
    const origin = queue.destination.kind === "topic" ? message.destination : queue.destination;
    const subscriptionId = queue.destination.kind === "queue" ? undefined : queue.table.id;
    const place = { origin, subscriptionName: queue.setup.subscriptionName, subscriptionId, at: scheduler.now() };
    const letter = asDeadLetter(message, fillTemplate(deadLetter, origin), death, place);
    const queues = this.#planner.queuesAt(letter);
    const undeclared = queues.filter(({ rules }) => rules === undefined);
    post(store, letter, undeclared, false, true);
    for (const target of queues) {
      if (target.rules !== undefined) post(store, withPriorityIn(target, letter), target.alone, false, true);
    }
  }

  sendOn(queue: Queue, entry: Entry, message: Message): void {
    const { store, scheduler } = this.#context;
    const now = scheduler.now();
    const next = message.recurrence && continueRecurrence(message.recurrence, message.deliverAt, now);
    const occurrence = this.#occurrenceOf(message, now, next === undefined);
    const route = this.#routeFor(queue, occurrence);
    // The last takes the place of the original; the others add to the load, and so wait for room.
    if (route === undefined || (next !== undefined && !this.#hasRoomFor(route))) {
      entry.dueAt = now + RETRY_WHEN_FULL_MS;
      queue.delay(entry);
      return;
    }
    queue.trace.ofEntry(EVENT.due, queue, entry.position, undefined, message.id);
    if (occurrence.id !== message.id) queue.trace.derived(occurrence, message.id);
    queue.remove(entry);
    this.#router.post(route, entry.journalled);
    if (next === undefined) return;
    message.deliverAt = next.deliverAt;
    message.recurrence = next.recurrence;
    post(store, message, queue.alone, false, false);
  }

  /** The id that was given to the sender stays with the schedule, and goes out with its last delivery. */
  #occurrenceOf(message: Message, now: number, isLast: boolean): Message {
    const occurrence = message.withBytes(message.bytes);
    occurrence.recurrence = undefined;
    occurrence.deliverAt = Math.min(message.deliverAt, now);
    if (!isLast) occurrence.id = this.#context.store.nextId();
    if (message.recurrence === undefined) return occurrence;
    // The schedule itself has the key, and would be replaced by its own delivery.
    if (!isLast) occurrence.lastValueKey = undefined;
    if (message.expiresAt !== 0) occurrence.expiresAt = now + (message.expiresAt - message.receivedAt);
    return occurrence.amended(new Map());
  }

  #routeFor(queue: Queue, message: Message): Route | undefined {
    if (queue.role !== "scheduled") return { message, postings: [{ message, queues: queue.alone }] };
    try {
      return { message, postings: this.#planner.planUnchecked(message, [message.destination], message.publisher) };
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      this.#context.logger.error("A scheduled message cannot be routed", { id: message.id, cause: error.message });
      return undefined;
    }
  }

  #hasRoomFor(route: Route): boolean {
    try {
      return !this.#router.waitsForRoom([route], ignore);
    } catch (error) {
      if (error instanceof BrokerError) return false;
      throw error;
    }
  }
}

function ignore(): void {}
