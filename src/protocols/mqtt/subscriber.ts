import { Deque } from "../../message/deque.ts";
import type { Destination } from "../../message/destination.ts";
import { BrokerError } from "../../message/errors.ts";
import { type Outcomes, writeSuback, writeUnsuback } from "./codec/answers.ts";
import { REASON, reasonFor } from "./codec/reasons.ts";
import type { FilterRequest, Subscribe, Unsubscribe } from "./codec/requests.ts";
import { Deliveries } from "./deliveries.ts";
import { MAX_OPEN_REQUESTS, MAX_SHARED_SUBSCRIPTIONS, MAX_SUBSCRIPTIONS } from "./limits.ts";
import type { Link } from "./link.ts";
import { Pacer } from "./pacer.ts";
import type { Grant } from "./sessions/grants.ts";
import { parseFilter } from "./topics.ts";

interface OpenRequest {
  /** How many syncs and sets of retained messages its answer waits for. */
  waits: number;
  answer(): void;
}

/** A client's SUBSCRIBE and UNSUBSCRIBE packets. Each is answered in turn, once what it did is stored. */
export class Subscriber {
  readonly deliveries: Deliveries;
  readonly #link: Link;
  readonly #open = new Deque<OpenRequest>();
  readonly #pacer: Pacer;
  #isClosed = false;

  constructor(link: Link) {
    this.#link = link;
    this.#pacer = new Pacer(link.context.scheduler);
    this.deliveries = new Deliveries(link);
  }

  /** It is part of the way through a packet's filters, and later packets have to wait. */
  get isBusy(): boolean {
    return this.#pacer.isBusy;
  }

  get isBackedUp(): boolean {
    return this.isBusy || this.#open.length >= MAX_OPEN_REQUESTS;
  }

  /** Each filter is taken as if it had come alone [MQTT-3.8.4-5]. */
  subscribe({ packetId, identifier, requests }: Subscribe): void {
    const { wire, terms, core } = this.#link;
    const outcomes: Outcomes = { reasons: [] };
    this.deliveries.hold();
    const request = this.#begin(() => {
      writeSuback(wire.output(), terms, packetId, outcomes); // [MQTT-3.8.4-1] [MQTT-3.8.4-2]
      this.deliveries.letGo();
    });
    const identifiers = identifier === undefined ? [] : [identifier];
    const add = (asked: FilterRequest): number => this.#add(asked, identifiers, request);
    this.#changeEach(requests, outcomes, add, () => core.afterSync(() => this.#advance(request)));
  }

  unsubscribe({ packetId, filters }: Unsubscribe): void {
    const { wire, terms } = this.#link;
    const outcomes: Outcomes = { reasons: [] };
    // [MQTT-3.10.4-4] [MQTT-3.10.4-5] [MQTT-3.10.4-6]
    const request = this.#begin(() => writeUnsuback(wire.output(), terms, packetId, outcomes));
    const remove = (filter: string): number => (this.#remove(filter) ? REASON.success : REASON.noSubscriptionExisted);
    this.#changeEach(filters, outcomes, remove, () => this.#link.whenStored(() => this.#advance(request)));
  }

  close(): void {
    this.#isClosed = true;
    this.#pacer.stop();
  }

  /** Nothing goes out meanwhile, so what is in flight at the start is all that was sent under the old filters. */
  #changeEach<T>(filters: readonly T[], outcomes: Outcomes, change: (filter: T) => number, done: () => void): void {
    this.deliveries.hold();
    this.deliveries.inFlight.keepQos();
    let index = 0;
    const step = (): boolean => {
      this.#attempt(outcomes, () => change(filters[index] as T));
      if (++index < filters.length) return false;
      this.deliveries.letGo();
      done();
      return true;
    };
    this.#pacer.run(step, () => this.#link.takeWaitingInput());
  }

  #add(asked: FilterRequest, identifiers: number[], request: OpenRequest): number {
    const { topic, group } = parseFilter(asked.filter);
    this.#link.core.check("receive", topic);
    const grant: Grant = { qos: asked.qos, retain: asked.retainAsPublished ? "keep" : "clear", identifiers };
    // A shared subscription gets no retained messages.
    if (group !== undefined) this.#join(group, grant);
    else if (this.#addOwn(topic, asked, grant)) this.#addRetained(topic, grant, request);
    return grant.qos;
  }

  /** Returns whether retained messages are due [MQTT-3.3.1-9] [MQTT-3.3.1-10] [MQTT-3.3.1-11] [MQTT-3.8.4-4]. */
  #addOwn(topic: Destination, { noLocal, sendRetained }: FilterRequest, grant: Grant): boolean {
    const { inbox, grants } = this.#link.state;
    const replaced = grants.find(topic); // [MQTT-3.8.4-3]
    if (replaced === undefined) checkRoom(grants.size, MAX_SUBSCRIPTIONS, "subscriptions");
    const filter = { topic, noLocal, options: grant }; // [MQTT-3.8.3-3]
    inbox.subscribe(filter);
    grants.set(filter);
    return sendRetained === "always" || (sendRetained === "if-new" && replaced === undefined);
  }

  #addRetained(topic: Destination, grant: Grant, request: OpenRequest): void {
    const label: Grant = { ...grant, retain: "set" };
    const count = this.#link.state.inbox.addRetained(topic, JSON.stringify(label), () => {
      if (count > 0) this.#pacer.endCopy();
      this.#advance(request);
    });
    if (count > 0) this.#pacer.beginCopy(count);
    request.waits++;
  }

  #join(group: string, grant: Grant): void {
    const { shares, groups } = this.#link.state;
    if (!shares.entries.has(group)) {
      checkRoom(shares.entries.size, MAX_SHARED_SUBSCRIPTIONS, "shared subscriptions");
      this.deliveries.readGroup(group);
      groups.join(group);
    }
    shares.set(group, grant);
  }

  /** [MQTT-3.10.4-1] */
  #remove(filter: string): boolean {
    const { topic, group } = parseFilter(filter);
    const { inbox, grants, shares, groups } = this.#link.state;
    if (group === undefined) {
      grants.delete(topic);
      return inbox.unsubscribe(topic);
    }
    if (!shares.delete(group)) return false;
    this.deliveries.leaveGroup(group);
    groups.leave(group);
    return true;
  }

  #attempt(outcomes: Outcomes, change: () => number): void {
    try {
      outcomes.reasons.push(change());
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      outcomes.reasons.push(reasonFor(error, "suback"));
      if (outcomes.problem !== undefined) return;
      outcomes.problem = error.message;
      const fields = { clientId: this.#link.state.clientId, code: error.code, reason: error.message };
      this.#link.context.logger.warn("An MQTT topic filter was refused", fields);
    }
  }

  #begin(answer: () => void): OpenRequest {
    const request = { waits: 1, answer };
    this.#open.push(request);
    return request;
  }

  #advance(request: OpenRequest): void {
    if (this.#isClosed) return;
    request.waits--;
    while (this.#open.peek()?.waits === 0) this.#open.shift()?.answer();
    this.#link.adjustReading();
  }
}

function checkRoom(count: number, limit: number, things: string): void {
  if (count >= limit) throw new BrokerError("LIMIT_EXCEEDED", `A session may have at most ${limit} ${things}.`);
}
