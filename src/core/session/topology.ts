import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { DEFAULT_EXCHANGE, TOPIC_EXCHANGE } from "../../message/exchange-address.ts";
import type { Binding, ExchangeDeclaration, QueueDeclaration, QueueStatus, Topology } from "../api/topology.ts";
import { plainArguments } from "../declared/arguments.ts";
import { checkUnlocked } from "../declared/declared-queues.ts";
import { deleteQueue, existingQueue, figuresOf, purge } from "../inspect/queues.ts";
import { Slices } from "../inspect/slices.ts";
import type { Queue } from "../queue/queue.ts";
import { isNamedByBroker } from "../routing/reserved.ts";
import type { VirtualHost } from "../virtual-host.ts";
import type { Guard } from "./guard.ts";
import {
  boundSource,
  checkBinding,
  checkDeletion,
  checkKnown,
  checkNewExchange,
  checkNewQueue,
  wholeExchange,
} from "./topology-guard.ts";

/** One session's way to the declared queues, exchanges and bindings of its virtual host. */
export class SessionTopology implements Topology {
  readonly #host: VirtualHost;
  readonly #sessionId: number;
  readonly #guard: Guard;
  /** By key: its exclusive queues, and those that the broker has named for it. */
  readonly #ownQueues = new Map<string, Queue>();
  #pruneAtSize = 0;
  readonly #closing = new AbortController();

  constructor(host: VirtualHost, sessionId: number, guard: Guard) {
    this.#guard = guard;
    guard.ownQueues = this.#ownQueues;
    this.#host = host;
    this.#sessionId = sessionId;
  }

  close(): void {
    this.#closing.abort();
    this.#host.declared.deleteAllOf(this.#sessionId);
  }

  declareQueue(destination: Destination, declaration: QueueDeclaration): QueueStatus {
    const known = this.#host.queues.find(destination);
    // Clients declare whatever they use. For one that may not create it, that only asks whether it is there.
    if (known !== undefined && (destination.isTemporary || !this.#guard.allows("create", destination))) {
      return this.checkQueue(destination);
    }
    if (known === undefined || !this.#host.declared.has(known)) checkNewQueue(this.#guard, destination, declaration);
    const queue = this.#host.declared.declare(destination, declaration, this.#sessionId);
    if (known === undefined && (declaration.exclusive || isNamedByBroker(destination))) this.#own(queue);
    return statusOf(queue);
  }

  /** A queue of its own is how a client subscribes, so it ends with the permission for any of its bindings. */
  recheck(): void {
    for (const queue of this.#ownQueues.values()) {
      const links = [...this.#host.exchanges.linksTo(queue)];
      const isAllowed = links.every(({ source, key }) => this.#guard.allows("receive", boundSource(source.name, key)));
      if (!isAllowed) this.#host.queues.delete(queue);
    }
  }

  checkQueue(destination: Destination): QueueStatus {
    checkKnown(this.#guard, destination);
    const queue = destination.isTemporary ? existingQueue(this.#host, destination) : this.#queue(destination);
    this.#host.declared.noteUse(queue);
    return statusOf(queue);
  }

  purgeQueue(destination: Destination, done: (removed: number) => void): void {
    this.#guard.check("receive", destination, "as a purge would");
    const { signal } = this.#closing;
    const { scheduler } = this.#host.context;
    purge(this.#queue(destination), new Slices(this.#host.context, signal)).then(
      (removed) => scheduler.defer(() => signal.aborted || done(removed)),
      (error) =>
        scheduler.defer(() => {
          if (!signal.aborted) throw error;
        }),
    );
  }

  deleteQueue(destination: Destination, { ifUnused, ifEmpty }: { ifUnused: boolean; ifEmpty: boolean }): number {
    if (this.#host.queues.find(destination) === undefined) return 0;
    checkDeletion(this.#guard, destination);
    const queue = this.#queue(destination);
    const { ready, scheduled } = figuresOf(queue);
    if (ifUnused && statusOf(queue).consumers > 0) throw inUse(queue, "is in use: it has consumers");
    if (ifEmpty && ready + scheduled > 0) throw inUse(queue, "is not empty");
    deleteQueue(this.#host, queue);
    return ready + scheduled;
  }

  declareExchange(name: string, { type, durable, autoDelete, internal, ...rest }: ExchangeDeclaration): void {
    const declaration = { type, durable, autoDelete, internal, arguments: plainArguments(rest.arguments) };
    if (this.#host.exchanges.find(name) === undefined) checkNewExchange(this.#guard, name, declaration.arguments);
    else this.checkExchange(name);
    this.#host.exchanges.declare(name, declaration);
  }

  checkExchange(name: string): void {
    if (name === DEFAULT_EXCHANGE || name === TOPIC_EXCHANGE) return;
    checkKnown(this.#guard, wholeExchange(name));
    this.#host.exchanges.existing(name);
  }

  deleteExchange(name: string, { ifUnused }: { ifUnused: boolean }): void {
    checkDeletion(this.#guard, wholeExchange(name));
    this.#host.exchanges.delete(name, ifUnused);
  }

  bind(binding: Binding): void {
    checkBinding(this.#guard, binding);
    const { exchange, target, key, arguments: written } = binding;
    const { exchanges, queues } = this.#host;
    const source = exchanges.existing(exchange);
    if (typeof target === "string") {
      exchanges.bind(source, exchanges.existing(target), key, plainArguments(written));
      return;
    }
    const queue = this.#queue(target);
    exchanges.bind(source, queue, key, plainArguments(written));
    queues.keepWhenIdle(queue);
  }

  unbind(binding: Binding): void {
    checkBinding(this.#guard, binding);
    const { exchange, target, key, arguments: written } = binding;
    const { exchanges, queues } = this.#host;
    const source = exchanges.find(exchange);
    const bound = typeof target === "string" ? exchanges.find(target) : queues.find(target) && this.#queue(target);
    if (source !== undefined && bound !== undefined) exchanges.unbind(source, bound, key, plainArguments(written));
  }

  #own(queue: Queue): void {
    this.#ownQueues.set(queue.destination.key, queue);
    if (this.#ownQueues.size <= this.#pruneAtSize) return;
    for (const [key, { isDeleted }] of this.#ownQueues) if (isDeleted) this.#ownQueues.delete(key);
    this.#pruneAtSize = 2 * this.#ownQueues.size;
  }

  #queue(destination: Destination): Queue {
    const queue = existingQueue(this.#host, destination);
    checkUnlocked(queue, this.#sessionId);
    return queue;
  }
}

function statusOf(queue: Queue): QueueStatus {
  const { ready, consumers } = figuresOf(queue);
  return { ready, consumers: consumers - queue.dispatcher.pollerCount };
}

function inUse({ destination }: Queue, cause: string): BrokerError {
  return new BrokerError("IN_USE", `Queue ${quote(destination.name)} ${cause}.`);
}
