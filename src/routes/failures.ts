import type { RouteSettings } from "../config/routes/route-schema.ts";
import { backOffMs } from "../core/queue/delays.ts";
import type { QueueDelivery } from "../core/session/delivery.ts";
import { BrokerError, quote } from "../message/errors.ts";
import type { Message } from "../message/message.ts";
import { RouteFailure } from "./failure.ts";
import { Run } from "./flow.ts";
import type { Poster } from "./poster.ts";
import type { Tally } from "./status.ts";
import { sendReply } from "./steps/sending.ts";

/** On a reply, in place of an answer, as the TypeScript client has it. */
export const ERROR_PROPERTY = "x-error";
const MAX_ERROR_LENGTH = 2000;

/** A schema, a control or a size refuses the same message every time. */
function isRefusedForGood(error: unknown): boolean {
  return error instanceof BrokerError && (error.code === "INVALID_MESSAGE" || error.code === "MESSAGE_TOO_LARGE");
}

export function causeOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).slice(0, MAX_ERROR_LENGTH);
}

/** Has a message tried again, or dead-lettered with its route, step and error. */
export class Failures {
  readonly #name: string;
  readonly #settings: RouteSettings;
  readonly #poster: Poster;
  readonly #tally: Tally;

  constructor(name: string, settings: RouteSettings, poster: Poster, tally: Tally) {
    this.#name = name;
    this.#settings = settings;
    this.#poster = poster;
    this.#tally = tally;
  }

  add(error: unknown, run: Run, message: Message | undefined): void {
    const { maxDeliveries, redelivery } = this.#settings;
    const { isFinal = isRefusedForGood(error), retryAfterMs = 0 } = error instanceof RouteFailure ? error : {};
    const cause = causeOf(error);
    const description = `Route ${quote(this.#name)} failed at ${run.step}: ${cause}`;
    const details = { "x-dead-route": this.#name, "x-dead-step": run.step, "x-dead-error": cause };
    this.#tally.failed(description);
    for (const delivery of run.deliveries as QueueDelivery[]) {
      const { queue } = delivery.tap;
      const attempts = (queue.find(delivery.position)?.attempts ?? 0) + 1;
      const isSpent = typeof maxDeliveries === "number" && attempts >= maxDeliveries;
      // A queue that has nowhere to put dead letters would drop it, which only its own limit may decide.
      const givesUp = queue.policy.deadLetter !== undefined && (isFinal || isSpent);
      const delayMs = Math.max(backOffMs(redelivery, attempts), retryAfterMs);
      delivery.fail({
        description,
        details,
        delayMs,
        givesUp: givesUp ? (isFinal ? "rejected" : "max-deliveries") : undefined,
      });
      if (!givesUp && attempts < queue.policy.maxDeliveries) continue;
      this.#tally.deadLettered++;
      if (message?.id === delivery.messageId) this.#tellRequester(message, run, description);
    }
  }

  /** It is only a courtesy, so it neither waits nor fails. */
  #tellRequester(request: Message, { services }: Run, description: string): void {
    const run = new Run(services, []);
    const ignore = (): void => {};
    try {
      sendReply(request, run, { content: { body: "" }, properties: { [ERROR_PROPERTY]: description } });
      for (const send of run.sends) this.#poster.stamp(send);
      if (!this.#poster.tryToPost(run.sends, ignore, ignore)) this.#poster.stopWaiting(ignore);
    } catch {}
  }
}
