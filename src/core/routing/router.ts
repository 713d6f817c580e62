import type { Destination } from "../../message/destination.ts";
import { BrokerError } from "../../message/errors.ts";
import { MAX_PRIORITY, type Message } from "../../message/message.ts";
import { handOver } from "../queue/hand-over.ts";
import type { Limits } from "../queue/limits.ts";
import type { Queue } from "../queue/queue.ts";
import type { Store } from "../store.ts";
import { EVENT } from "../trace/events.ts";
import type { ClientLabel } from "../trace/labels.ts";
import type { Trace } from "../trace/trace.ts";
import type { Duplicates } from "./duplicates.ts";
import type { HostContext } from "./host-context.ts";
import type { Planner } from "./planner.ts";
import { type Posting, post } from "./posting.ts";
import { startRecurrence } from "./recurrence.ts";
import type { Retained } from "./retained.ts";
import { hasPassedSchemas } from "./schema-checks.ts";
import type { Sequences } from "./sequences.ts";
import type { Targets } from "./targets.ts";

/** One send, and all the places that it goes to. */
export interface Route {
  readonly message: Message;
  readonly postings: readonly Posting[];
}

export interface RouterParts {
  readonly targets: Targets;
  readonly planner: Planner;
  readonly duplicates: Duplicates;
  readonly sequences: Sequences;
  readonly retained: Retained;
}

/** A send in steps: choose the queues, see whether there is room, and only then change anything. */
export class Router {
  readonly #context: HostContext;
  readonly #parts: RouterParts;
  readonly #warnedOfShare = new WeakSet<Queue>();
  readonly #blockers = new WeakMap<() => void, Limits | Store>();

  constructor(context: HostContext, parts: RouterParts) {
    this.#context = context;
    this.#parts = parts;
  }

  get vhost(): string {
    return this.#context.vhost;
  }

  get trace(): Trace {
    return this.#context.trace;
  }

  /** Gives a new message its id, and checks it. */
  stamp(message: Message, sender: ClientLabel, isInTransaction: boolean): void {
    const { store, scheduler, settings } = this.#context;
    message.id = store.nextId();
    message.receivedAt = scheduler.timeOfTurn;
    this.trace.sent(message, sender, isInTransaction);
    if (message.sizeBytes > settings.maxMessageBytes) {
      throw new BrokerError(
        "MESSAGE_TOO_LARGE",
        `The message has ${message.sizeBytes} bytes, and the limit is ${settings.maxMessageBytes} (limits.messageSize).`,
      );
    }
    message.priority = Math.max(0, Math.min(MAX_PRIORITY, message.priority | 0));
    if (message.recurrence !== undefined) startRecurrence(message, message.recurrence, message.receivedAt);
  }

  checkTarget(destination: Destination): void {
    this.#parts.targets.checkSendable(destination);
  }

  /** Throws if the message is refused for any of its destinations. */
  checkSend(message: Message, alsoTo: readonly Destination[] | undefined): void {
    const { targets } = this.#parts;
    targets.admits(message, message.destination);
    for (const destination of alsoTo ?? []) targets.admits(message, destination);
  }

  route(message: Message, alsoTo: readonly Destination[] | undefined, publisher: string | undefined): Route {
    return { message, postings: this.#isRepeat(message) ? [] : this.#parts.planner.plan(message, alsoTo, publisher) };
  }

  /**
   * `route`, `waitsForRoom` and `post` in one, for the usual send, to which nothing applies that could make it wait.
   * It builds no route, and looks at each queue once. For any other send it changes nothing, and gives `undefined`.
   */
  postIfPlain(message: Message, publisher: string | undefined): boolean | undefined {
    const { store } = this.#context;
    if (!storesNothingElse(message) || message.schemaChecks !== undefined || store.isFull) return undefined;
    const queues = this.#parts.planner.plainQueues(message, publisher);
    if (queues === undefined || queues.length === 0 || !takeWhateverComes(queues, store.spareDiskBytes))
      return undefined;
    const left = handOver(message, queues);
    return left.length > 0 && post(store, message, left, false, false);
  }

  /** For a message that has been routed. Throws if it fails a schema; calls `retry` if that is not known yet. */
  hasPassedSchemas(message: Message, retry: (() => void) | undefined): boolean {
    return message.schemaChecks === undefined || hasPassedSchemas(message, this.#context, retry);
  }

  /** For a send that has been promised. Queues are made again; only a temporary destination can be gone for good. */
  routeRegardless(message: Message, alsoTo: readonly Destination[] | undefined, publisher: string | undefined): Route {
    const { planner, targets } = this.#parts;
    const named = [message.destination, ...(alsoTo ?? [])];
    const left = named.filter((target) => !target.isTemporary || targets.exists(target));
    return { message, postings: planner.planUnchecked(message, left, publisher) };
  }

  #isRepeat(message: Message): boolean {
    const { duplicates, sequences } = this.#parts;
    if (message.sequence !== undefined && sequences.isRepeat(message.sequence)) return true;
    return message.dedupId !== undefined && duplicates.isRepeat(message);
  }

  /**
   * Throws if a queue refuses the routes. If they should wait, it says so, and calls `retry` when it is worth routing
   * them again; with no `retry`, they may go beyond the limits that would block them.
   */
  waitsForRoom(routes: readonly Route[], retry: (() => void) | undefined): boolean {
    const { store } = this.#context;
    const blocker = findBlocker(routes);
    if (retry === undefined) return false;
    if (blocker === undefined && !store.isFull && !this.#crowdsOthersOut(routes)) return false;
    (blocker ?? store).whenRoom(retry);
    this.#blockers.set(retry, blocker ?? store);
    return true;
  }

  /** As `waitsForRoom`, heeding only the queues' own limits. */
  waitsForQueues(routes: readonly Route[], retry: () => void): boolean {
    const blocker = findBlocker(routes);
    if (blocker === undefined) return false;
    blocker.whenRoom(retry);
    this.#blockers.set(retry, blocker);
    return true;
  }

  /** For a route that a full queue has refused: the queues that ask for it keep the message as a dead letter. */
  buryRefused({ postings }: Route): void {
    const { store, host } = this.#context;
    for (const { message, queues } of postings) {
      for (const queue of queues) {
        if (!queue.rules?.deadLettersRefused || !queue.limits?.exceeds(1, message.sizeBytes)) continue;
        this.#context.advisories.deadLettered(queue, message, "queue-full");
        store.atomically(() => host.bury(queue, message, { reason: "queue-full" }));
        queue.counters.deadLettered++;
      }
    }
  }

  /** Lets go of a `retry`, and so of the connection behind it. Returns whether it was still waiting. */
  stopWaiting(retry: () => void): boolean {
    return this.#blockers.get(retry)?.stopWaiting(retry) === true;
  }

  /** Whether the routes would wait for more than a disk that is behind. Throws if a queue refuses them. */
  lacksRoom(routes: readonly Route[]): boolean {
    return findBlocker(routes) !== undefined || this.#context.store.alarms.length > 0 || this.#crowdsOthersOut(routes);
  }

  /** Applies the route, all of it or none, and returns whether its confirm has to wait for a sync. */
  post({ message, postings }: Route, afterSync: boolean): boolean {
    const { store } = this.#context;
    const only = postings.length === 1 ? postings[0] : undefined;
    if (only !== undefined && storesNothingElse(message) && isOneRecord(only)) {
      if (!reachesSomebody(only)) this.trace.ofSend(EVENT.unrouted, message);
      return post(store, only.message, only.queues, afterSync, only.isDeadLetter === true);
    }
    store.atomically(() => {
      const isTaken = this.#postAll(message, postings, afterSync);
      message.onRouted?.(message, isTaken);
    });
    // That goes for a repeat too, whose original may not be durable yet.
    return message.durable;
  }

  // A queue may hold as much as is still free, so one that nobody reads stops at half, and two at a third each.
  #crowdsOthersOut(routes: readonly Route[]): boolean {
    const { spareDiskBytes } = this.#context.store;
    for (const { postings } of routes) {
      for (const { queues } of postings) {
        for (const queue of queues) {
          if (queue.table.sizeBytes > spareDiskBytes && this.#isHeldToItsShare(queue)) return true;
        }
      }
    }
    return false;
  }

  /** A subscriber that is too slow is dealt with by its topic's policy, and does not hold up the publisher. */
  #isHeldToItsShare(queue: Queue): boolean {
    if (queue.limits?.holdsSendersBack === false) return false;
    if (!this.#warnedOfShare.has(queue)) {
      const fields = { destination: queue.destination.key, bytes: queue.table.sizeBytes };
      this.#context.logger.warn("A queue holds more than the disk has left, so its producers are held back", fields);
      this.#warnedOfShare.add(queue);
    }
    return true;
  }

  /** Returns whether a queue has the message. */
  #postAll(sent: Message, postings: readonly Posting[], afterSync: boolean): boolean {
    const { duplicates, sequences, retained } = this.#parts;
    if (this.#isRepeat(sent)) {
      duplicates.dropped++;
      this.trace.ofSend(EVENT.duplicate, sent);
      return true;
    }
    if (!postings.some(reachesSomebody)) this.trace.ofSend(EVENT.unrouted, sent);
    if (sent.sequence !== undefined) sequences.remember(sent, sent.sequence);
    if (sent.dedupId !== undefined) duplicates.remember(sent, sent.dedupId);
    // Those that store nothing may come first, and have to wait for the others' sync.
    if (sent.durable && postings.length > 1) this.#context.store.touch();
    for (const { message, queues, keptUnder, clearsRetained, isDeadLetter = false } of postings) {
      if (clearsRetained) retained.clear(message.destination);
      const published = keptUnder === undefined ? message : retained.keep(message, keptUnder);
      post(this.#context.store, published, queues, afterSync || message.durable, isDeadLetter);
    }
    return postings.some(reachesSomebody);
  }
}

function reachesSomebody({ queues, isDeadLetter }: Posting): boolean {
  return queues.length > 0 && !isDeadLetter;
}

function storesNothingElse({ dedupId, sequence, onRouted }: Message): boolean {
  return dedupId === undefined && sequence === undefined && onRouted === undefined;
}

function takeWhateverComes(queues: readonly Queue[], spareDiskBytes: number): boolean {
  for (let index = 0; index < queues.length; index++) {
    const { limits, policy, table } = queues[index] as Queue;
    if (limits?.holdsSendersBack || policy.ttl !== Number.POSITIVE_INFINITY || table.sizeBytes > spareDiskBytes)
      return false;
  }
  return true;
}

// The lifetime that a queue gives a message is a record of its own, which a crash must not part from it.
function isOneRecord({ keptUnder, clearsRetained, queues }: Posting): boolean {
  for (const { policy } of queues) if (policy.ttl !== Number.POSITIVE_INFINITY) return false;
  return keptUnder === undefined && !clearsRetained;
}

function findBlocker(routes: readonly Route[]): Limits | undefined {
  let demands: Map<Limits, { messages: number; bytes: number }> | undefined;
  for (const { postings } of routes) {
    for (const { message, queues, isDeadLetter } of postings) {
      for (const queue of queues) {
        const { limits } = queue;
        if (limits === undefined || !limits.holdsSendersBack || isDeadLetter) continue;
        demands ??= new Map();
        const { messages, bytes } = demands.get(limits) ?? { messages: 0, bytes: 0 };
        const replaced = queue.lastValues?.waitingWith(message.lastValueKey);
        const moreBytes = message.sizeBytes - (replaced?.sizeBytes ?? 0);
        demands.set(limits, { messages: messages + (replaced ? 0 : 1), bytes: bytes + moreBytes });
      }
    }
  }
  if (demands === undefined) return undefined;
  // Every queue is asked, since one that refuses decides the matter whatever the others say.
  const blockers = [...demands].filter(([limits, { messages, bytes }]) => limits.blocks(messages, bytes));
  return blockers[0]?.[0];
}
