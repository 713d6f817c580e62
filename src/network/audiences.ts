import type { Queue } from "../core/queue/queue.ts";
import type { Posting } from "../core/routing/posting.ts";
import { isHiddenFrom } from "../core/routing/reserved.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { Destination } from "../message/destination.ts";
import type { Message } from "../message/message.ts";
import { destinationFromKey } from "../message/parse-destination.ts";
import { PatternTree } from "../message/pattern-tree.ts";
import type { Selector } from "../selector/index.ts";
import { canCross } from "./filter.ts";
import type { Posted } from "./members.ts";
import type { Neighbour } from "./neighbour.ts";
import type { Notice, NoticeOf } from "./notices.ts";
import { type Addressee, pack, writeAddress } from "./parcel.ts";
import type { Routing } from "./routing.ts";

const MAX_REMEMBERED_TOPICS = 4096;
const NONE: readonly Posting[] = [];

interface RemoteFeed extends NoticeOf<"feed"> {
  readonly member: string;
  readonly pattern: Destination;
  readonly test: Selector | undefined;
}

type Copies = readonly { readonly neighbour: Neighbour; readonly addressText: string }[];

interface Audience {
  /** Nearest first. */
  readonly feeds: readonly RemoteFeed[];
  readonly needsPublisher: boolean;
  /** Where they are the same for every message. */
  readonly copies: Copies | undefined;
}

/** The other brokers' subscribers. A publication gets one copy for each link that leads to some that want it. */
export class Audiences {
  readonly #host: VirtualHost;
  readonly #routing: Routing;
  readonly #tree = new PatternTree<RemoteFeed>();
  readonly #feeds = new Map<Notice, RemoteFeed>();
  readonly #remembered = new Map<string, Audience>();

  constructor(host: VirtualHost, routing: Routing) {
    this.#host = host;
    this.#routing = routing;
  }

  change({ member, notice }: Posted<NoticeOf<"feed">>, holds: boolean): void {
    const pattern = destinationFromKey(notice.topic);
    if (holds) {
      const feed = { ...notice, member: member.name, pattern, test: this.#compile(notice.selector) };
      this.#feeds.set(notice, feed);
      this.#tree.add(pattern.levels, feed);
    } else {
      this.#tree.delete(pattern.levels, this.#feeds.get(notice) as RemoteFeed);
      this.#feeds.delete(notice);
    }
    this.forget();
  }

  forget(): void {
    this.#remembered.clear();
  }

  postingsFor(message: Message, takenBy: readonly Queue[], publisher: string | undefined): readonly Posting[] {
    const { destination: topic } = message;
    if (this.#feeds.size === 0 || !canCross(topic)) return NONE;
    const audience = this.#remembered.get(topic.name) ?? this.#search(topic);
    const isWanted = ({ notFrom, test }: RemoteFeed) =>
      (notFrom === undefined || notFrom !== publisher) && test?.test(message, 0) !== false;
    const copies = audience.copies ?? this.#copiesFor(topic, audience.feeds, isWanted, takenBy);
    const namedPublisher = audience.needsPublisher ? publisher : undefined;
    return copies
      .filter(({ neighbour }) => neighbour.link?.lets("receive", topic) !== false)
      .map(({ neighbour, addressText }) => neighbour.postingOf(pack(message, topic, addressText, namedPublisher)));
  }

  #search(topic: Destination): Audience {
    const ways = this.#routing.paths.for(topic);
    const distance = ({ member }: RemoteFeed): number => {
      const way = ways.get(member);
      return way?.isOpen ? way.hops : Number.MAX_SAFE_INTEGER;
    };
    const feeds = [...this.#tree.match(topic.levels)]
      .filter(
        ({ member, pattern }) => ways.has(member) && !isHiddenFrom(pattern, topic) && !isHiddenFrom(topic, pattern),
      )
      .sort((one, other) => distance(one) - distance(other));
    const needsPublisher = feeds.some(({ notFrom }) => notFrom !== undefined);
    const isFixed = !needsPublisher && feeds.every(({ test, queue }) => (test ?? queue) === undefined);
    const audience = {
      feeds,
      needsPublisher,
      copies: isFixed ? this.#copiesFor(topic, feeds, () => true, []) : undefined,
    };
    if (this.#remembered.size === MAX_REMEMBERED_TOPICS) this.forget();
    this.#remembered.set(topic.name, audience);
    return audience;
  }

  #copiesFor(
    topic: Destination,
    feeds: readonly RemoteFeed[],
    isWanted: (feed: RemoteFeed) => boolean,
    takenBy: readonly Queue[],
  ): Copies {
    const addressees = new Map<string, Addressee>();
    // A named queue is one queue in the whole network, and is fed on one broker only: this one, or else the nearest.
    let fedQueues: Set<string> | undefined;
    for (const feed of feeds) {
      const { member: name, queue } = feed;
      if (queue === undefined) {
        if (!addressees.has(name) && isWanted(feed)) addressees.set(name, { name });
        continue;
      }
      fedQueues ??= new Set(takenBy.map(({ destination }) => destination.key));
      if (fedQueues.has(queue)) continue;
      fedQueues.add(queue);
      const addressee = addressees.get(name) ?? { name };
      addressee.queues ??= [];
      addressee.queues.push(queue);
      addressees.set(name, addressee);
    }
    const shares = this.#routing.split([...addressees.values()], topic);
    return shares.map(([neighbour, to]) => ({ neighbour, addressText: writeAddress({ to }) }));
  }

  /** One that cannot answer at once, or at all, is left to the subscriber's own broker. */
  #compile(text: string | undefined): Selector | undefined {
    try {
      const selector = this.#host.compileSelector(text);
      return selector?.mayDefer ? undefined : selector;
    } catch {
      return undefined;
    }
  }
}
