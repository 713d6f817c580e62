import { isNamedByBroker } from "../core/routing/reserved.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import { destinationFromKey } from "../message/parse-destination.ts";
import type { OwnNotices } from "./own-notices.ts";

/** Gives each reply queue of the network a likeness here, so that a responder can send to it as to any other. */
export class Mirrors {
  /** In place of a session's. */
  readonly ownerId: number;
  readonly #host: VirtualHost;
  /** By key: how many notices name it. */
  readonly #counts = new Map<string, number>();

  constructor(host: VirtualHost) {
    this.#host = host;
    this.ownerId = host.context.store.nextId();
  }

  announceOwn(notices: OwnNotices): void {
    const { temporaries } = this.#host;
    const retractions = new Map<string, () => void>();
    temporaries.watch((destination, change) => {
      const { key } = destination;
      if (change === "deleted") {
        retractions.get(key)?.();
        retractions.delete(key);
      } else if (temporaries.ownerOf(destination) !== this.ownerId) {
        retractions.set(key, notices.post({ kind: "temporary", destination: key }));
      }
    });
  }

  /** Does nothing for a destination that is neither temporary nor named by a broker. */
  change(key: string, holds: boolean): void {
    const { temporaries, queues } = this.#host;
    const destination = destinationFromKey(key);
    const isNamed = isNamedByBroker(destination);
    if (destination.isPattern || !(destination.isTemporary || isNamed)) return;
    const count = (this.#counts.get(key) ?? 0) + (holds ? 1 : -1);
    if (count > 0) this.#counts.set(key, count);
    else this.#counts.delete(key);

    if (isNamed) {
      const queue = queues.find(destination);
      if (count > 0 && queue === undefined) queues.create(destination, false, this.ownerId);
      else if (count === 0 && queue?.setup.ownerId === this.ownerId) queues.delete(queue);
    } else if (count > 0) {
      temporaries.mirror(destination, this.ownerId);
    } else if (temporaries.ownerOf(destination) === this.ownerId) {
      temporaries.delete(destination, this.ownerId);
    }
  }
}
