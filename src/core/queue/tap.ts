import type { Deque } from "../../message/deque.ts";
import type { Selector } from "../../selector/index.ts";
import type { QueueConsumer } from "../session/consumer.ts";
import type { Cursor } from "./cursor.ts";
import type { Group } from "./groups.ts";
import type { Queue } from "./queue.ts";
import type { Relay } from "./relay.ts";

export interface TapOptions {
  /** The consumer named this queue, and so ends when it is deleted; one that found it by a pattern goes on. */
  readonly isEssential: boolean;
  readonly selector: Selector | undefined;
  readonly relay?: Relay;
}

/** One consumer's connection to one queue. A consumer of a pattern or a composite has several. */
export class Tap {
  readonly consumer: QueueConsumer;
  readonly queue: Queue;
  readonly isEssential: boolean;
  readonly selector: Selector | undefined;
  readonly relay: Relay | undefined;
  /** Only a reader that leaves some entries to others needs a place of its own. */
  ownCursor: Cursor | undefined = undefined;
  /** Positions that it has asked never to be given again. */
  refused: Set<number> | undefined = undefined;
  /** The answer of a selector that could not give one at once; `matches` is missing until it comes. */
  verdict: { readonly position: number; matches?: boolean } | undefined = undefined;
  /** The groups that it owns and that have a message for it, in the order of their turns. */
  groupTurns: Deque<Group> | undefined = undefined;
  /** Whether its last message came from one of those. */
  tookFromGroup = false;
  /** Whether it is in the dispatcher's rota. */
  isInRota = false;
  isAttached = true;

  constructor(consumer: QueueConsumer, queue: Queue, { isEssential, selector, relay }: TapOptions) {
    this.relay = relay;
    this.selector = selector;
    this.consumer = consumer;
    this.queue = queue;
    this.isEssential = isEssential;
  }

  refuse(position: number): void {
    this.refused ??= new Set();
    // Those that have gone since are forgotten from time to time, so the set stays in proportion to the queue.
    if (this.refused.size > 2 * this.queue.table.size) {
      this.refused = new Set([...this.refused].filter((other) => this.queue.find(other) !== undefined));
    }
    this.refused.add(position);
  }
}
