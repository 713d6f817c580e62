import type { DestinationKind } from "../message/destination.ts";
import { type Address, resolveName } from "./address.ts";
import type { Queue, RequestOptions, StandardSchema, SubscribeOptions, Topic } from "./api/destinations.ts";
import type { Message, SendOptions } from "./api/message.ts";
import { checkOptions } from "./arguments.ts";
import type { Events } from "./events.ts";
import type { Line } from "./line.ts";
import { unlessAborted } from "./promises.ts";
import { loopSettings, MessageLoop, type OpenedLoop } from "./receiving/message-loop.ts";
import type { Receivers } from "./receiving/receivers.ts";
import { type SourceOptions, toSource } from "./receiving/source.ts";
import { TopicSubscription } from "./receiving/subscription.ts";
import { QueueWorker } from "./receiving/worker.ts";
import { checkingFirst } from "./schemas.ts";
import { parseWait } from "./time.ts";

/** May throw. */
export type Send<Options = SendOptions, Result = void> = (
  address: Address,
  body: unknown,
  options: Options,
) => Promise<Result>;

/** What queues and topics need of their client. Each function throws once the client is closed. */
export interface Services {
  readonly line: Line;
  readonly events: Events;
  readonly send: Send;
  readonly request: Send<RequestOptions, Message>;
  readonly workers: Set<QueueWorker>;
  receivers(): Receivers;
}

export function openQueue(services: Services, name: string, schema: StandardSchema | undefined): Queue {
  const address = lazyAddress("queue", name);
  const loop = (options: SubscribeOptions & SourceOptions): MessageLoop =>
    new MessageLoop(() => openLoop(services, address(), { ...options, durable: undefined, shared: undefined, schema }));
  return {
    send: sendingTo(address, services.send, schema),
    request: sendingTo(address, services.request, schema) as Queue["request"],
    receive: async (options = {}) => {
      const { timeout = 0, selector, stream, signal } = checkOptions(options);
      const timeoutMs = parseWait(timeout);
      signal?.throwIfAborted();
      return services.receivers().shared(toSource(address(), { selector, stream, schema })).take(timeoutMs, signal);
    },
    consume: (options = {}) => loop(checkOptions(options)),
    browse: (options = {}) => loop({ idleTimeout: 0, ...checkOptions(options), browse: true }),
    process: (handler, options = {}) => {
      const source = toSource(address(), { ...options, schema, groupsOneAtATime: true });
      return new QueueWorker(services, source, handler, options);
    },
  };
}

export function openTopic(services: Services, name: string, schema: StandardSchema | undefined): Topic {
  const address = lazyAddress("topic", name);
  return {
    publish: sendingTo(address, services.send, schema),
    subscribe: async (options = {}) => {
      const loop = openLoop(services, address(), { ...checkOptions(options), schema });
      // As for any loop, aborting is no error.
      await unlessAborted(loop.receiver.attached, options.signal).catch((error) => {
        if (!options.signal?.aborted) throw error;
      });
      return new TopicSubscription(loop, options.durable, services.line);
    },
  };
}

/** A bad name rejects the calls that use it, as every other refusal does. */
export function lazyAddress(kind: DestinationKind, name: string): () => Address {
  let address: Address | undefined;
  return () => {
    address ??= resolveName(kind, name);
    return address;
  };
}

export function sendingTo<Options extends object, Result>(
  address: () => Address,
  send: Send<Options, Result>,
  schema: StandardSchema | undefined,
): (body: unknown, options?: Options) => Promise<Result> {
  const checkedSend = schema === undefined ? send : checkingFirst(schema, send);
  return (body, options = {} as Options) => {
    try {
      return checkedSend(address(), body, options);
    } catch (error) {
      return Promise.reject(error);
    }
  };
}

function openLoop(services: Services, address: Address, options: SubscribeOptions & SourceOptions): OpenedLoop {
  const settings = loopSettings(options);
  const source = toSource(address, options);
  return { receiver: services.receivers().open(source, settings.limit, settings.signal), settings };
}
