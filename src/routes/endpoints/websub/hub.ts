// Content distribution: sections 7 and 8 of https://www.w3.org/TR/websub/.
import { createHmac } from "node:crypto";
import type { ConnectionOptions } from "node:tls";
import type { WebSubSettings } from "../../../config/routes/http-schema.ts";
import type { Destination } from "../../../message/destination.ts";
import type { Message } from "../../../message/message.ts";
import { readDialTls } from "../../../system/pem-files.ts";
import { RouteFailure } from "../../failure.ts";
import type { Handover, Receipt, Sink, Target, TargetContext } from "../endpoint.ts";
import { allowList } from "../http/allow-list.ts";
import { describeAnswer, GLIMPSE_BYTES, HttpClient } from "../http/client.ts";
import { headerValue, type Payload, payloadOf } from "../http/payload.ts";
import { Desk, linkHeader } from "./desk.ts";
import { type Subscriber, Subscriptions } from "./subscriptions.ts";

/** On a copy: the keys of the subscriptions that it is for, with commas between them. */
const FOR = "x-websub-for";
/** On a copy: the id of the message that it was made from. */
const ID = "x-websub-id";
/** Of the copies that are made in one step. For more, each stands for several subscribers, and is copied again. */
const MAX_COPIED_BYTES = 16 * 2 ** 20;
const CONCURRENCY = 128;
/** Of the calls to subscribers whose last call failed. */
const MAX_DOUBTFUL_CALLS = 32;

export async function prepareWebSub(settings: WebSubSettings, setting: string): Promise<Target> {
  const tls = settings.tls && (await readDialTls(settings.tls, `${setting}.tls`));
  return { concurrency: CONCURRENCY, open: (context) => new Hub(settings, context, tls) };
}

/** A message first gives way to a copy for each subscriber, and the queue then retries each copy by itself. */
class Hub implements Sink {
  readonly #context: TargetContext;
  readonly #client: HttpClient;
  readonly #subscriptions: Subscriptions;
  readonly #isAllowed: (url: URL) => boolean;
  #doubtfulCalls = 0;

  constructor(settings: WebSubSettings, context: TargetContext, tls: ConnectionOptions | undefined) {
    this.#context = context;
    this.#client = new HttpClient(context, settings.timeout, tls);
    this.#subscriptions = new Subscriptions(context);
    this.#isAllowed = allowList(settings.allow);
    const desk = new Desk(settings, context, this.#subscriptions, this.#client);
    context.mount(settings.path, (call) => desk.handle(call));
  }

  async deliver(message: Message, handover: Handover): Promise<Receipt> {
    const topic = topicOf(message);
    const { properties } = message.headers;
    if (!properties.has(FOR))
      return { instead: this.#copies(message, this.#subscriptions.keysFor(topic), handover.id) };

    const id = String(properties.get(ID) ?? handover.id);
    // A publisher could write the property too, so the topic is matched again.
    const keys = [...new Set(String(properties.get(FOR)).split(","))].filter((key) =>
      this.#subscriptions.get(key)?.matches(topic.levels),
    );
    const subscriber = keys.length === 1 ? this.#subscriptions.get(String(keys[0])) : undefined;
    if (subscriber === undefined) return { instead: this.#copies(message, keys, id) };
    return this.#inTurn(message, subscriber, { ...handover, id });
  }

  #copies(message: Message, keys: readonly string[], id: string): Message[] {
    const most = Math.max(2, Math.floor(MAX_COPIED_BYTES / message.bytes.length));
    const keysInEach = Math.ceil(keys.length / most);
    const copies: Message[] = [];
    for (let start = 0; start < keys.length; start += keysInEach) {
      const properties = { [FOR]: keys.slice(start, start + keysInEach).join(), [ID]: id };
      const copy = this.#context.composer.change(message, { properties });
      // Either would make one subscriber's copy depend on another's.
      copy.group = undefined;
      copy.lastValueKey = undefined;
      copies.push(copy);
    }
    return copies;
  }

  async #inTurn(message: Message, { key, line }: Subscriber, handover: Handover): Promise<Receipt> {
    const payload = payloadOf(message);
    const isDoubtful = line.trouble !== undefined;
    if ((isDoubtful && this.#doubtfulCalls >= MAX_DOUBTFUL_CALLS) || !(await line.enter())) {
      if (line.trouble !== undefined) throw new RouteFailure(line.trouble);
      // A subscriber that is only slow costs the message no attempt.
      return { instead: [this.#context.composer.change(message, { properties: { "x-deliver-at": line.book() } })] };
    }
    if (isDoubtful) this.#doubtfulCalls++;
    try {
      await this.#notify(key, topicOf(message), payload, handover);
      line.trouble = undefined;
      return {};
    } catch (error) {
      line.trouble = (error as Error).message;
      throw error;
    } finally {
      if (isDoubtful) this.#doubtfulCalls--;
      line.leave();
    }
  }

  async #notify(key: string, topic: Destination, payload: Payload, { id, signal }: Handover): Promise<void> {
    // It may have ended, or got a new secret, while the message waited.
    const subscription = this.#subscriptions.get(key)?.subscription;
    if (subscription === undefined) return;
    const url = new URL(subscription.callback);
    if (!this.#isAllowed(url)) return this.#subscriptions.end(key, "its callback is no longer allowed");
    const headers = {
      link: linkHeader(subscription),
      "webhook-id": headerValue("webhook-id", id),
      "posthorn-topic": encodeURIComponent(topic.name),
      ...(subscription.secret !== null && { "x-hub-signature": await signatureOf(payload, subscription.secret) }),
    };
    const answer = await this.#client.call({
      url,
      method: "POST",
      headers,
      payload,
      maxAnswerBytes: GLIMPSE_BYTES,
      signal,
    });
    if (answer.status === 410) return this.#subscriptions.end(key, "its callback answered 410");
    if (!answer.isSuccess) throw new RouteFailure(describeAnswer(url, answer), { retryAfterMs: answer.retryAfterMs });
  }
}

function topicOf(message: Message): Destination {
  return message.destination;
}

async function signatureOf(payload: Payload, secret: string): Promise<string> {
  const mac = createHmac("sha256", secret);
  for await (const piece of payload.pieces()) mac.update(piece);
  return `sha256=${mac.digest("hex")}`;
}
