import { exchangeAddressOf, exchangeDestination } from "../../message/exchange-address.ts";
import type { Message } from "../../message/message.ts";
import type { Value } from "../../message/value.ts";
import type { Death } from "../queue/dead-reason.ts";
import type { Queue } from "../queue/queue.ts";
import type { DeadLetterExchange } from "../queue/queue-setup.ts";
import { EVENT } from "../trace/events.ts";
import { asDeadLetter } from "./dead-letter.ts";
import { deathHeaders, MAX_DEATHS, routingKeysOf } from "./death-history.ts";
import type { HostContext } from "./host-context.ts";
import type { Planner } from "./planner.ts";
import { post } from "./posting.ts";
import { shapedFor } from "./shaping.ts";

/** Sends the dead letters of declared queues through the exchanges that they name. */
export class DeadLetterExchanges {
  readonly #context: HostContext;
  readonly #planner: Planner;
  readonly #warnedOf = new WeakSet<Queue>();

  constructor(context: HostContext, planner: Planner) {
    this.#context = context;
    this.#planner = planner;
  }

  bury(queue: Queue, { exchange, key }: DeadLetterExchange, message: Message, death: Death): void {
    const { store, scheduler } = this.#context;
    const at = scheduler.now();
    const origin = queue.destination;
    const headers: Map<string, Value | undefined> = deathHeaders(
      message,
      exchangeAddressOf(origin).key,
      death.reason,
      at,
    );
    if (key !== undefined) headers.set("CC", undefined);
    const [first = "", ...others] = key === undefined ? routingKeysOf(message) : [key];
    const letter = asDeadLetter(message, exchangeDestination(exchange, first), death, { origin, at }, headers);
    const targets = [letter.destination, ...others.map((other) => exchangeDestination(exchange, other))];

    // A round that no consumer has a part in would never end. The headers cannot tell: not every format keeps them.
    const isByConsumer = death.reason === "rejected" || death.reason === "max-deliveries";
    const diedIn = isByConsumer ? [] : [...(message.diedIn ?? []), origin.key];
    letter.diedIn = diedIn.length === 0 ? undefined : diedIn;
    const reached = new Set(targets.flatMap((target) => this.#planner.existingQueuesAt(target, letter)));
    const queues = [...reached].filter(({ destination }) => !diedIn.includes(destination.key));

    if (queues.length === 0 || diedIn.length > MAX_DEATHS) {
      queue.trace.ofSend(EVENT.unrouted, letter);
      this.#noteDropped(
        queue,
        exchange,
        reached.size === 0 ? "no queue is bound for it" : "it would go round for ever",
      );
      return;
    }
    const asItIs: Queue[] = [];
    for (const target of queues) {
      const shaped = shapedFor(target, letter);
      if (shaped === letter) asItIs.push(target);
      else post(store, shaped, target.alone, false, true);
    }
    post(store, letter, asItIs, false, true);
  }

  #noteDropped(queue: Queue, exchange: string, cause: string): void {
    queue.counters.dropped++;
    if (this.#warnedOf.has(queue)) return;
    this.#warnedOf.add(queue);
    this.#context.logger.warn("A dead letter was dropped by its exchange; later ones are only counted", {
      destination: queue.destination.key,
      exchange,
      cause,
    });
  }
}
