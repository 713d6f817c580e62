import type { Binding, QueueStatus, Topology } from "../../core/api/index.ts";
import { quote } from "../../message/errors.ts";
import type { ArgumentsOf, Method, MethodName } from "./codec/methods.ts";
import { ReplyError } from "./codec/reply.ts";
import { DIRECT_REPLY_TO, queueNamed } from "./format/addresses.ts";
import type { ChannelLink } from "./link.ts";
import { generateName } from "./names.ts";

/** The methods of the queue and exchange classes. */
export class Declarations {
  readonly #channel: ChannelLink;
  #lastQueue: string | undefined = undefined;

  constructor(channel: ChannelLink) {
    this.#channel = channel;
  }

  get #topology(): Topology {
    return this.#channel.link.session.topology;
  }

  /** An empty name stands for the queue that the channel declared last. */
  queueName(written: string): string {
    const name = written || this.#lastQueue;
    if (name !== undefined) return name;
    throw new ReplyError("NOT_FOUND", "The queue's name is empty, and this channel has declared no queue.");
  }

  obey(method: Method): void {
    switch (method.name) {
      case "queue.declare":
        this.#declareQueue(method);
        break;
      case "queue.purge":
        this.#purge(method);
        break;
      case "queue.delete": {
        const { ifUnused, ifEmpty } = method;
        const messageCount = this.#topology.deleteQueue(queueNamed(this.queueName(method.queue)), {
          ifUnused,
          ifEmpty,
        });
        if (!method.noWait) this.#answer(true, "queue.delete-ok", { messageCount });
        break;
      }
      case "queue.bind":
        this.#topology.bind(this.#queueBinding(method));
        if (!method.noWait) this.#answer(true, "queue.bind-ok");
        break;
      case "queue.unbind":
        this.#topology.unbind(this.#queueBinding(method));
        this.#answer(true, "queue.unbind-ok");
        break;
      case "exchange.declare":
        this.#declareExchange(method);
        break;
      case "exchange.delete":
        this.#topology.deleteExchange(method.exchange, { ifUnused: method.ifUnused });
        if (!method.noWait) this.#answer(true, "exchange.delete-ok");
        break;
      case "exchange.bind":
        this.#topology.bind(exchangeBinding(method));
        if (!method.noWait) this.#answer(true, "exchange.bind-ok");
        break;
      case "exchange.unbind":
        this.#topology.unbind(exchangeBinding(method));
        if (!method.noWait) this.#answer(true, "exchange.unbind-ok");
        break;
      default:
        throw new ReplyError("COMMAND_INVALID", `${method.name} is not for a client to send on a channel.`);
    }
  }

  #declareQueue(method: Method<"queue.declare">): void {
    const { passive, durable, exclusive, autoDelete } = method;
    const name = passive ? this.queueName(method.queue) : method.queue || generateName("amq.gen-");
    const queue = queueNamed(name);
    let status: QueueStatus;
    if (name === DIRECT_REPLY_TO) {
      status = { ready: 0, consumers: 1 };
    } else if (passive || queue.isTemporary) {
      status = this.#topology.checkQueue(queue);
    } else if (method.queue.startsWith("amq.")) {
      throw new ReplyError("ACCESS_REFUSED", `The queue's name ${quote(name)} has the reserved prefix "amq.".`);
    } else {
      status = this.#topology.declareQueue(queue, { durable, exclusive, autoDelete, arguments: method.arguments });
    }
    this.#lastQueue = name;
    const answer = { queue: name, messageCount: status.ready, consumerCount: status.consumers };
    if (!method.noWait) this.#answer(durable && !exclusive && !passive, "queue.declare-ok", answer);
  }

  #declareExchange(method: Method<"exchange.declare">): void {
    const { exchange, type, passive, durable, autoDelete, internal } = method;
    if (passive) this.#topology.checkExchange(exchange);
    else this.#topology.declareExchange(exchange, { type, durable, autoDelete, internal, arguments: method.arguments });
    if (!method.noWait) this.#answer(durable && !passive, "exchange.declare-ok");
  }

  // Later frames wait even with no-wait, or the purge could take what they publish.
  #purge({ queue, noWait }: Method<"queue.purge">): void {
    const { link, output } = this.#channel;
    this.#topology.purgeQueue(queueNamed(this.queueName(queue)), (messageCount) =>
      link.session.afterSync(() => resume(() => noWait || output.method("queue.purge-ok", { messageCount }))),
    );
    const resume = this.#channel.suspend();
  }

  #queueBinding(method: Method<"queue.bind" | "queue.unbind">): Binding {
    const name = this.queueName(method.queue);
    const key = method.queue === "" && method.routingKey === "" ? name : method.routingKey;
    return { exchange: method.exchange, target: queueNamed(name), key, arguments: method.arguments };
  }

  #answer<Name extends MethodName>(mayHaveStored: boolean, name: Name, values?: Partial<ArgumentsOf<Name>>): void {
    const { link, output } = this.#channel;
    if (!mayHaveStored) {
      output.method(name, values);
      return;
    }
    const resume = this.#channel.suspend();
    link.session.afterSync(() => resume(() => output.method(name, values)));
  }
}

function exchangeBinding(method: Method<"exchange.bind" | "exchange.unbind">): Binding {
  return { exchange: method.source, target: method.destination, key: method.routingKey, arguments: method.arguments };
}
