import type { InboxFilter } from "../../../core/api/index.ts";
import type { Destination } from "../../../message/destination.ts";
import { PatternTree } from "../../../message/pattern-tree.ts";
import type { Qos } from "../codec/packet.ts";
import { matches } from "../topics.ts";

/** Up to this many filters, trying each is quicker than a tree, and takes no memory. */
const FEW_FILTERS = 8;
const MAX_CACHED_TOPICS = 1024;

/** How a subscription's messages go out. It is stored: as a filter's options, and in JSON as a copy's label. */
export type Grant = {
  readonly qos: Qos;
  /** What becomes of the retain flag [MQTT-3.3.1-12] [MQTT-3.3.1-13]. It is "set" for retained messages. */
  readonly retain: "clear" | "keep" | "set";
  readonly identifiers: number[];
};

export interface GrantedFilter extends InboxFilter {
  readonly options: Grant;
}

/** A session's own filters, and what they grant a topic together. */
export class Grants {
  readonly #filters = new Map<string, GrantedFilter>();
  #index: { readonly tree: PatternTree<GrantedFilter>; readonly cache: Map<string, Grant> } | undefined = undefined;
  // Messages come in runs for one topic.
  #lastTopic: Destination | undefined = undefined;
  #lastGrant: Grant | undefined = undefined;

  get size(): number {
    return this.#filters.size;
  }

  find(topic: Destination): GrantedFilter | undefined {
    return this.#filters.get(topic.key);
  }

  set(filter: GrantedFilter): void {
    this.delete(filter.topic);
    this.#filters.set(filter.topic.key, filter);
    if (this.#index !== undefined) {
      this.#index.tree.add(filter.topic.levels, filter);
      this.#index.cache.clear();
    } else if (this.size > FEW_FILTERS) {
      this.#index = { tree: new PatternTree(), cache: new Map() };
      for (const each of this.#filters.values()) this.#index.tree.add(each.topic.levels, each);
    }
  }

  delete(topic: Destination): void {
    this.#lastTopic = undefined;
    const filter = this.find(topic);
    if (filter === undefined) return;
    this.#filters.delete(topic.key);
    this.#index?.tree.delete(topic.levels, filter);
    this.#index?.cache.clear();
  }

  /** For the client's own message, which its No Local filters have no say in [MQTT-3.8.3-3]. */
  matchLocal(topic: Destination): Grant | undefined {
    const candidates = this.#index?.tree.match(topic.levels) ?? this.#filters.values();
    const takers = [...candidates].filter(({ noLocal }) => !noLocal);
    return combine(takers, topic);
  }

  match(topic: Destination): Grant | undefined {
    if (topic !== this.#lastTopic) {
      this.#lastTopic = topic;
      this.#lastGrant = this.#search(topic);
    }
    return this.#lastGrant;
  }

  #search(topic: Destination): Grant | undefined {
    if (this.#index === undefined) return combine(this.#filters.values(), topic);
    const { tree, cache } = this.#index;
    const cached = cache.get(topic.key);
    if (cached !== undefined) return cached;
    const grant = combine(tree.match(topic.levels), topic);
    if (cache.size === MAX_CACHED_TOPICS) cache.clear();
    if (grant !== undefined) cache.set(topic.key, grant);
    return grant;
  }
}

/** One copy goes out, at the highest QoS [MQTT-3.3.4-2] and with every identifier [MQTT-3.3.4-4]. */
function combine(candidates: Iterable<GrantedFilter>, topic: Destination): Grant | undefined {
  let first: Grant | undefined;
  let all: Grant[] | undefined;
  for (const { topic: pattern, options } of candidates) {
    if (!matches(pattern.levels, topic.levels)) continue;
    if (first === undefined) first = options;
    else if (all === undefined) all = [first, options];
    else all.push(options);
  }
  if (all === undefined) return first;
  return {
    qos: all.reduce<number>((highest, { qos }) => Math.max(highest, qos), 0) as Qos,
    retain: all.some(({ retain }) => retain === "keep") ? "keep" : "clear",
    identifiers: all.flatMap(({ identifiers }) => identifiers),
  };
}
