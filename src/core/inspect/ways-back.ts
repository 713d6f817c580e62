import type { Destination } from "../../message/destination.ts";
import { BrokerError } from "../../message/errors.ts";
import { namesAnExchange } from "../../message/exchange-address.ts";
import type { Message } from "../../message/message.ts";
import { matcherFor } from "../../message/pattern-tree.ts";
import { QueueInbox } from "../inboxes/inbox.ts";
import type { Queue } from "../queue/queue.ts";
import type { VirtualHost } from "../virtual-host.ts";
import type { DeathRecord } from "./death-record.ts";
import type { Slices } from "./slices.ts";
import type { Subscriber } from "./topics.ts";

/** Gives the queues that a letter goes back to, and makes one if need be. */
export type WayBack = () => readonly Queue[];

/** Finds where each dead letter came from. Nothing is forwarded or mirrored again, since that was done the first time. */
export class WaysBack {
  readonly #host: VirtualHost;
  readonly #byId = new Map<number, Subscriber>();
  readonly #byName = new Map<string | undefined, Subscriber[]>();

  static async survey(host: VirtualHost, slices: Slices): Promise<WaysBack> {
    const ways = new WaysBack(host);
    await slices.each(host.subscriptions.all(), (subscriber) => ways.#note(subscriber));
    await slices.each(host.inboxes.all(), (subscriber) => ways.#note(subscriber));
    return ways;
  }

  private constructor(host: VirtualHost) {
    this.#host = host;
  }

  /** Throws if there is none. */
  find(death: DeathRecord, letter: Message): WayBack {
    const { origin, reason } = death;
    const { targets, queues, planner } = this.#host;
    if (origin.isPattern || namesAnExchange(origin)) throw noWay("It is not the name of one queue or topic.");
    if (origin.kind === "queue") {
      targets.checkExists(origin);
      return () => queues.open(origin).alone;
    }
    const found =
      reason === "unroutable" ? planner.existingQueuesAt(origin, letter) : this.#subscriptionOf(death).alone;
    if (found.length === 0) throw noWay("Still nothing subscribes to them.");
    return () => found;
  }

  #subscriptionOf({ origin, subscription: name, subscriptionId: id }: DeathRecord): Queue {
    // Without an id only the name can tell, and several clients may use the same one.
    const candidates = id === undefined ? this.#byName.get(name) : [this.#byId.get(id) ?? []].flat();
    const [match, other] = (candidates ?? []).filter(
      (found) => !found.queue.isDeleted && found.queue.setup.subscriptionName === name && isFedBy(found, origin),
    );
    if (match === undefined) throw noWay("The subscription in which they died has ended.");
    if (other !== undefined) throw noWay("Several subscriptions have the name of that in which they died.");
    return match.queue;
  }

  #note(subscriber: Subscriber): void {
    const { table, setup } = subscriber.queue;
    this.#byId.set(table.id, subscriber);
    if (setup.subscriptionName === undefined) return;
    const namesakes = this.#byName.get(setup.subscriptionName) ?? [];
    namesakes.push(subscriber);
    this.#byName.set(setup.subscriptionName, namesakes);
  }
}

/** The permission to send to a topic must not lead into a subscription to another. */
function isFedBy(subscriber: Subscriber, { levels }: Destination): boolean {
  const topics =
    subscriber instanceof QueueInbox ? [...subscriber.filters()].map(({ topic }) => topic) : subscriber.topics;
  return topics.some((topic) => matcherFor(topic.levels)(levels));
}

function noWay(cause: string): BrokerError {
  return new BrokerError("NOT_FOUND", cause);
}
