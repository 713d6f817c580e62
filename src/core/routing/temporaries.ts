import { Destination, type DestinationKind, TEMPORARY_LEVEL } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import type { CoreContext } from "../context.ts";
import type { QueueConsumer } from "../session/consumer.ts";
import type { Queues } from "./queues.ts";

const MAX_PER_SESSION = 100_000;

export type TemporaryWatcher = (destination: Destination, change: "created" | "deleted") => void;

interface Temporary {
  readonly destination: Destination;
  readonly ownerId: number;
  readonly consumers: Set<QueueConsumer>;
}

/** The one registry of a virtual host's temporary destinations, whichever protocol made them. */
export class Temporaries {
  readonly #context: CoreContext;
  readonly #queues: Queues;
  readonly #byKey = new Map<string, Temporary>();
  readonly #watchers = new Set<TemporaryWatcher>();
  readonly #byOwner = new Map<number, Set<Temporary>>();

  constructor(context: CoreContext, queues: Queues) {
    this.#context = context;
    this.#queues = queues;
  }

  create(kind: DestinationKind, ownerId: number): Destination {
    // An id is never used twice, so a reply that outlives its requester cannot reach somebody else.
    const { store, temporaryPrefix = "" } = this.#context;
    const destination = new Destination(kind, [TEMPORARY_LEVEL, temporaryPrefix + store.nextId()]);
    this.#addForClient(destination, ownerId);
    return destination;
  }

  claim(destination: Destination, ownerId: number): void {
    const { key, levels, isTemporary, isPattern } = destination;
    const owner = this.#byKey.get(key)?.ownerId;
    if (owner === ownerId) return;
    if (owner !== undefined) throw new BrokerError("IN_USE", `Another connection has made ${quote(key)}.`);
    if (!isTemporary || isPattern || levels.slice(1).every((level) => /^\d*$/.test(level as string))) {
      const cause =
        "A temporary destination needs a name with no wildcard, and numbers alone are the broker's to give.";
      throw new BrokerError("INVALID_DESTINATION", `${quote(key)} cannot be made. ${cause}`);
    }
    this.#addForClient(destination, ownerId);
  }

  /** For one that another broker has, so that replies can be sent to it from here. */
  mirror(destination: Destination, ownerId: number): void {
    if (!this.has(destination)) this.#add(destination, ownerId);
  }

  ownerOf(destination: Destination): number | undefined {
    return this.#byKey.get(destination.key)?.ownerId;
  }

  watch(watcher: TemporaryWatcher): () => void {
    for (const { destination } of this.#byKey.values()) watcher(destination, "created");
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  #addForClient(destination: Destination, ownerId: number): void {
    if (this.#byOwner.get(ownerId)?.size === MAX_PER_SESSION) {
      const cause = `A connection may have ${MAX_PER_SESSION} temporary destinations. Delete those that are done with.`;
      throw new BrokerError("LIMIT_EXCEEDED", cause);
    }
    this.#add(destination, ownerId);
  }

  #add(destination: Destination, ownerId: number): void {
    const owned = this.#byOwner.get(ownerId) ?? new Set();
    const temporary = { destination, ownerId, consumers: new Set<QueueConsumer>() };
    this.#byKey.set(destination.key, temporary);
    this.#byOwner.set(ownerId, owned.add(temporary));
    if (destination.kind === "queue") this.#queues.create(destination, false, ownerId);
    for (const watcher of this.#watchers) watcher(destination, "created");
  }

  has(destination: Destination): boolean {
    return this.#byKey.has(destination.key);
  }

  checkExists(destination: Destination): void {
    this.#find(destination);
  }

  /** Lets the owner's consumer in, and ends it when the destination ends. */
  admit(destination: Destination, sessionId: number, consumer: QueueConsumer): void {
    const { ownerId, consumers } = this.#find(destination);
    if (ownerId !== sessionId) throw notTheOwner(destination, "consume from");
    consumers.add(consumer);
    consumer.onClose(() => consumers.delete(consumer));
  }

  delete(destination: Destination, sessionId: number): void {
    const temporary = this.#byKey.get(destination.key);
    if (temporary === undefined) return;
    if (temporary.ownerId !== sessionId) throw notTheOwner(destination, "delete");
    this.#byKey.delete(destination.key);
    this.#byOwner.get(sessionId)?.delete(temporary);
    for (const consumer of temporary.consumers) {
      consumer.evict(new BrokerError("DESTINATION_DELETED", `${quote(destination.key)} was deleted.`));
    }
    const queue = destination.kind === "queue" ? this.#queues.find(destination) : undefined;
    if (queue) this.#queues.delete(queue);
    for (const watcher of this.#watchers) watcher(destination, "deleted");
  }

  deleteAllOf(sessionId: number): void {
    for (const { destination } of this.#byOwner.get(sessionId) ?? []) this.delete(destination, sessionId);
    this.#byOwner.delete(sessionId);
  }

  #find(destination: Destination): Temporary {
    const temporary = this.#byKey.get(destination.key);
    if (temporary !== undefined) return temporary;
    const cause = `The temporary destination ${quote(destination.key)} does not exist: it ends with the connection that made it.`;
    throw new BrokerError("NOT_FOUND", cause);
  }
}

function notTheOwner(destination: Destination, action: string): BrokerError {
  return new BrokerError(
    "INVALID_DESTINATION",
    `Only the connection that made ${quote(destination.key)} may ${action} it.`,
  );
}
