import type { BridgeUrl } from "../config/bridge-url.ts";
import { HIDDEN } from "../config/secrets.ts";
import type { Logger, Scheduler, Session, SessionListener, SessionOptions } from "../core/api/index.ts";
import type { BrokerError } from "../message/errors.ts";
import { describeError } from "../system/describe-error.ts";
import { Connection, type Ending } from "./connection.ts";
import { subscribe, unsubscribeIfEmpty } from "./local-end.ts";
import { Passage } from "./passage.ts";
import { backOff, type Plan } from "./plan.ts";
import type { BridgeCounts, BridgeStatus } from "./status.ts";
import { Suspicion } from "./suspicion.ts";
import { openSocket } from "./wire.ts";

const MAX_ERROR_LENGTH = 1024;

export interface BridgeContext {
  /** For waits and heartbeats, which keep to real time. */
  readonly scheduler: Scheduler;
  readonly logger: Logger;
  /** The time that messages expire by. */
  now(): number;
  brokerId(): string;
  openSession(options: SessionOptions, listener: SessionListener): Promise<Session>;
}

/** Keeps one bridge connected, along its list of addresses, until it is stopped. */
export class Bridge {
  plan: Plan;
  readonly #context: BridgeContext;
  readonly #counts: BridgeCounts = { forwarded: 0, refused: 0, deadLettered: 0, skipped: 0, connections: 0 };
  readonly #suspicion = new Suspicion();
  #url: BridgeUrl;
  #state: BridgeStatus["state"] = "connecting";
  #since: number;
  #lastError: BridgeStatus["lastError"];
  #lastLogged: string | undefined;
  #session: Session | undefined;
  #connection: Connection | undefined;
  #isStopped = false;
  #running: Promise<void> | undefined;
  #interrupt = (): void => {};

  constructor(plan: Plan, context: BridgeContext) {
    this.plan = plan;
    this.#context = context;
    this.#url = plan.urls[0];
    this.#since = context.now();
  }

  get status(): BridgeStatus {
    const { name, source, target, settings } = this.plan;
    return {
      name,
      vhost: settings.vhost,
      direction: settings.direction,
      url: this.#url.shown,
      from: source.key,
      to: target.key,
      state: this.#state,
      since: this.#since,
      inFlight: this.#connection?.inFlight ?? 0,
      ...this.#counts,
      lastError: this.#lastError,
    };
  }

  sharesSourceWith(other: Plan | undefined): boolean {
    const { source, settings } = this.plan;
    const isSameSide = other?.settings.direction === settings.direction && other.settings.vhost === settings.vhost;
    return isSameSide && other.source.key === source.key;
  }

  start(predecessor: Promise<void> | undefined): void {
    this.#running = this.#run(predecessor);
  }

  async stop(keepsSubscription: boolean): Promise<void> {
    this.#isStopped = true;
    this.#interrupt();
    this.#connection?.finish();
    await this.#running;
    if (!keepsSubscription && this.#readsLocalTopic) await this.#unsubscribe().catch((error) => this.#fail(error));
    this.#session?.close("unseen");
  }

  get #readsLocalTopic(): boolean {
    return this.plan.settings.direction === "out" && this.plan.source.kind === "topic";
  }

  async #run(predecessor: Promise<void> | undefined): Promise<void> {
    // A new source is subscribed to at once. One that the predecessor still reads is refused, and needs nothing.
    if (predecessor !== undefined) await Promise.all([this.#openSession().catch(() => {}), predecessor]);
    let failedRounds = 0;
    while (!this.#isStopped) {
      failedRounds = (await this.#tryEachAddress()) ? 1 : failedRounds + 1;
      if (this.#isStopped) return;
      this.#enter("waiting");
      // Chance keeps the bridges of many brokers from all coming back at one moment.
      await this.#wait(backOff(this.plan, failedRounds) * (1 - Math.random() / 4));
    }
  }

  /** Says whether one of them worked. */
  async #tryEachAddress(): Promise<boolean> {
    for (const url of this.plan.urls) {
      if (this.#isStopped) break;
      this.#url = url;
      this.#enter("connecting");
      try {
        const { cause, hasWorked } = await this.#connect(url);
        if (cause !== undefined) this.#fail(cause);
        if (hasWorked) return true;
      } catch (error) {
        this.#fail(error);
      }
    }
    return false;
  }

  async #connect(url: BridgeUrl): Promise<Ending> {
    const { plan } = this;
    const { scheduler, now, logger } = this.#context;
    const session = await this.#openSession();
    const socket = await openSocket(url, plan);
    if (this.#isStopped || session !== this.#session) {
      socket.destroy();
      return { cause: undefined, hasWorked: false };
    }
    const brokerId = this.#context.brokerId();
    this.#connection = new Connection(socket, url, {
      plan,
      session,
      brokerId,
      scheduler,
      now,
      passage: new Passage(plan, brokerId),
      suspicion: this.#suspicion,
      counts: this.#counts,
      report: (what, cause) => this.#report(what, cause.message),
      onReady: () => {
        this.#counts.connections++;
        this.#lastLogged = undefined;
        this.#enter("connected");
        logger.info("A bridge is connected", { bridge: plan.name, url: url.shown });
      },
    });
    return this.#connection.ended;
  }

  /** It outlasts connections. The trace and the list of connections show its protocol, id and address. */
  async #openSession(): Promise<Session> {
    const { name, urls, settings } = this.plan;
    const remoteAddress = urls.map(({ shown }) => shown).join(", ");
    const closed = (cause: BrokerError): void => {
      this.#session = undefined;
      this.#connection?.end(cause);
    };
    const options = { protocol: "bridge", vhost: settings.vhost, clientId: `bridge:${name}`, remoteAddress };
    this.#session ??= await this.#context.openSession(options, { closed });
    if (this.#readsLocalTopic) subscribe(this.#session, this.plan);
    return this.#session;
  }

  async #unsubscribe(): Promise<void> {
    const { name, source } = this.plan;
    if (await unsubscribeIfEmpty(await this.#openSession(), this.plan, this.#context.scheduler)) return;
    const fields = { clientId: `bridge:${name}`, subscription: source.key };
    this.#context.logger.warn("A bridge is gone, and its subscription is kept because it has messages", fields);
  }

  #wait(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = this.#context.scheduler.after(ms, resolve);
      this.#interrupt = () => {
        timer.cancel();
        resolve();
      };
    });
  }

  #enter(state: BridgeStatus["state"]): void {
    // Attempts and waits are all one outage.
    if (state === "connected" || this.#state === "connected") this.#since = this.#context.now();
    this.#state = state;
  }

  #fail(error: unknown): void {
    this.#report("A bridge is not connected", describeError(error));
  }

  #report(what: string, cause: string): void {
    // Some brokers quote the login that they refuse.
    const password = this.plan.settings.password ?? this.#url.password;
    const message = (password ? cause.replaceAll(password, HIDDEN) : cause).slice(0, MAX_ERROR_LENGTH);
    this.#lastError = { message, at: this.#context.now() };
    if (this.#lastLogged === what + message) return;
    this.#lastLogged = what + message;
    this.#context.logger.warn(what, { bridge: this.plan.name, url: this.#url.shown, error: message });
  }
}
