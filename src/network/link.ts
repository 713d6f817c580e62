import { NETWORK_ADDRESS, type Scheduler, type Timer, type TunnelEnd } from "../core/api/index.ts";
import type { Logger } from "../core/logger.ts";
import type { Guard } from "../core/session/guard.ts";
import { Destination } from "../message/destination.ts";
import { BrokerError } from "../message/errors.ts";
import { describeError } from "../system/describe-error.ts";
import { canCross, type Filter, isForReplies } from "./filter.ts";
import {
  BODY_PIECE,
  CONTROL,
  type Control,
  type ControlOf,
  FrameJoiner,
  PARCELS,
  readControl,
  violation,
  writeControl,
  writeFrame,
} from "./frames.ts";
import type { Inbound } from "./inbound.ts";
import { PING_MS, SILENT_PINGS } from "./limits.ts";
import type { Outbound } from "./outbound.ts";

export const NETWORK_QUEUE = new Destination("queue", [NETWORK_ADDRESS]);

export type Hello = ControlOf<"hello">;

export interface LinkOwner {
  readonly realTime: Scheduler;
  readonly logger: Logger;
  /** For all that is not the link's own business. It throws to end the link. */
  heard(link: Link, frame: Control): void;
  beforeSending(): void;
  ended(link: Link, cause: BrokerError | undefined): void;
}

export interface LinkSetup {
  readonly toPeer: TunnelEnd;
  readonly address: string;
  /** For one that the other broker has dialled: its login's permissions. */
  readonly guard?: Guard;
  /** For one that this broker has dialled. */
  readonly onHello?: (hello: Hello) => void;
  readonly onEnd?: (cause: BrokerError | undefined) => void;
}

/** One connection to another broker. */
export class Link implements TunnelEnd {
  readonly setup: LinkSetup;
  hello: Hello | undefined = undefined;
  /** Once both brokers have agreed to it. */
  traffic: { readonly inbound: Inbound; readonly outbound: Outbound } | undefined = undefined;
  readonly #owner: LinkOwner;
  readonly #joiner = new FrameJoiner();
  #filters: readonly Filter[] = [];
  #lastAllowed: Destination | undefined = undefined;
  #timer: Timer;
  #silentPings = 0;
  #hasEnded = false;

  constructor(owner: LinkOwner, setup: LinkSetup) {
    this.#owner = owner;
    this.setup = setup;
    this.#timer = owner.realTime.after(PING_MS, this.#ping);
  }

  get isDialled(): boolean {
    return this.setup.guard === undefined;
  }

  get peer(): Hello {
    if (this.hello === undefined) throw violation("something before its hello");
    return this.hello;
  }

  setFilters(filters: readonly Filter[]): void {
    this.#filters = filters;
    this.#lastAllowed = undefined;
  }

  /** Whether the other broker may send that destination's messages here, or receive them from here. */
  lets(action: "send" | "receive", destination: Destination): boolean {
    if (destination !== this.#lastAllowed) {
      if (!canCross(destination) || !this.#filters.every((filter) => filter.allows(destination))) return false;
      this.#lastAllowed = destination;
    }
    return (this.setup.guard?.allows(action, destination) ?? true) || isForReplies(destination);
  }

  send(frame: Control): void {
    if (!this.#hasEnded) writeControl(this.setup.toPeer, frame);
  }

  sendFrame(kind: number, bytes: Uint8Array): void {
    this.#owner.beforeSending();
    if (!this.#hasEnded) writeFrame(this.setup.toPeer, kind, bytes);
  }

  take(piece: Uint8Array): void {
    this.guarded(() => {
      if (this.traffic !== undefined) this.#silentPings = 0;
      const frame = this.#joiner.add(piece);
      if (frame !== undefined) this.#handle(frame.kind, frame.bytes);
    });
  }

  /** A failure costs this link, and nothing else. */
  guarded(work: () => void): void {
    try {
      if (!this.#hasEnded) work();
    } catch (error) {
      if (error instanceof BrokerError) {
        this.close(error);
        return;
      }
      this.#owner.logger.error("A link ended because of a fault in the broker", { error: describeError(error) });
      this.close(new BrokerError("INTERNAL", "The broker failed to handle a frame; its log says more."));
    }
  }

  /** Ends it from this side. */
  close(cause: BrokerError): void {
    if (this.#hasEnded) return;
    this.end(cause);
    this.setup.toPeer.end(cause);
  }

  end(cause?: BrokerError): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#timer.cancel();
    this.traffic?.inbound.stop();
    this.traffic?.outbound.stop();
    this.#owner.ended(this, cause);
    this.setup.onEnd?.(cause);
  }

  #handle(kind: number, bytes: Uint8Array): void {
    if (kind === CONTROL) {
      const frame = readControl(bytes);
      if (frame.type === "stored") this.traffic?.outbound.stored(frame);
      else if (frame.type !== "ping") this.#owner.heard(this, frame);
    } else if (this.traffic !== undefined && (kind === PARCELS || kind === BODY_PIECE)) {
      this.traffic.inbound.take(kind, bytes);
    } else {
      throw violation(`a frame of kind ${kind} where none is expected`);
    }
  }

  // Counted, not timed: after a pause of this broker's own, what the other has sent meanwhile is still to be read.
  readonly #ping = (): void => {
    this.#timer = this.#owner.realTime.after(PING_MS, this.#ping);
    this.guarded(() => {
      if (++this.#silentPings > SILENT_PINGS) {
        throw new BrokerError("TIMEOUT", `The linked broker has said nothing for ${SILENT_PINGS * PING_MS} ms.`);
      }
      this.setup.guard?.check("manage", NETWORK_QUEUE);
      this.send({ type: "ping" });
    });
  };
}
