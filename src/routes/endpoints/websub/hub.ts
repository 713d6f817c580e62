// Content distribution: sections 7 and 8 of https://www.w3.org/TR/websub/.
import { createHmac } from "node:crypto";
import type { ConnectionOptions } from "node:tls";
import type { WebSubSettings } from "../../../config/routes/http-schema.ts";
import type { Message } from "../../../message/message.ts";
import { parseName } from "../../../message/parse-destination.ts";
import { readDialTls } from "../../../system/pem-files.ts";
import { RouteFailure } from "../../failure.ts";
import type { Handover, Receipt, Sink, Target, TargetContext } from "../endpoint.ts";
import { allowList } from "../http/allow-list.ts";
import { describeAnswer, GLIMPSE_BYTES, HttpClient } from "../http/client.ts";
import { headerValue, type Payload, payloadOf } from "../http/payload.ts";
import { Desk, linkHeader } from "./desk.ts";
import { Subscriptions } from "./subscriptions.ts";

const TOPIC = "x-websub-topic";
/** On a copy: the keys of the subscriptions that it is for, with commas between them. */
const FOR = "x-websub-for";
/** On a copy: the id of the message that it was made from. */
const ID = "x-websub-id";
/** Of the copies that are made in one step. For more, each stands for several subscribers, and is copied again. */
const MAX_COPIED_BYTES = 16 * 2 ** 20;

export async function prepareWebSub(settings: WebSubSettings, setting: string): Promise<Target> {
  const tls = settings.tls && (await readDialTls(settings.tls, `${setting}.tls`));
  return {
    // Whatever a publisher wrote in these must not choose who gets the message.
    atEntry: ({ destination }) => ({ [TOPIC]: destination.name, [FOR]: undefined, [ID]: undefined }),
    open: (context) => new Hub(settings, context, tls),
  };
}

/**
 * A message first gives way to a copy for each subscriber. A subscriber's copies are a message group, so the queue
 * gives them one at a time and in order, and those that wait take no place from anybody else's.
 */
class Hub implements Sink {
  readonly concurrency = 256;
  readonly #context: TargetContext;
  readonly #client: HttpClient;
  readonly #subscriptions: Subscriptions;
  readonly #isAllowed: (url: URL) => boolean;

  constructor(settings: WebSubSettings, context: TargetContext, tls: ConnectionOptions | undefined) {
    this.#context = context;
    this.#client = new HttpClient(context, settings.timeout, tls);
    this.#subscriptions = new Subscriptions(context);
    this.#isAllowed = allowList(settings.allow);
    const desk = new Desk(settings, context, this.#subscriptions, this.#client);
    context.mount(settings.path, (call) => desk.handle(call));
  }

  async deliver(message: Message, handover: Handover): Promise<Receipt> {
    const id = textOf(message, ID) ?? handover.id;
    const keys = textOf(message, FOR)?.split(",");
    if (keys?.length !== 1) return { instead: this.#copies(message, keys ?? this.#keysFor(message), id) };
    await this.#notify(message, String(keys[0]), { ...handover, id });
    return {};
  }

  #keysFor(message: Message): string[] {
    const name = textOf(message, TOPIC);
    return this.#subscriptions.keysFor(name === undefined ? undefined : parseName("topic", name));
  }

  #copies(message: Message, keys: readonly string[], id: string): Message[] {
    const most = Math.max(2, Math.floor(MAX_COPIED_BYTES / message.bytes.length));
    const keysInEach = Math.ceil(keys.length / most);
    const copies: Message[] = [];
    for (let start = 0; start < keys.length; start += keysInEach) {
      const own = keys.slice(start, start + keysInEach);
      const copy = this.#context.composer.change(message, { properties: { [FOR]: own.join(), [ID]: id } });
      copy.group = own.length === 1 ? own[0] : undefined;
      // Or each copy would replace the last, or pass for a repeat of it.
      copy.lastValueKey = undefined;
      copy.dedupId = undefined;
      copies.push(copy);
    }
    return copies;
  }

  async #notify(message: Message, key: string, { id, signal }: Handover): Promise<void> {
    const subscription = this.#subscriptions.get(key);
    if (subscription === undefined) return;
    const { callback, secret } = subscription;
    const url = new URL(callback);
    if (!this.#isAllowed(url)) return this.#subscriptions.end(key, "its callback is no longer allowed");

    const payload = payloadOf(message);
    const topic = textOf(message, TOPIC);
    const headers = {
      link: linkHeader(subscription),
      "webhook-id": headerValue("webhook-id", id),
      ...(topic !== undefined && { "posthorn-topic": encodeURIComponent(topic) }),
      ...(secret !== null && { "x-hub-signature": await signatureOf(payload, secret) }),
    };
    const call = { url, method: "POST", headers, payload, maxAnswerBytes: GLIMPSE_BYTES, signal };
    const answer = await this.#client.call(call);
    if (answer.status === 410) return this.#subscriptions.end(key, "its callback answered 410");
    if (!answer.isSuccess) throw new RouteFailure(describeAnswer(url, answer), { retryAfterMs: answer.retryAfterMs });
  }
}

function textOf({ headers }: Message, property: string): string | undefined {
  const value = headers.properties.get(property);
  return typeof value === "string" ? value : undefined;
}

async function signatureOf(payload: Payload, secret: string): Promise<string> {
  const mac = createHmac("sha256", secret);
  for await (const piece of payload.pieces()) mac.update(piece);
  return `sha256=${mac.digest("hex")}`;
}
