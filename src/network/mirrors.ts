import { isNamedByBroker } from "../core/routing/reserved.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { Destination } from "../message/destination.ts";
import { destinationFromKey } from "../message/parse-destination.ts";
import type { OwnNotices } from "./own-notices.ts";
import type { Routing } from "./routing.ts";

/** Gives each reply queue of the network a likeness here, so that a responder can send to it as to any other. */
export class Mirrors {
  /** In place of a session's. */
  readonly ownerId: number;
  readonly #host: VirtualHost;
  readonly #routing: Routing;
  /** By key: the member of each notice that names it. */
  readonly #namedBy = new Map<string, string[]>();

  constructor(host: VirtualHost, routing: Routing) {
    this.#host = host;
    this.#routing = routing;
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

  /** A client that has lost its broker may make its temporary destinations again here. */
  vacate(destination: Destination): void {
    const { temporaries } = this.#host;
    const isInReach = this.#namedBy.get(destination.key)?.some((member) => this.#routing.openWayTo(member));
    if (!isInReach && temporaries.ownerOf(destination) === this.ownerId) temporaries.delete(destination, this.ownerId);
  }

  /** Does nothing for a destination that is neither temporary nor named by a broker. */
  change(member: string, key: string, holds: boolean): void {
    const { temporaries, queues } = this.#host;
    const destination = destinationFromKey(key);
    const isNamed = isNamedByBroker(destination);
    if (destination.isPattern || !(destination.isTemporary || isNamed)) return;
    const members = this.#namedBy.get(key) ?? [];
    if (holds) members.push(member);
    else members.splice(members.indexOf(member), 1);
    const count = members.length;
    if (count > 0) this.#namedBy.set(key, members);
    else this.#namedBy.delete(key);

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
