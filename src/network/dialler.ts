import type { TlsOptions } from "../client/api/client.ts";
import type { Scheduler, Timer } from "../core/api/index.ts";
import type { Logger } from "../core/logger.ts";
import { BrokerError } from "../message/errors.ts";
import type { DialOptions } from "./dial.ts";
import type { FilterSettings } from "./filter.ts";
import { NeedlessLink } from "./handshake.ts";
import { hoursTest } from "./hours.ts";
import type { Hello, Link } from "./link.ts";
import type { Neighbours } from "./neighbours.ts";

const MINUTE_MS = 60_000;
const CONNECT_MS = 10_000;
const FIRST_WAIT_MS = 50;
const LONGEST_WAIT_MS = 2000;
/** For what trying again will not mend. */
const WAIT_AFTER_REFUSAL_MS = 10_000;
const REFUSALS = ["UNAUTHORIZED", "DEFINITION_CONFLICT", "NOT_FOUND", "INVALID_ARGUMENT"];

/** One broker, or one group, that is to be linked to. */
export interface PeerSettings extends FilterSettings {
  readonly urls: readonly string[];
  readonly login: DialOptions["login"];
  readonly tls: TlsOptions | undefined;
  readonly hours?: readonly string[] | undefined;
  readonly timeZone?: string | undefined;
}

export interface DiallerContext {
  readonly name: string;
  readonly vhost: string;
  readonly neighbours: Neighbours;
  readonly scheduler: Scheduler;
  readonly realTime: Scheduler;
  readonly logger: Logger;
}

/** Keeps a link to one peer open, during its hours. */
export class Dialler {
  readonly settings: PeerSettings;
  /** Who last answered. */
  peerName: string | undefined = undefined;
  lastError: string | undefined = undefined;
  isInHours = true;
  since: number;
  readonly #context: DiallerContext;
  #attempt: AbortController | undefined = undefined;
  #link: Link | undefined = undefined;
  #timer: Timer | undefined = undefined;
  #hoursTimer: Timer | undefined = undefined;
  #urlIndex = 0;
  #failures = 0;

  constructor(context: DiallerContext, settings: PeerSettings) {
    this.#context = context;
    this.settings = settings;
    this.since = context.scheduler.now();
    if (settings.hours === undefined) this.#dial();
    else this.#keepHours(hoursTest(settings.hours, settings.timeZone), undefined);
  }

  /** The one in use, without its login. */
  get address(): string {
    const { protocol, host } = new URL(this.#url);
    return `${protocol}//${host}`;
  }

  get isItself(): boolean {
    return this.peerName === this.#context.name && this.lastError === undefined;
  }

  stop(cause: BrokerError): void {
    this.#hoursTimer?.cancel();
    this.#hangUp(cause);
  }

  get #url(): string {
    const { urls } = this.settings;
    return urls[this.#urlIndex % urls.length] as string;
  }

  #keepHours(isOpenAt: (time: number) => boolean, wasOpen: boolean | undefined): void {
    const { scheduler } = this.#context;
    const now = scheduler.now();
    const isOpen = isOpenAt(now);
    this.isInHours = isOpen;
    this.#hoursTimer = scheduler.at(now - (now % MINUTE_MS) + MINUTE_MS, () => this.#keepHours(isOpenAt, isOpen));
    if (!isOpen) this.#hangUp(new BrokerError("CLOSED", "It is outside the link's hours."));
    else if (!wasOpen) this.#dial();
  }

  #hangUp(cause: BrokerError): void {
    const attempt = this.#attempt;
    this.#attempt = undefined;
    this.#timer?.cancel();
    attempt?.abort(cause);
    this.#link?.close(cause);
  }

  readonly #dial = (): void => {
    const { name, vhost, neighbours, realTime } = this.#context;
    if (neighbours.byName.get(this.peerName ?? "")?.link !== undefined) {
      this.#timer = realTime.after(LONGEST_WAIT_MS, this.#dial);
      return;
    }
    const attempt = new AbortController();
    const { login, tls } = this.settings;
    const options = { url: this.#url, vhost, containerId: `posthorn-link-${name}`, login, tls, signal: attempt.signal };
    const onEnd = (cause: unknown): void => {
      if (this.#attempt === attempt) this.#ended(cause);
    };
    this.#attempt = attempt;
    this.#timer = realTime.after(CONNECT_MS, () => attempt.abort());
    const connect: Parameters<typeof import("./dial.ts").dial>[1] = (toPeer) => {
      this.#link = neighbours.connect({
        toPeer,
        address: this.address,
        onHello: (hello) => this.#greeted(hello),
        onEnd,
      });
      return this.#link;
    };
    import("./dial.ts").then(({ dial }) => dial(options, connect)).catch(onEnd);
  };

  #greeted({ name }: Hello): void {
    if (name === this.peerName) return;
    this.peerName = name;
    this.#context.neighbours.reviewFilters();
  }

  #ended(cause: unknown): void {
    const { realTime, scheduler, logger } = this.#context;
    const wasUp = this.#link?.traffic !== undefined;
    const reason = cause instanceof Error ? cause.message : "The connection has ended.";
    const isNeedless = cause instanceof NeedlessLink || (cause instanceof BrokerError && cause.code === "IN_USE");
    if (!wasUp && !isNeedless && reason !== this.lastError) {
      logger.warn("A link cannot be opened", { address: this.address, reason });
    }
    this.lastError = isNeedless ? undefined : reason;
    this.#link = undefined;
    this.#timer?.cancel();
    if (this.isItself) return;

    // One that ends as soon as it is up must not be tried as fast as can be.
    if (wasUp && scheduler.now() - this.since > LONGEST_WAIT_MS) this.#failures = 0;
    if (wasUp) this.since = scheduler.now();
    else this.#urlIndex++;
    const isRefused = !wasUp && cause instanceof BrokerError && REFUSALS.includes(cause.code);
    const rounds = Math.floor(this.#failures++ / this.settings.urls.length);
    const waitMs = isRefused ? WAIT_AFTER_REFUSAL_MS : Math.min(FIRST_WAIT_MS * 2 ** rounds, LONGEST_WAIT_MS);
    this.#timer = realTime.after(waitMs * (0.5 + Math.random() / 2), this.#dial);
  }
}
