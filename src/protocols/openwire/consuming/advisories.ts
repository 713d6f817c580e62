import type { Session } from "../../../core/api/index.ts";
import type { Destination, DestinationKind } from "../../../message/destination.ts";
import type { Structure } from "../codec/layouts.ts";
import { toWire } from "../format/destinations.ts";
import type { Link } from "../link.ts";

const TOPICS: Record<DestinationKind, string> = {
  queue: "ActiveMQ.Advisory.TempQueue",
  topic: "ActiveMQ.Advisory.TempTopic",
};

export function asksForTemporaries(sources: readonly Destination[]): boolean {
  return sources.every(({ kind, name }) => kind === "topic" && (name === TOPICS.queue || name === TOPICS.topic));
}

/**
 * Tells a client of each temporary destination that comes or goes, without which it would refuse to send there.
 * The news waits for no acknowledgement, so it is always ahead of any message that names the destination.
 */
export class Advisories {
  readonly id: Structure<"ConsumerId">;
  readonly stop: () => void;
  readonly #link: Link;
  /** While the client is not reading. A destination that comes and goes meanwhile leaves nothing. */
  readonly #untold = new Map<string, { readonly destination: Destination; readonly removes: boolean }>();

  constructor(link: Link, session: Session, id: Structure<"ConsumerId">, sources: readonly Destination[]) {
    this.id = id;
    this.#link = link;
    this.stop = session.watchTemporaries((destination, change) => {
      if (!sources.some(({ name }) => name === TOPICS[destination.kind])) return;
      const { key } = destination;
      if (!this.#untold.delete(key)) this.#untold.set(key, { destination, removes: change === "deleted" });
      if (!link.wire.congested) this.flush();
    });
  }

  flush(): void {
    if (this.#untold.size === 0) return;
    for (const { destination, removes } of this.#untold.values()) this.#tell(destination, removes);
    this.#untold.clear();
  }

  #tell(temporary: Destination, removes: boolean): void {
    const { shared } = this.#link;
    const destination = { kind: "Topic", name: TOPICS[temporary.kind] } as const;
    const producerId = { kind: "ProducerId", connection: shared.brokerId(), session: 0, value: 0 } as const;
    const sequence = ++shared.lastDispatch;
    this.#link.write({
      kind: "MessageDispatch",
      consumerId: this.id,
      destination,
      message: {
        kind: "Message",
        producerId,
        destination,
        messageId: { kind: "MessageId", text: null, producerId, sequence, brokerSequence: sequence },
        type: "Advisory",
        dataStructure: { kind: "DestinationInfo", destination: toWire(temporary), removes },
      },
    });
  }
}
