import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { namesAnExchange } from "../../message/exchange-address.ts";
import type { Message } from "../../message/message.ts";
import { NETWORK_ADDRESS } from "../api/tunnel.ts";
import type { Exchanges } from "../exchanges/exchanges.ts";
import type { HostContext } from "./host-context.ts";
import type { Queues } from "./queues.ts";
import { isAdminAddress, isEventTopic, isNamedByBroker } from "./reserved.ts";
import type { Temporaries } from "./temporaries.ts";

export interface Namespace {
  readonly queues: Queues;
  readonly temporaries: Temporaries;
  readonly exchanges: Exchanges;
}

/** Decides whether a destination that a client names is there, or may be made. */
export class Targets {
  readonly #context: HostContext;
  readonly #namespace: Namespace;

  constructor(context: HostContext, namespace: Namespace) {
    this.#context = context;
    this.#namespace = namespace;
  }

  /** Throws unless the destination exists, or may be created on first use. */
  checkExists(destination: Destination): void {
    if (isAdminAddress(destination) && this.#namespace.queues.find(destination) === undefined) {
      const cause =
        "$admin holds no messages. Send each request to it alone, outside any transaction, with a reply-to.";
      throw new BrokerError("INVALID_DESTINATION", cause);
    }
    if (destination.name === NETWORK_ADDRESS) {
      throw new BrokerError("INVALID_DESTINATION", `${NETWORK_ADDRESS} holds no messages. Other brokers link to it.`);
    }
    if (destination.isTemporary) this.#namespace.temporaries.checkExists(destination);
    if (destination.isTemporary || destination.isPattern || this.exists(destination)) return;
    if (isNamedByBroker(destination)) throw new BrokerError("NOT_FOUND", `Queue ${quote(destination.name)} has ended.`);
    if (!this.#context.policies.for(destination).autoCreate) throw notDeclared(destination);
  }

  /** Throws unless messages can be sent there. A queue is created now, if need be. */
  checkSendable(destination: Destination): void {
    if (isEventTopic(destination)) throw onlyTheBroker(destination);
    const isExchange = namesAnExchange(destination);
    if (destination.isPattern && (isExchange || destination.kind === "queue")) throw needsAName(destination);
    if (isExchange) this.checkExchange(destination);
    else this.checkExists(destination);
    if (destination.kind === "queue") this.#namespace.queues.open(destination);
  }

  /** Throws if the message is refused there, and says whether there is anything there to take it. */
  admits(message: Message, target: Destination): boolean {
    const isMissing = message.neverCreates && !namesAnExchange(target) && !this.exists(target);
    if (isMissing && !isEventTopic(target) && !this.#isWantedAbroad(target)) return this.#isBound(target, message);
    this.checkSendable(target);
    return true;
  }

  checkExchange({ levels }: Destination): void {
    const { name, declaration } = this.#namespace.exchanges.existing(levels[1] as string);
    if (!declaration.internal) return;
    throw new BrokerError("UNAUTHORIZED", `Exchange ${quote(name)} is internal: only other exchanges may send to it.`);
  }

  /** A consumer on another broker stands for a declaration of its queue. */
  #isWantedAbroad(target: Destination): boolean {
    const { abroad, policies } = this.#context;
    return abroad?.wants(target) === true && policies.for(target).autoCreate;
  }

  /** A binding on `amq.topic` stands for a declaration of the topics that it matches. */
  #isBound(target: Destination, message: Message): boolean {
    if (target.kind === "queue" || target.isTemporary) return false;
    return this.#namespace.exchanges.routes.from(target, message).queues.length > 0;
  }

  /** A topic needs no making, so it is there wherever it could be made. */
  exists(destination: Destination): boolean {
    if (destination.kind === "queue") return this.#namespace.queues.find(destination) !== undefined;
    if (destination.isTemporary) return this.#namespace.temporaries.has(destination);
    const { policies } = this.#context;
    return policies.declared.has(destination.key) || policies.for(destination).autoCreate;
  }
}

function onlyTheBroker({ key }: Destination): BrokerError {
  return new BrokerError("UNAUTHORIZED", `Only the broker publishes to ${quote(key)}.`);
}

function needsAName({ key, kind }: Destination): BrokerError {
  const cause = `${quote(key)} is a pattern, and a message needs a ${kind === "queue" ? "queue's name" : "routing key"}.`;
  return new BrokerError("INVALID_DESTINATION", `${cause} A backslash makes *, # or > literal.`);
}

function notDeclared({ kind, name }: Destination): BrokerError {
  const cause = `There is no ${kind} named ${quote(name)}, and autoCreate is off for it.`;
  return new BrokerError("NOT_FOUND", `${cause} Declare it under ${kind}s: in the configuration.`);
}
