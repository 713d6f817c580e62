import type { Destination } from "../../message/destination.ts";
import type { Value } from "../../message/value.ts";

/** A client's `x-` arguments. They are compared by value, whatever their wire types. Unknown ones are remembered. */
export type Arguments = ReadonlyMap<string, Value>;

export interface QueueDeclaration {
  readonly durable: boolean;
  /** Only this session may use it, other than by sending, and it ends with the session. */
  readonly exclusive: boolean;
  /** It ends when its last consumer does, once it has had one. */
  readonly autoDelete: boolean;
  readonly arguments: Arguments;
}

export interface QueueStatus {
  readonly ready: number;
  readonly consumers: number;
}

export interface ExchangeDeclaration {
  /** `direct`, `fanout`, `topic`, `headers`, `x-delayed-message` or `x-consistent-hash`. */
  readonly type: string;
  readonly durable: boolean;
  /** It ends with the last binding of which it is the source. */
  readonly autoDelete: boolean;
  /** Only other exchanges may send to it. */
  readonly internal: boolean;
  readonly arguments: Arguments;
}

export interface Binding {
  readonly exchange: string;
  /** A queue, or the name of another exchange. */
  readonly target: Destination | string;
  readonly key: string;
  readonly arguments: Arguments;
}

/**
 * Declared queues, exchanges and bindings. Changes take effect at once, and `Session.afterSync` says when they are
 * stored. Methods throw:
 *
 * - `NOT_FOUND` for a queue or exchange that is missing. Deleting and unbinding what is missing succeed.
 * - `QUEUE_LOCKED` for another session's exclusive or temporary queue. It is checked first.
 * - `DEFINITION_CONFLICT` for a declaration that differs from the last, and `IN_USE` for `ifUnused` and `ifEmpty`.
 * - `INVALID_ARGUMENT` for an argument that makes no sense, and `UNKNOWN_EXCHANGE_TYPE`.
 * - `UNAUTHORIZED` for a change to the default exchange, or the creation or deletion of an exchange named `amq.…`.
 */
export interface Topology {
  declareQueue(queue: Destination, declaration: QueueDeclaration): QueueStatus;
  /** Creates nothing, and counts as a use for `x-expires`. Anyone may ask after a temporary queue. */
  checkQueue(queue: Destination): QueueStatus;
  /** Removes the messages that no consumer holds. `done` never comes within this call, nor once the session has closed. */
  purgeQueue(queue: Destination, done: (removed: number) => void): void;
  /** Returns how many messages were waiting in it. */
  deleteQueue(queue: Destination, conditions: { readonly ifUnused: boolean; readonly ifEmpty: boolean }): number;

  declareExchange(name: string, declaration: ExchangeDeclaration): void;
  checkExchange(name: string): void;
  deleteExchange(name: string, conditions: { readonly ifUnused: boolean }): void;

  bind(binding: Binding): void;
  unbind(binding: Binding): void;
}
