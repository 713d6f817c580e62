import type { Destination } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import { PatternTree } from "../../message/pattern-tree.ts";
import type { Policies, Policy } from "../policy.ts";
import type { Queue } from "../queue/queue.ts";
import { isHiddenFrom } from "./reserved.ts";

/** Bounded, so that publishing to ever new names costs no lasting memory. */
const MAX_REMEMBERED_TOPICS = 4096;

/** A queue that topics feed: a subscription's, an inbox's, or that of a virtual topic's consumer. */
export interface Feed {
  readonly topics: readonly Destination[];
  readonly queue: Queue;
  readonly isNoLocal?: boolean;
  /** Absent if it takes every message. */
  readonly wants?: ((message: Message, publisher: string | undefined) => boolean) | undefined;
}

export type FeedWatcher = (feed: Feed, change: "created" | "deleted") => void;

interface Filing {
  readonly pattern: Destination;
  readonly feed: Feed;
}

/** What a publication to one topic needs to know. */
export interface Audience {
  readonly policy: Policy;
  /** The queues that take every message. */
  readonly queues: readonly Queue[];
  /** The feeds that must be asked about each. */
  readonly choosy: readonly Feed[];
  /** An inbox has both a no-local filter and another for it, so its owner needs to know who published. */
  readonly recordsPublisher: boolean;
  /** Besides the topic's own: those of a virtual topic's queues, and of the topics that a pattern reaches. */
  readonly schemas: ReadonlyMap<string, Destination>;
}

/** Finds the queues that a topic feeds. A topic has no existence of its own: it only chooses queues. */
export class TopicIndex {
  readonly #policies: Policies;
  #watcher: FeedWatcher | undefined = undefined;
  readonly #tree = new PatternTree<Filing>();
  readonly #filings = new Map<Feed, Filing[]>();
  readonly #remembered = new Map<string, Audience>();

  constructor(policies: Policies) {
    this.#policies = policies;
  }

  add(feed: Feed): void {
    const filings = feed.topics.map((pattern) => ({ pattern, feed }));
    for (const filing of filings) this.#tree.add(filing.pattern.levels, filing);
    this.#filings.set(feed, filings);
    this.#forget(filings);
    this.#watcher?.(feed, "created");
  }

  delete(feed: Feed): void {
    const filings = this.#filings.get(feed) ?? [];
    for (const filing of filings) this.#tree.delete(filing.pattern.levels, filing);
    this.#forget(filings);
    if (this.#filings.delete(feed)) this.#watcher?.(feed, "deleted");
  }

  /** Reports the feeds that are there now, and each that comes or goes. There is one watcher. */
  watch(watcher: FeedWatcher): void {
    this.#watcher = watcher;
    for (const feed of this.#filings.keys()) watcher(feed, "created");
  }

  audienceOf(topic: Destination): Audience {
    if (topic.isPattern) return this.#search(topic);
    let audience = this.#remembered.get(topic.name);
    if (audience === undefined) {
      audience = this.#search(topic);
      if (this.#remembered.size === MAX_REMEMBERED_TOPICS) this.#remembered.clear();
      this.#remembered.set(topic.name, audience);
    }
    return audience;
  }

  /** For when the policies have changed. */
  forgetAll(): void {
    this.#remembered.clear();
  }

  #forget(filings: readonly Filing[]): void {
    for (const { pattern } of filings) {
      if (pattern.isPattern) this.#remembered.clear();
      else this.#remembered.delete(pattern.name);
    }
  }

  #search(topic: Destination): Audience {
    const feeds = new Map<Queue, Feed>();
    const schemas = new Map<string, Destination>();
    let recordsPublisher = false;
    for (const { pattern, feed } of this.#tree.match(topic.levels)) {
      if (isHiddenFrom(pattern, topic) || isHiddenFrom(topic, pattern)) continue;
      const known = feeds.get(feed.queue);
      if (known !== undefined && known.isNoLocal !== feed.isNoLocal) recordsPublisher = true;
      feeds.set(feed.queue, wider(known, feed));
      const { destination, policy } = feed.queue;
      if (destination.kind === "queue" && policy.schema !== undefined) schemas.set(policy.schema, destination);
      const schema = topic.isPattern ? this.#policies.for(pattern).schema : undefined;
      if (schema !== undefined) schemas.set(schema, pattern);
    }
    const queues: Queue[] = [];
    const choosy: Feed[] = [];
    for (const feed of feeds.values()) {
      if (feed.wants === undefined) queues.push(feed.queue);
      else choosy.push(feed);
    }
    return { policy: this.#policies.for(topic), queues, choosy, recordsPublisher, schemas };
  }
}

/** Of two feeds into one queue. All that an inbox's differ in is whether they are no-local. */
function wider(known: Feed | undefined, other: Feed): Feed {
  return known === undefined || known.isNoLocal ? other : known;
}

/** It also writes the publisher on the message, where one of the queues needs that. */
export function queuesWanting(audience: Audience, message: Message, publisher: string | undefined): readonly Queue[] {
  if (audience.recordsPublisher) message.publisher = publisher;
  if (audience.choosy.length === 0) return audience.queues;
  const queues = [...audience.queues];
  for (const feed of audience.choosy) {
    if (feed.wants?.(message, publisher)) queues.push(feed.queue);
  }
  return queues;
}
