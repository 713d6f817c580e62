import type { Destination } from "../message/destination.ts";
import { BrokerError } from "../message/errors.ts";
import { Forwarder, type ForwarderParts } from "./forwarder.ts";
import type { ControlOf } from "./frames.ts";
import type { Posted } from "./members.ts";
import { labelFor } from "./neighbour.ts";
import type { NoticeOf } from "./notices.ts";

/** One forwarder for each demand that another broker has. */
export class Forwarders {
  readonly #parts: ForwarderParts;
  /** By member and notice. */
  readonly #byDemand = new Map<string, Forwarder>();
  /** By a queue's key, or a subscription's home. */
  readonly #bySource = new Map<string, Set<Forwarder>>();

  constructor(parts: ForwarderParts) {
    this.#parts = parts;
  }

  change(posted: Posted<NoticeOf<"demand">>, holds: boolean): void {
    const { member, text, notice } = posted;
    const key = keyOf(member.name, text);
    const source = notice.queue ?? notice.home ?? "";
    const others = this.#bySource.get(source) ?? new Set();
    const forwarder = holds ? this.#create(posted) : this.#byDemand.get(key);
    if (forwarder === undefined) return;
    if (holds) {
      this.#byDemand.set(key, forwarder);
      this.#bySource.set(source, others.add(forwarder));
      forwarder.review();
      return;
    }
    this.#byDemand.delete(key);
    if (others.delete(forwarder) && others.size === 0) this.#bySource.delete(source);
    forwarder.stop();
  }

  credit(frame: ControlOf<"credit">): void {
    this.#byDemand.get(keyOf(frame.from, frame.demand))?.credit(frame);
  }

  wants(queue: Destination): boolean {
    return this.#bySource.has(queue.key);
  }

  /** With a `home`, only those of that subscription. */
  review(home?: string): void {
    for (const forwarder of home === undefined ? this.#byDemand.values() : (this.#bySource.get(home) ?? [])) {
      forwarder.review();
    }
  }

  stop(): void {
    for (const forwarder of this.#byDemand.values()) forwarder.stop();
  }

  #create(posted: Posted<NoticeOf<"demand">>): Forwarder | undefined {
    const { store, logger } = this.#parts.host.context;
    try {
      return new Forwarder(this.#parts, posted, labelFor(store, posted.member.name));
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      logger.warn("A consumer on another broker cannot be served", {
        broker: posted.member.name,
        reason: error.message,
      });
      return undefined;
    }
  }
}

function keyOf(member: string, text: string): string {
  return JSON.stringify(member) + text;
}
