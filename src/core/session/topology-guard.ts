// What declarations and bindings need. A binding or a dead-letter exchange receives at one end and sends at the other.
import { ANY_LEVELS, Destination, type Level, ONE_LEVEL } from "../../message/destination.ts";
import { DEFAULT_EXCHANGE, exchangeDestination, TOPIC_EXCHANGE } from "../../message/exchange-address.ts";
import type { Resource } from "../api/access.ts";
import type { Binding, QueueDeclaration } from "../api/topology.ts";
import { type PlainArguments, plainArguments } from "../declared/arguments.ts";
import { readQueueArguments } from "../declared/queue-arguments.ts";
import { isNamedByBroker } from "../routing/reserved.ts";
import type { Guard } from "./guard.ts";

/** An exchange as a whole. The two whose keys are destinations' names lead everywhere. */
export function wholeExchange(name: string): Resource {
  return name === DEFAULT_EXCHANGE || name === TOPIC_EXCHANGE ? "everything" : exchangeDestination(name, "");
}

export function checkNewQueue(guard: Guard, queue: Destination, declaration: QueueDeclaration): void {
  const needsRule = !isNamedByBroker(queue) || (declaration.durable && !declaration.exclusive);
  if (needsRule) guard.check("create", queue);
  const plain = plainArguments(declaration.arguments);
  if (Object.keys(plain).length > 0) guard.checkFeed(queue);
  const { deadLetters } = readQueueArguments(plain, `queue ${queue.name}`).rules;
  if (deadLetters === undefined) return;
  const { exchange, key } = deadLetters;
  if (needsRule) guard.check("receive", queue, "from which dead letters would be taken");
  const target = key === undefined ? wholeExchange(exchange) : exchangeDestination(exchange, key);
  guard.check("send", target, "where the queue's dead letters would go");
}

export function checkNewExchange(guard: Guard, name: string, plain: PlainArguments): void {
  guard.check("create", wholeExchange(name));
  const alternate = plain["alternate-exchange"];
  if (typeof alternate !== "string") return;
  guard.check("receive", wholeExchange(name), "from which unrouted messages would be taken");
  guard.check("send", wholeExchange(alternate), "where unrouted messages would go");
}

export function checkBinding(guard: Guard, { exchange, key, target }: Omit<Binding, "arguments">): void {
  guard.check("receive", boundSource(exchange, key), "as the binding would");
  // Anyone may reply to a queue that the broker has named, but only its owner may fill it from an exchange.
  if (typeof target !== "string" && isNamedByBroker(target)) guard.check("receive", target);
  guard.check("send", typeof target === "string" ? wholeExchange(target) : target, "as the binding would");
}

/** Whoever may use it in any way may ask whether it is there. */
export function mayKnow(guard: Guard, resource: Resource): boolean {
  return guard.allows("send", resource) || guard.allows("create", resource) || guard.allows("browse", resource);
}

export function checkKnown(guard: Guard, resource: Resource): void {
  if (!mayKnow(guard, resource)) guard.check("browse", resource);
}

/** What is in it goes too, so the right to create it is not enough. */
export function checkDeletion(guard: Guard, resource: Resource): void {
  if (!guard.allows("create", resource) || !guard.allows("receive", resource)) guard.check("manage", resource);
}

export function boundSource(exchange: string, key: string): Resource {
  if (exchange !== TOPIC_EXCHANGE) return wholeExchange(exchange);
  const topic = new Destination("topic", key.split(".").map(levelOf));
  // One temporary topic needs no rule because only its maker can consume it, but anyone could bind it.
  return topic.isTemporary && !topic.isPattern ? new Destination("topic", [...topic.levels, ANY_LEVELS]) : topic;
}

function levelOf(word: string): Level {
  if (word === "#") return ANY_LEVELS;
  return word === "*" ? ONE_LEVEL : word;
}
