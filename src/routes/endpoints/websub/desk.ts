// Discovery, and requests to subscribe and unsubscribe: sections 4 and 5 of https://www.w3.org/TR/websub/.
import { randomBytes } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { parseHttpUrl } from "../../../config/routes/http-faults.ts";
import type { WebSubSettings } from "../../../config/routes/http-schema.ts";
import { answerJson } from "../../../http/answers.ts";
import { Uploads } from "../../../http/uploads.ts";
import type { Destination } from "../../../message/destination.ts";
import { BrokerError, quote } from "../../../message/errors.ts";
import { parseName } from "../../../message/parse-destination.ts";
import { matcherFor } from "../../../message/pattern-tree.ts";
import type { HttpCall, TargetContext } from "../endpoint.ts";
import { allowList } from "../http/allow-list.ts";
import { GLIMPSE_BYTES, type HttpClient } from "../http/client.ts";
import { NO_PAYLOAD, parseMediaType } from "../http/payload.ts";
import { queryOf, refuseMethod } from "../http/request.ts";
import { keyOf, type Subscription, type Subscriptions } from "./subscriptions.ts";

const FORM_TYPE = "application/x-www-form-urlencoded";
const MAX_FORM_BYTES = 16 * 1024;
const MAX_URL_LENGTH = 2048;
const MAX_SECRET_BYTES = 199;
const MAX_VERIFYING = 100;

interface Intent extends Omit<Subscription, "endsAt"> {
  readonly mode: "subscribe" | "unsubscribe";
  /** As the subscriber wrote it. */
  readonly topicUrl: string;
  readonly leaseSeconds: number;
}

export function linkHeader({ hub, self }: Pick<Subscription, "hub" | "self">): string {
  return `<${hub}>; rel="hub", <${self}>; rel="self"`;
}

export class Desk {
  readonly #settings: WebSubSettings;
  readonly #context: TargetContext;
  readonly #subscriptions: Subscriptions;
  readonly #client: HttpClient;
  readonly #isAllowed: (url: URL) => boolean;
  readonly #uploads = new Uploads(MAX_FORM_BYTES);
  readonly #verifying = new Set<Intent>();

  constructor(settings: WebSubSettings, context: TargetContext, subscriptions: Subscriptions, client: HttpClient) {
    this.#settings = settings;
    this.#context = context;
    this.#subscriptions = subscriptions;
    this.#client = client;
    this.#isAllowed = allowList(settings.allow);
  }

  async handle({ request, response, authorize }: HttpCall): Promise<void> {
    const mayReceive = (topic: Destination) => this.#settings.public || authorize("receive", topic);
    const hub = this.#addressAskedAt(request);
    if (request.method === "GET" || request.method === "HEAD") {
      const topic = this.#topicIn(queryOf(request));
      await mayReceive(topic);
      const links = { hub, self: this.#urlOf(topic, hub) };
      response.setHeader("link", linkHeader(links));
      return answerJson(response, links);
    }
    if (request.method !== "POST") return refuseMethod(response, "GET, HEAD, POST");

    const form = await this.#readForm(request);
    const topicUrl = urlIn(form, "hub.topic");
    if (topicUrl.pathname !== new URL(hub).pathname)
      throw invalid("hub.topic", `must be ${hub}, or that with ?topic=NAME`);
    const topic = this.#topicIn(topicUrl.searchParams);
    await mayReceive(topic);
    const intent = this.#intentIn(form, topic, hub);
    this.#checkRoomFor(intent);
    response.writeHead(202, { "content-length": 0 }).end();
    void this.#carryOut(intent);
  }

  #addressAskedAt({ socket, headers }: IncomingMessage): string {
    const { url, path } = this.#settings;
    if (url !== undefined) return new URL(url).href;
    const origin = parseHttpUrl(`${"encrypted" in socket ? "https" : "http"}://${headers.host ?? ""}`)?.origin;
    if (origin === undefined || origin.length > MAX_URL_LENGTH) throw invalid("The Host header", "must name a host");
    return origin + path;
  }

  #urlOf(topic: Destination, hub: string): string {
    return topic.key === this.#context.from?.key ? hub : `${hub}?${new URLSearchParams({ topic: topic.name })}`;
  }

  #topicIn(query: URLSearchParams): Destination {
    const from = this.#context.from as Destination;
    const name = query.get("topic");
    const topic = name === null ? from : parseName("topic", name);
    if (topic.isPattern || matcherFor(from.levels)(topic.levels)) return topic;
    throw new BrokerError("NOT_FOUND", `This hub has no topic ${quote(topic.name)}.`);
  }

  async #readForm(request: IncomingMessage): Promise<URLSearchParams> {
    try {
      const { pieces, type } = this.#uploads.begin(request);
      if (parseMediaType(type)?.essence !== FORM_TYPE) throw invalid("Content-Type", `must be ${FORM_TYPE}`);
      return new URLSearchParams(await text(pieces));
    } finally {
      this.#uploads.end(request);
    }
  }

  #intentIn(form: URLSearchParams, topic: Destination, hub: string): Intent {
    const mode = form.get("hub.mode");
    if (mode !== "subscribe" && mode !== "unsubscribe") throw invalid("hub.mode", "must be subscribe or unsubscribe");
    const callback = urlIn(form, "hub.callback");
    if (!this.#isAllowed(callback)) {
      throw new BrokerError("UNAUTHORIZED", "hub.callback is not among the addresses that this hub may call.");
    }
    const secret = form.get("hub.secret") || null;
    if (Buffer.byteLength(secret ?? "") > MAX_SECRET_BYTES) {
      throw invalid("hub.secret", `may have at most ${MAX_SECRET_BYTES} bytes`);
    }
    const longest = Math.floor(this.#settings.lease / 1000);
    const asked = (mode === "subscribe" && form.get("hub.lease_seconds")) || String(longest);
    if (!/^0*[1-9]\d*$/.test(asked)) throw invalid("hub.lease_seconds", "must be a whole number above 0");
    return {
      mode,
      topicUrl: String(form.get("hub.topic")),
      leaseSeconds: Math.min(Number(asked), longest),
      callback: callback.href,
      topic: topic.key,
      hub,
      self: this.#urlOf(topic, hub),
      secret,
    };
  }

  #checkRoomFor(intent: Intent): void {
    const { maxSubscriptions } = this.#settings;
    if (this.#verifying.size >= MAX_VERIFYING) {
      throw new BrokerError("QUEUE_FULL", `This hub is verifying ${MAX_VERIFYING} requests already. Ask again soon.`);
    }
    const isNew = (each: Intent) => each.mode === "subscribe" && !this.#subscriptions.get(keyOf(each));
    if (isNew(intent) && this.#subscriptions.count + [...this.#verifying].filter(isNew).length >= maxSubscriptions) {
      throw new BrokerError("LIMIT_EXCEEDED", `This hub has its limit of ${maxSubscriptions} subscriptions.`);
    }
  }

  async #carryOut(intent: Intent): Promise<void> {
    const { scheduler, logger, route, signal } = this.#context;
    const { mode, leaseSeconds, topicUrl: _asWritten, ...subscription } = intent;
    const fields = { route, mode, topic: intent.topic, subscriber: new URL(intent.callback).origin };
    const endsAt = scheduler.now() + leaseSeconds * 1000;
    try {
      this.#verifying.add(intent);
      await this.#verify(intent).finally(() => this.#verifying.delete(intent));
      if (mode === "unsubscribe") return await this.#subscriptions.end(keyOf(intent), "it was asked to");
      await this.#subscriptions.put({ ...subscription, endsAt });
      logger.info("A WebSub subscription was verified", { ...fields, leaseSeconds });
    } catch (error) {
      if (!signal.aborted)
        logger.warn("A WebSub request was not verified", { ...fields, cause: (error as Error).message });
    }
  }

  async #verify({ mode, callback, topicUrl, leaseSeconds }: Intent): Promise<void> {
    const challenge = randomBytes(24).toString("hex");
    const added = new URLSearchParams({ "hub.mode": mode, "hub.topic": topicUrl, "hub.challenge": challenge });
    if (mode === "subscribe") added.set("hub.lease_seconds", String(leaseSeconds));
    const url = new URL(callback);
    // The subscriber's own query stays exactly as it is.
    url.search = url.search === "" ? `${added}` : `${url.search}&${added}`;
    const { isSuccess, status, body } = await this.#client.call({
      url,
      method: "GET",
      headers: {},
      payload: NO_PAYLOAD,
      maxAnswerBytes: GLIMPSE_BYTES,
      signal: this.#context.signal,
    });
    if (!isSuccess) throw new Error(`The callback answered ${status}.`);
    if (body.toString().trim() !== challenge) throw new Error("The callback did not answer with hub.challenge.");
  }
}

function urlIn(form: URLSearchParams, name: string): URL {
  const url = parseHttpUrl(form.get(name) ?? "");
  if (url === undefined) throw invalid(name, "must be a URL that starts with http:// or https://");
  if (url.href.length > MAX_URL_LENGTH) throw invalid(name, `may have at most ${MAX_URL_LENGTH} characters`);
  return url;
}

function invalid(name: string, complaint: string): BrokerError {
  return new BrokerError("INVALID_ARGUMENT", `${name} ${complaint}.`);
}
