import { createHash } from "node:crypto";
import { setMaxListeners } from "node:events";
import { ownQueue } from "../config/routes/layout.ts";
import type { Json, Logger, Scheduler } from "../core/api/index.ts";
import type { SchemaValidator } from "../core/routing/schema-checks.ts";
import type { CoreSession } from "../core/session/session.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { MessageFormat } from "../message/content.ts";
import type { Destination } from "../message/destination.ts";
import { BrokerError, quote } from "../message/errors.ts";
import type { Message } from "../message/message.ts";
import { parseDestination } from "../message/parse-destination.ts";
import { Composer, type Content } from "./content.ts";
import type { Draft, EndpointContext, Receipt, Sink, SourceContext } from "./endpoints/endpoint.ts";
import { causeOf } from "./failures.ts";
import { type Computation, Run, type Services } from "./flow.ts";
import { withMessages } from "./intake.ts";
import type { Mounts } from "./mounts.ts";
import type { Plan } from "./plan.ts";
import { Poster } from "./poster.ts";
import { Requests } from "./requests.ts";
import { RouteState, unlessStopped } from "./state.ts";
import type { Tally } from "./status.ts";

const SOURCE_NAME = "from";

export interface ShiftParts {
  readonly host: VirtualHost;
  readonly session: CoreSession;
  readonly plan: Plan;
  readonly tally: Tally;
  readonly mounts: Mounts;
  readonly format: MessageFormat;
  readonly schemas: SchemaValidator;
  readonly logger: Logger;
  brokerId(): string;
}

/** What a route's steps and endpoints are given, for as long as one session of the core lasts. */
export class Shift implements Services {
  readonly composer: Composer;
  readonly poster: Poster;
  readonly state: RouteState;
  readonly signal: AbortSignal;
  readonly #parts: ShiftParts;
  readonly #scheduler: Scheduler;
  readonly #requests: Requests;
  readonly #sinks = new Map<string, Sink>();

  constructor(parts: ShiftParts, signal: AbortSignal) {
    const { store, scheduler, vhost } = parts.host.context;
    setMaxListeners(0, signal);
    // It is stored now, so that no crash can take it back once an id has been made of it.
    parts.brokerId();
    this.#parts = parts;
    this.#scheduler = scheduler;
    this.signal = signal;
    this.composer = new Composer(parts.format, this.now);
    this.poster = new Poster(store, parts.session);
    this.state = new RouteState(store, vhost, parts.plan.route.name);
    this.#requests = new Requests(parts.session, this.composer);
    for (const [ownName, { target }] of parts.plan.endpoints) {
      const { computations } = parts.plan;
      const { from } = parts.plan.route.settings;
      const context = {
        ...this.#contextFor(ownName, ownQueue(parts.plan.route.name, ownName)),
        from: typeof from === "string" ? parseDestination(from) : undefined,
        compileValue: (setting: Parameters<typeof computations.value>[0]) => this.#alone(computations.value(setting)),
        compileExpression: (setting: Parameters<typeof computations.expression>[0]) =>
          this.#alone(computations.expression(setting)),
      };
      this.#sinks.set(ownName, target.open(context));
    }
  }

  readonly now = (): number => this.#scheduler.now();

  readonly pause = async (ms: number): Promise<void> => {
    let timer: ReturnType<Scheduler["after"]> | undefined;
    await unlessStopped(this.signal, (resolve) => {
      timer = this.#scheduler.after(ms, resolve);
    }).catch(() => timer?.cancel());
  };

  async within<Result>(ms: number, what: string, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const limit = new AbortController();
    const stop = (): void => limit.abort(this.signal.reason);
    this.signal.throwIfAborted();
    this.signal.addEventListener("abort", stop);
    const timer = this.#scheduler.after(ms, () =>
      limit.abort(new BrokerError("TIMEOUT", `${what} took more than ${ms} ms.`)),
    );
    try {
      return await Promise.race([unlessStopped(limit.signal, () => {}) as Promise<never>, work(limit.signal)]);
    } finally {
      timer.cancel();
      this.signal.removeEventListener("abort", stop);
    }
  }

  faultIn(schema: string, { body }: Content): Promise<string | undefined> {
    return this.#parts.schemas.faultIn(schema, body);
  }

  stateOf(ownName: string) {
    return this.state.of(ownName, this.signal);
  }

  request(message: Message, to: Destination, timeoutMs: number): Promise<Message> {
    // The route still has the original, and nobody should work on this once it has been given up.
    const envelope = { destination: to, durable: false, expiresAt: this.now() + timeoutMs, deliverAt: 0 };
    const request = Object.assign(message.withBytes(message.bytes), envelope, {
      dedupId: undefined,
      lastValueKey: undefined,
    });
    return this.within(timeoutMs, `The reply from ${quote(to.key)}`, (signal) =>
      this.#requests.ask(request, (sent) => this.poster.post([sent], () => {}, signal), signal),
    );
  }

  async call(ownName: string, message: Message, timeoutMs: number, id: string): Promise<Receipt["reply"]> {
    const receipt = await this.within(timeoutMs, "The reply", (signal) =>
      this.sinkNamed(ownName).deliver(message, { id, wantsReply: true, signal }),
    );
    if (receipt?.reply === undefined) throw new BrokerError("REQUEST_FAILED", "The endpoint gives no reply.");
    return receipt.reply;
  }

  /** For a message in the endpoint's own queue, where it has an id to itself. */
  deliver(ownName: string, message: Message): Promise<Receipt | undefined> {
    const id = `${this.#parts.brokerId().slice(0, 13)}-${message.id}`;
    return this.sinkNamed(ownName).deliver(message, { id, wantsReply: false, signal: this.signal });
  }

  // One message may be in several queues, and a topic's is in each route's subscription.
  idFor(place: string, { deliveries: [taken], part }: Run): string {
    const origin = JSON.stringify([this.#parts.brokerId(), taken?.queueId, taken?.messageId, place, part]);
    return createHash("sha256").update(origin).digest("hex").slice(0, 32);
  }

  sinkNamed(ownName: string): Sink {
    return this.#sinks.get(ownName) as Sink;
  }

  sourceContext(): SourceContext {
    const { host, plan } = this.#parts;
    const queue = ownQueue(plan.route.name);
    const place = { store: host.context.store, composer: this.composer, queue, signal: this.signal };
    const store = (state: Readonly<Record<string, Json | undefined>>) => () => {
      for (const [key, value] of Object.entries(state)) this.state.apply({ ownName: SOURCE_NAME, key, value });
    };
    return {
      ...this.#contextFor(SOURCE_NAME, queue),
      accept: (drafts, state = {}) =>
        withMessages(drafts, place, async (messages) => {
          await this.poster.post(messages, store(state), this.signal);
          return messages.map(({ id }) => String(id));
        }),
      request: (draft: Draft, timeoutMs, callerLeft) =>
        withMessages([draft], place, ([message]) =>
          this.within(timeoutMs, "The reply", (timedOut) => {
            const signal = AbortSignal.any([timedOut, callerLeft]);
            if (host.duplicates.isRepeat(message as Message)) {
              throw new BrokerError(
                "IN_USE",
                "A request with this id has been taken already, and its reply is not kept.",
              );
            }
            return this.#requests.ask(message as Message, (sent) => this.poster.post([sent], () => {}, signal), signal);
          }),
        ),
    };
  }

  #contextFor(ownName: string, queue: Destination): EndpointContext {
    const { host, plan, tally, mounts, logger } = this.#parts;
    const { name: route, vhost } = plan.route;
    const { signal, composer, pause } = this;
    return {
      route,
      vhost,
      queue,
      signal,
      logger,
      composer,
      pause,
      scheduler: this.#scheduler,
      state: this.stateOf(ownName),
      maxMessageBytes: host.context.settings.maxMessageBytes,
      mount: (path, handle) => mounts.add(path, { vhost, handle }, signal),
      report: (trouble) =>
        signal.aborted || tally.setTrouble(ownName, trouble === undefined ? undefined : causeOf(trouble)),
    };
  }

  #alone(computation: Computation<unknown>): (message: Message) => Promise<unknown> {
    return async (message) => computation.of(message, new Run(this, []));
  }
}
