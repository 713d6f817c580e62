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
import { type Delivery, describeFailure, MAX_FAILURE_LENGTH } from "./delivery.ts";
import { ReceivedMessage } from "./received-message.ts";
import type { Receiver } from "./receiver.ts";
import type { Source } from "./source.ts";

const MAX_CONCURRENCY = 100_000;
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
  readonly #running = new Map<Message, Promise<void>>();
  readonly #handlersEnded: Promise<PromiseSettledResult<void>[]>;
  #averageMs: number | undefined;

  constructor(services: Services, source: Source, handler: Handler<unknown>, options: ProcessOptions) {
    const { delay = "1s", multiplier = 2, max = "1m" } = options.backoff ?? {};
    if (typeof handler !== "function") throw wrongArgument("A handler", "a function", handler);
    if (!(multiplier >= 1)) throw wrongArgument("The option backoff.multiplier", "a number from 1", multiplier);
    const prefetch = optionalWhole("prefetch", options.prefetch, 0, 1_000_000);
    this.#services = services;
    this.#handler = handler;
    this.#concurrency = optionalWhole("concurrency", options.concurrency, 1, MAX_CONCURRENCY) ?? 1;
    const backoff = { delay: parseDuration(delay), multiplier, max: parseDuration(max) };
    this.#isPrefetchFixed = prefetch !== undefined;
    this.#receiver = services.receivers().open(source, Number.POSITIVE_INFINITY, options.signal);
    this.#receiver.backoff = backoff;
    this.#receiver.setPrefetch(prefetch ?? 0);
    services.workers.add(this);
    const loops = Array.from({ length: this.#concurrency }, () => this.#work());
    this.#handlersEnded = Promise.allSettled(loops).finally(() => services.workers.delete(this));
    this.closed = optional(this.#run());
  }

  async close(): Promise<void> {
    await this.#receiver.stop();
    await this.closed.catch(ignore);
  }

  /** As `close`, but it does not wait for the broker. */
  finishHandlers(): Promise<unknown> {
    void this.#receiver.stop();
    return this.#handlersEnded;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #run(): Promise<void> {
    const ends = await this.#handlersEnded;
    await this.#receiver.detachIfDone();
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
      const done = this.#handle(message, ReceivedMessage.deliveryOf(message) as Delivery);
      this.#running.set(message, done);
      await done;
      this.#running.delete(message);
      if (!this.#isPrefetchFixed) this.#fetchAhead(performance.now() - startedAt);
    }
  }

  async #handle(message: Message, delivery: Delivery): Promise<void> {
    try {
      if (message.redelivered) await this.#groupIsFree(message);
      await (message.replyTo === undefined ? this.#handler(message) : this.#answer(message, message.replyTo));
      if (!delivery.isSettled) void delivery.ack();
    } catch (error) {
      delivery.fail(error, message.deliveryCount);
    }
  }

  /** The broker sends a group's messages one at a time, but does not know of a handler from before a lost connection. */
  #groupIsFree({ group }: Message): Promise<unknown> {
    const earlier = group === undefined ? [] : [...this.#running].filter(([other]) => other.group === group);
    return Promise.all(earlier.map(([, done]) => done));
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
        message = describeFailure(error),
        code,
      } = error instanceof Error ? (error as BrokerError) : ({} as Partial<BrokerError>);
      await reply({ name, message, code }, { [ERROR_PROPERTY]: message.slice(0, MAX_FAILURE_LENGTH) });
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
