import type { Destination } from "../../message/destination.ts";
import { exchangeAddressOf, namesAnExchange, TOPIC_EXCHANGE } from "../../message/exchange-address.ts";
import type { Message } from "../../message/message.ts";
import type { Queue } from "../queue/queue.ts";
import { EVENTS_LEVEL, isReserved } from "../routing/reserved.ts";
import { Exchange, type Link } from "./exchange.ts";
import type { TopicMatcher } from "./key-matchers.ts";

/** Bounded, so that publishing with ever new keys costs no lasting memory. */
const MAX_REMEMBERED_ROUTES = 4096;

/** Where bindings lead one message. */
export interface Reach {
  /** Each once, however many ways lead to it. */
  readonly queues: readonly Queue[];
  /** It comes to `amq.topic` from another exchange, and so is also for the subscribers to its key. */
  readonly comesToTopics: boolean;
}

const NOWHERE: Reach = { queues: [], comesToTopics: false };

/** Follows bindings from exchange to exchange, and remembers the answers that depend on the key alone. */
export class ExchangeRoutes {
  readonly #exchanges: ReadonlyMap<string, Exchange>;
  readonly #topicExchange: Exchange;
  readonly #remembered = new Map<string, Reach>();

  constructor(exchanges: ReadonlyMap<string, Exchange>) {
    this.#exchanges = exchanges;
    this.#topicExchange = exchanges.get(TOPIC_EXCHANGE) as Exchange;
  }

  forget(): void {
    this.#remembered.clear();
  }

  /** From an exchange's address; or from a topic, which is a key of `amq.topic`. */
  from(address: Destination, message: Message): Reach {
    const isTopic = !namesAnExchange(address);
    if (isTopic && this.#topicExchange.links.size === 0) return NOWHERE;
    return this.#remembered.get(address.name) ?? this.#search(address, isTopic, message);
  }

  isBound(topic: Destination): boolean {
    return this.#topicExchange.links.size > 0 && [...this.#boundTo(topic)].length > 0;
  }

  #search(address: Destination, isTopic: boolean, message: Message): Reach {
    const { exchange: name, key } = exchangeAddressOf(address);
    const first = this.#exchanges.get(name);
    if (first === undefined) return NOWHERE;
    const queues = new Set<Queue>();
    // A set goes on to what is added to it meanwhile, and takes nothing twice, which cuts cycles.
    const visited = new Set([first]);
    // Another exchange is no way in to the broker's own events.
    const isForged = !isTopic && key.split(".", 1)[0] === EVENTS_LEVEL;
    for (const exchange of visited) {
      if (isForged && exchange === this.#topicExchange) continue;
      let isMatched = false;
      const links = isTopic && exchange === first ? this.#boundTo(address) : exchange.matcher.match(key, message);
      for (const { target } of links) {
        isMatched = true;
        if (target instanceof Exchange) visited.add(target);
        else queues.add(target);
      }
      const alternate = isMatched || !exchange.alternate ? undefined : this.#exchanges.get(exchange.alternate);
      if (alternate !== undefined) visited.add(alternate);
    }

    const reach = { queues: [...queues], comesToTopics: !isTopic && !isForged && visited.has(this.#topicExchange) };
    if (![...visited].some(({ matcher }) => matcher.readsMessages)) this.#remember(address, reach);
    return reach;
  }

  /** By levels, since one that came by MQTT may have a dot in it. */
  #boundTo(topic: Destination): Iterable<Link> {
    const levels = topic.name === "" ? [] : topic.levels;
    const links = (this.#topicExchange.matcher as TopicMatcher).matchLevels(levels);
    // A pattern that starts with a wildcard reaches no name that starts with `$`, whichever of the two is published.
    if (topic.isPattern && typeof levels[0] !== "string") return [...links].filter(({ key }) => !key.startsWith("$"));
    return isReserved(topic) ? [...links].filter(({ key }) => key.startsWith("$")) : links;
  }

  #remember(address: Destination, reach: Reach): void {
    if (this.#remembered.size === MAX_REMEMBERED_ROUTES) this.#remembered.clear();
    this.#remembered.set(address.name, reach);
  }
}
