import { Destination } from "../../message/destination.ts";
import { Message } from "../../message/message.ts";
import type { CoreContext } from "../context.ts";
import type { Queue } from "../queue/queue.ts";
import { post } from "../routing/posting.ts";
import { EVENTS_LEVEL } from "../routing/reserved.ts";
import type { Json } from "../store.ts";
import type { ClientLabel } from "../trace/labels.ts";

const NAMES = [
  "connection.opened",
  "connection.closed",
  "consumer.opened",
  "consumer.closed",
  "queue.created",
  "queue.deleted",
  "queue.full",
  "subscription.created",
  "subscription.deleted",
  "subscription.slow",
  "message.dead-lettered",
  "alarm.raised",
  "alarm.cleared",
] as const;

export type AdvisoryName = (typeof NAMES)[number];
type Details = Record<string, Json | undefined>;

const TOPICS = new Map(NAMES.map((name) => [name, new Destination("topic", [EVENTS_LEVEL, ...name.split(".")])]));
const NO_BYTES = new Uint8Array(0);
/** It is stored with the message and stays with its dead letters. A client's starts with `client:` or `session:`. */
const PUBLISHER = "broker:events";

/** Who is listening. */
export interface AdvisoryAudience {
  hasListeners(topic: Destination): boolean;
  listenersTo(advisory: Message): readonly Queue[];
}

/** Publishes what happens in a virtual host on `topic:$events.#`. With no subscriber, an event costs one look-up. */
export class Advisories {
  readonly #context: CoreContext;
  readonly #vhost: string;
  #audience: AdvisoryAudience | undefined = undefined;
  #isPosting = false;

  constructor(context: CoreContext, vhost: string) {
    this.#context = context;
    this.#vhost = vhost;
  }

  /** What recovery finds is no news, so nothing is published before this. */
  start(audience: AdvisoryAudience): void {
    this.#audience = audience;
  }

  /** The store is about to be closed. */
  stop(): void {
    this.#audience = undefined;
  }

  /** What publishing an event causes is not published, or it might never end. */
  publish(name: AdvisoryName, details: () => Details): void {
    const topic = TOPICS.get(name) as Destination;
    if (this.#isPosting || !this.#audience?.hasListeners(topic)) return;
    const { scheduler } = this.#context;
    const body = { event: name, at: new Date(scheduler.now()).toISOString(), vhost: this.#vhost, ...details() };
    // The caller is in the middle of a change, perhaps to one of the queues that listen.
    scheduler.defer(() => this.#post(name, topic, JSON.stringify(body)));
  }

  /** A request over HTTP is no connection worth the news, and a listener that made one would hear of it for ever. */
  aboutClient(name: AdvisoryName, client: ClientLabel, details?: () => Details): void {
    if (client.protocol !== "http") this.publish(name, () => ({ client: client.describe(), ...details?.() }));
  }

  aboutQueue(name: AdvisoryName, { destination, setup, table }: Queue, details?: Details): void {
    this.publish(name, () => ({
      destination: destination.key,
      subscription: setup.subscriptionName,
      messages: table.size,
      ...details,
    }));
  }

  deadLettered(queue: Queue, message: Message, reason: string): void {
    if (message.publisher === PUBLISHER) return;
    this.publish("message.dead-lettered", () => ({
      id: String(message.id),
      destination: (queue.destination.kind === "topic" ? message : queue).destination.key,
      subscription: queue.setup.subscriptionName,
      reason,
    }));
  }

  #post(name: AdvisoryName, topic: Destination, text: string): void {
    const { store, scheduler, commonFormat: format } = this.#context;
    const isAffordable = name.startsWith("alarm.") || store.alarms.length === 0;
    if (this.#audience === undefined || format === undefined || !isAffordable) return;
    const envelope = new Message(format, NO_BYTES, topic);
    envelope.id = store.nextId();
    envelope.receivedAt = scheduler.now();
    const headers = { contentType: "application/json", properties: new Map([["event", name]]) };
    const message = envelope.withBytes(format.write(envelope, headers, { kind: "text", text }));
    const queues = this.#audience
      .listenersTo(message)
      .filter(({ limits }) => !(limits?.holdsSendersBack && limits.exceeds(1, message.sizeBytes)));
    message.publisher = PUBLISHER;
    this.#isPosting = true;
    try {
      post(store, message, queues, false, true);
    } finally {
      this.#isPosting = false;
    }
  }
}
