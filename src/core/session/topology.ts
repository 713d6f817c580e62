import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { DEFAULT_EXCHANGE } from "../../message/exchange-address.ts";
import type { Binding, ExchangeDeclaration, QueueDeclaration, QueueStatus, Topology } from "../api/topology.ts";
import { plainArguments } from "../declared/arguments.ts";
import { checkUnlocked } from "../declared/declared-queues.ts";
import { deleteQueue, existingQueue, figuresOf, purge } from "../inspect/queues.ts";
import { Slices } from "../inspect/slices.ts";
import type { Queue } from "../queue/queue.ts";
import type { VirtualHost } from "../virtual-host.ts";

/** One session's way to the declared queues, exchanges and bindings of its virtual host. */
export class SessionTopology implements Topology {
  readonly #host: VirtualHost;
  readonly #sessionId: number;
  readonly #closing = new AbortController();

  constructor(host: VirtualHost, sessionId: number) {
    this.#host = host;
    this.#sessionId = sessionId;
  }

  close(): void {
    this.#closing.abort();
    this.#host.declared.deleteAllOf(this.#sessionId);
  }

  declareQueue(destination: Destination, declaration: QueueDeclaration): QueueStatus {
    if (destination.isTemporary && this.#host.queues.find(destination)) return this.checkQueue(destination);
    return statusOf(this.#host.declared.declare(destination, declaration, this.#sessionId));
  }

  checkQueue(destination: Destination): QueueStatus {
    const queue = destination.isTemporary ? existingQueue(this.#host, destination) : this.#queue(destination);
    this.#host.declared.noteUse(queue);
    return statusOf(queue);
  }

  purgeQueue(destination: Destination, done: (removed: number) => void): void {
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
    const queue = this.#queue(destination);
    const { ready, scheduled } = figuresOf(queue);
    if (ifUnused && statusOf(queue).consumers > 0) throw inUse(queue, "is in use: it has consumers");
    if (ifEmpty && ready + scheduled > 0) throw inUse(queue, "is not empty");
    deleteQueue(this.#host, queue);
    return ready + scheduled;
  }

  declareExchange(name: string, { type, durable, autoDelete, internal, ...rest }: ExchangeDeclaration): void {
    const declaration = { type, durable, autoDelete, internal, arguments: plainArguments(rest.arguments) };
    this.#host.exchanges.declare(name, declaration);
  }

  checkExchange(name: string): void {
    if (name !== DEFAULT_EXCHANGE) this.#host.exchanges.existing(name);
  }

  deleteExchange(name: string, { ifUnused }: { ifUnused: boolean }): void {
    this.#host.exchanges.delete(name, ifUnused);
  }

  bind({ exchange, target, key, arguments: written }: Binding): void {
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

  unbind({ exchange, target, key, arguments: written }: Binding): void {
    const { exchanges, queues } = this.#host;
    const source = exchanges.find(exchange);
    const bound = typeof target === "string" ? exchanges.find(target) : queues.find(target) && this.#queue(target);
    if (source !== undefined && bound !== undefined) exchanges.unbind(source, bound, key, plainArguments(written));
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
