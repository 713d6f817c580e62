import { Destination } from "../../message/destination.ts";
import { BrokerError } from "../../message/errors.ts";
import { NETWORK_ADDRESS } from "../api/tunnel.ts";
import type { EntryTable } from "../entries/entry-table.ts";
import { Queue } from "../queue/queue.ts";
import type { OutboxDefinition } from "./definitions.ts";
import type { HostContext } from "./host-context.ts";

/** Followed by the virtual host's name: what is remembered of the other brokers in its network. */
export const NETWORK_SPACE_PREFIX = "network ";

/** For each linked broker, the messages that are pinned to the link until that broker has them. */
export class Outboxes {
  readonly byNeighbour = new Map<string, Queue>();
  readonly #context: HostContext;

  constructor(context: HostContext) {
    this.#context = context;
  }

  open(neighbour: string): Queue {
    const definition: OutboxDefinition = { type: "outbox", vhost: this.#context.vhost, neighbour };
    return this.byNeighbour.get(neighbour) ?? this.adopt(definition, this.#context.store.createTable(definition));
  }

  adopt({ neighbour }: OutboxDefinition, table: EntryTable): Queue {
    const { host, policies, store } = this.#context;
    // The neighbour drops whatever has a position that it has seen. The journal does not know those of non-persistent
    // messages, nor a restored backup the later ones; but no id comes twice, and each message here uses one up.
    table.nextPosition = Math.max(table.nextPosition, store.nextId());
    const destination = new Destination("queue", [NETWORK_ADDRESS, neighbour]);
    const setup = { host, destination, table, policy: policies.internal, role: "outbox", isUnshared: true } as const;
    const queue = new Queue(this.#context, setup);
    this.byNeighbour.set(neighbour, queue);
    return queue;
  }

  delete(neighbour: string): void {
    this.byNeighbour.get(neighbour)?.delete(new BrokerError("DESTINATION_DELETED", "The link was deleted."));
    this.byNeighbour.delete(neighbour);
  }
}
