import { BrokerError } from "../../message/errors.ts";
import { parseDestination } from "../../message/parse-destination.ts";
import { parseDuration } from "../../message/units.ts";
import { resolveName } from "../address.ts";
import type { Handler, ProcessOptions, Worker } from "../api/destinations.ts";
import type { Message, SendOptions } from "../api/message.ts";
import { optionalWhole, wrongArgument } from "../arguments.ts";
import type { Services } from "../destinations.ts";
import { ignore, optional } from "../promises.ts";
import { ERROR_PROPERTY } from "../requests.ts";
import type { Delivery } from "./delivery.ts";
import { ReceivedMessage } from "./received-message.ts";
import type { Receiver } from "./receiver.ts";
import type { Source } from "./source.ts";

const MAX_CONCURRENCY = 100_000;
const MAX_ERROR_LENGTH = 2048;
/** It fetches this much work ahead, so that quick jobs never wait for the broker and slow ones are not hoarded. */
const WORK_AHEAD_MS = 50;
const MAX_AHEAD = 2000;
/** The weight of the latest job in the average time that one takes. */
const SMOOTHING = 1 / 8;

/** Runs a handler on each of a queue's messages, and settles each by how that ends. */
export class QueueWorker implements Worker {
  readonly closed: Promise<void>;
  readonly #services: Services;
  readonly #receiver: Receiver;
  readonly #handler: Handler<unknown>;
  readonly #concurrency: number;
  readonly #isPrefetchFixed: boolean;
  readonly #backoff: { readonly delay: number; readonly multiplier: number; readonly max: number };
  #averageMs: number | undefined;

  constructor(services: Services, source: Source, handler: Handler<unknown>, options: ProcessOptions) {
    const { delay = "1s", multiplier = 2, max = "1m" } = options.backoff ?? {};
    if (typeof handler !== "function") throw wrongArgument("A handler", "a function", handler);
    if (!(multiplier >= 1)) throw wrongArgument("The option backoff.multiplier", "a number from 1", multiplier);
    const prefetch = optionalWhole("prefetch", options.prefetch, 0, 1_000_000);
    this.#services = services;
    this.#handler = handler;
    this.#concurrency = optionalWhole("concurrency", options.concurrency, 1, MAX_CONCURRENCY) ?? 1;
    this.#backoff = { delay: parseDuration(delay), multiplier, max: parseDuration(max) };
    this.#isPrefetchFixed = prefetch !== undefined;
    this.#receiver = services.receivers().open(source, Number.POSITIVE_INFINITY, options.signal);
    this.#receiver.setPrefetch(prefetch ?? 0);
    services.workers.add(this);
    this.closed = optional(this.#run());
  }

  async close(): Promise<void> {
    await this.#receiver.stop();
    await this.closed.catch(ignore);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #run(): Promise<void> {
    const ends = await Promise.allSettled(Array.from({ length: this.#concurrency }, () => this.#work()));
    await this.#receiver.detachIfDone();
    this.#services.workers.delete(this);
    const failure = ends.find((end) => end.status === "rejected");
    if (failure === undefined) return;
    this.#services.events.emit("error", failure.reason);
    throw failure.reason;
  }

  async #work(): Promise<void> {
    for (;;) {
      const message = await this.#receiver.take(Number.POSITIVE_INFINITY);
      if (message === undefined) return;
      const startedAt = performance.now();
      await this.#handle(message, ReceivedMessage.deliveryOf(message) as Delivery);
      if (!this.#isPrefetchFixed) this.#fetchAhead(performance.now() - startedAt);
    }
  }

  async #handle(message: Message, delivery: Delivery): Promise<void> {
    try {
      await (message.replyTo === undefined ? this.#handler(message) : this.#answer(message, message.replyTo));
      if (!delivery.isSettled) void delivery.ack();
    } catch (error) {
      const { delay, multiplier, max } = this.#backoff;
      const delayMs = Math.round(Math.min(max, delay && delay * multiplier ** (message.deliveryCount - 1)));
      if (!delivery.isSettled) void delivery.retry({ description: String(error).slice(0, MAX_ERROR_LENGTH), delayMs });
    }
  }

  /** An error is the caller's to deal with, so the request is not tried again. */
  async #answer(request: Message, replyTo: string): Promise<void> {
    const destination = parseDestination(replyTo);
    const correlationId = request.correlationId ?? request.messageId;
    const reply = async (body: unknown, properties?: SendOptions["properties"]): Promise<void> => {
      const options = { correlationId, properties, persistent: request.persistent && !destination.isTemporary };
      await this.#services.send(resolveName(destination.kind, replyTo), body, options).catch(unlessCallerHasGone);
    };
    try {
      await reply(await this.#handler(request));
    } catch (error) {
      const {
        name = "Error",
        message = String(error),
        code,
      } = error instanceof Error ? (error as BrokerError) : ({} as Partial<BrokerError>);
      await reply({ name, message, code }, { [ERROR_PROPERTY]: message.slice(0, MAX_ERROR_LENGTH) });
    }
  }

  #fetchAhead(tookMs: number): void {
    this.#averageMs = (this.#averageMs ?? tookMs) * (1 - SMOOTHING) + tookMs * SMOOTHING;
    this.#receiver.setPrefetch(Math.min(MAX_AHEAD, Math.floor((this.#concurrency * WORK_AHEAD_MS) / this.#averageMs)));
  }
}

function unlessCallerHasGone(error: unknown): void {
  if (!(error instanceof BrokerError && error.code === "NOT_FOUND")) throw error;
}
