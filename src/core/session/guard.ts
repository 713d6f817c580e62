import { USER_PROPERTY } from "../../message/content.ts";
import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { exchangeAddressOf, namesAnExchange } from "../../message/exchange-address.ts";
import type { Message, Sequence } from "../../message/message.ts";
import type { Access, Action, Resource } from "../api/access.ts";
import type { ConsumerOptions } from "../api/consumer.ts";
import { claimedOriginOf } from "../inspect/death-record.ts";
import { UNVERIFIED_PROPERTY } from "../routing/dead-letter.ts";
import { isAdminAddress, isNamedByBroker } from "../routing/reserved.ts";
import { virtualTopicOf } from "../routing/virtual-topics.ts";

/** For the broker's own sessions. */
export const FULL_ACCESS: Access = {
  principal: undefined,
  namesSender: false,
  isRestricted: false,
  pace: undefined,
  interceptor: undefined,
  allows: () => true,
  refuse: (attempt) => new BrokerError("UNAUTHORIZED", `This client may not ${attempt}.`),
};

const VERBS: Record<Action, string> = {
  send: "send to",
  receive: "receive from",
  browse: "browse",
  create: "create",
  manage: "manage",
};

/** Throws unless it is allowed. `how` says by what way the client tried to get there. */
export function demand(access: Access, action: Action, resource: Resource, how = ""): void {
  if (!access.allows(action, resource)) throw refusal(access, action, resource, how);
}

function refusal(access: Access, action: Action, resource: Resource, how: string): BrokerError {
  return access.refuse(`${VERBS[action]} ${describe(resource)}${how && `, ${how}`}`);
}

/** As a permission would name it. */
export function resourceName(resource: Resource): string {
  if (resource === "everything") return "#";
  return namesAnExchange(resource) ? `exchange:${exchangeAddressOf(resource).exchange}` : resource.key;
}

function describe(resource: Resource): string {
  const name = quote(resourceName(resource));
  return resource === "everything" || resource.isPattern ? `all that matches ${name}` : name;
}

/** Holds all that one session does to its permissions, by whatever way it would reach a destination. */
export class Guard {
  readonly access: Access;
  /** By key: the queues that the broker has named for this session. */
  ownQueues: { has(key: string): boolean } | undefined = undefined;

  constructor(access: Access) {
    this.access = access;
  }

  get user(): string | undefined {
    return this.access.principal?.name;
  }

  allows(action: Action, resource: Resource): boolean {
    if (!this.access.isRestricted || this.#needsNoRule(action, resource)) return true;
    return this.access.allows(action, resource);
  }

  check(action: Action, resource: Resource, how = ""): void {
    if (!this.allows(action, resource)) throw refusal(this.access, action, resource, how);
  }

  /** For what another user may have made: a subscription, a session or a transaction. */
  checkOwner(owner: string | undefined, what: string): void {
    if (!this.mayActFor(owner)) throw this.access.refuse(`use ${what}, which belongs to another user`);
  }

  mayActFor(owner: string | undefined): boolean {
    return owner === undefined || owner === this.user || !this.access.isRestricted;
  }

  /** Throws, or gives the message as it is to be kept. */
  admit(sent: Message, alsoTo: readonly Destination[] | undefined): Message {
    const { isRestricted, namesSender, interceptor } = this.access;
    if (isRestricted) {
      this.checkSend(sent, alsoTo);
      this.#checkReplyTo(sent.headers.replyTo);
    }
    let message = interceptor?.sending(sent) ?? sent;
    if (isRestricted) message = this.#withDeathJudged(message);
    return namesSender ? this.#fromUser(message) : message;
  }

  /** Asked again of a send that has waited, for room or for its commit. */
  checkSend({ destination }: Message, alsoTo: readonly Destination[] | undefined): void {
    if (!this.access.isRestricted) return;
    this.check("send", destination);
    for (const other of alsoTo ?? []) this.check("send", other);
  }

  /** So that nobody has another user's sends taken for repeats. */
  producerName(name: string): string {
    return this.user === undefined ? name : JSON.stringify([this.user, name]);
  }

  asOwn({ producer, number }: Sequence): Sequence {
    return { producer: this.producerName(producer), number };
  }

  checkConsumer({ sources, inbox, browse }: ConsumerOptions): void {
    if (!this.access.isRestricted) return;
    const action = browse ? "browse" : "receive";
    // A session's own inbox is judged message by message, since its filters change.
    for (const { topic } of inbox?.kind === "group" ? inbox.filters() : []) this.check(action, topic);
    for (const source of sources) {
      this.check(action, source);
      const feeding = source.kind === "queue" ? virtualTopicOf(source) : undefined;
      if (feeding !== undefined) this.check(action, feeding, "which feeds the queue");
    }
  }

  /** Settings can make dead letters of what a virtual topic's queue collects, and so lead it elsewhere. */
  checkFeed(queue: Destination): void {
    const feeding = queue.kind === "queue" ? virtualTopicOf(queue) : undefined;
    if (feeding !== undefined) this.check("receive", feeding, "which feeds the queue");
  }

  /** For a queue that a pattern has found. */
  mayRead(queue: Destination, browse: boolean): boolean {
    const feeding = virtualTopicOf(queue);
    return feeding === undefined || this.allows(browse ? "browse" : "receive", feeding);
  }

  // Only its owner can read a temporary destination, and anyone must be able to reply to it.
  #needsNoRule(action: Action, resource: Resource): boolean {
    if (resource === "everything" || resource.isPattern) return false;
    // Each operation has a permission of its own.
    if (isAdminAddress(resource)) return action === "send";
    if (resource.isTemporary) return action !== "manage";
    return isNamedByBroker(resource) && (action === "send" || this.ownQueues?.has(resource.key) === true);
  }

  // Whoever answers sends there with rights of their own.
  #checkReplyTo(replyTo: Destination | undefined): void {
    if (replyTo === undefined) return;
    if (isAdminAddress(replyTo)) throw this.access.refuse("name $admin for replies");
    this.check("send", replyTo, "which the message names for replies");
  }

  // An operator would send it "back" with rights of their own.
  #withDeathJudged(message: Message): Message {
    const origin = claimedOriginOf(message);
    if (origin === undefined || this.allows("send", origin)) return message;
    return message.annotated(new Map([[UNVERIFIED_PROPERTY, true]]));
  }

  #fromUser(message: Message): Message {
    const { sequence, headers } = message;
    if (sequence !== undefined) message.sequence = this.asOwn(sequence);
    // Even a true claim is written over: MQTT and STOMP let a name be repeated, and some readers take the last.
    const hasClaim = headers.userId !== undefined || headers.properties.has(USER_PROPERTY);
    if (this.user === undefined && !hasClaim) return message;
    return message.annotated(new Map([[USER_PROPERTY, this.user]]));
  }
}
