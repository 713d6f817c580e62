import type { ConnectionOptions } from "node:tls";
import { parseHttpUrl } from "../../../config/routes/http-faults.ts";
import type { HttpTargetSettings } from "../../../config/routes/http-schema.ts";
import { quote } from "../../../message/errors.ts";
import type { Message } from "../../../message/message.ts";
import { readDialTls } from "../../../system/pem-files.ts";
import { type Content, contentOf } from "../../content.ts";
import { RouteFailure, unfit } from "../../failure.ts";
import type { Handover, Receipt, Sink, Target, TargetContext } from "../endpoint.ts";
import { allowList } from "./allow-list.ts";
import { type Answer, describeAnswer, GLIMPSE_BYTES, HttpClient } from "./client.ts";
import { headerValue, NO_PAYLOAD, type Payload, payloadOf, payloadOfText } from "./payload.ts";
import { webhookHeaders } from "./signature.ts";
import { envelopeAround, isReceiversFault, SOAP_TYPES, SoapReader, XML_TYPE } from "./soap.ts";

/** Too slow, still at the same idempotency key, too early and too often. */
const PASSING_REFUSALS = [408, 409, 425, 429];

type Computed = (message: Message) => Promise<unknown>;

export async function prepareHttpTarget(settings: HttpTargetSettings, setting: string): Promise<Target> {
  const tls = settings.tls && (await readDialTls(settings.tls, `${setting}.tls`));
  return { open: (context) => new Webhook(settings, context, tls) };
}

class Webhook implements Sink {
  readonly #settings: HttpTargetSettings;
  readonly #context: TargetContext;
  readonly #client: HttpClient;
  readonly #soap: SoapReader;
  readonly #url: Computed;
  readonly #isAllowed: (url: URL) => boolean;
  readonly #headers: readonly (readonly [name: string, value: Computed])[];
  /** Until when the server has asked to be left alone. */
  #quietUntil = 0;

  constructor(settings: HttpTargetSettings, context: TargetContext, tls: ConnectionOptions | undefined) {
    const { url, allow = [], headers = {}, timeout } = settings;
    this.#settings = settings;
    this.#context = context;
    this.#client = new HttpClient(context, timeout, tls);
    this.#soap = new SoapReader(context.signal);
    this.#url = context.compileValue(url);
    this.#isAllowed = typeof url === "string" ? () => true : allowList(allow);
    this.#headers = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), context.compileValue(value)]);
  }

  async deliver(message: Message, { id, wantsReply, signal }: Handover): Promise<Receipt> {
    const { method, soap, signature, maxReplySize } = this.#settings;
    const { scheduler } = this.#context;
    const url = await this.#urlFor(message);
    const payload = await this.#payloadFor(message);
    const chosen = await this.#headersFor(message);
    await this.#keepQuiet(url, wantsReply);

    const headers = {
      "idempotency-key": id,
      ...chosen,
      ...(await webhookHeaders(id, scheduler.now(), payload, signature)),
    };
    const maxAnswerBytes = wantsReply || soap ? maxReplySize : GLIMPSE_BYTES;
    const answer = await this.#client.call({ url, method, headers, payload, maxAnswerBytes, signal });
    this.#heed(answer);
    if (wantsReply && answer.isSuccess && answer.isCut) {
      throw unfit(`The answer from ${url.origin} is larger than maxReplySize, which is ${maxReplySize} bytes.`);
    }
    const reply = soap ? await this.#unwrap(url, answer, wantsReply) : contentIn(answer);
    if (!answer.isSuccess) throw this.#failure(describeAnswer(url, answer), answer, answer.status >= 500);
    return wantsReply ? { reply } : {};
  }

  async #urlFor(message: Message): Promise<URL> {
    const computed = await this.#url(message);
    const url = typeof computed === "string" ? parseHttpUrl(computed) : undefined;
    if (url === undefined) throw unfit("What was computed as its URL does not start with http:// or https://.");
    if (!this.#isAllowed(url)) throw unfit(`Its URL, at ${quote(url.origin)}, is not within the setting allow.`);
    return url;
  }

  async #payloadFor(message: Message): Promise<Payload> {
    const { method, soap } = this.#settings;
    if (soap === undefined) return method === "GET" ? NO_PAYLOAD : payloadOf(message);
    const { element = "", flaw } = await this.#soap.document(await contentOf(message));
    if (flaw) throw unfit(`Its body cannot go in a SOAP envelope because ${flaw.reason}.`);
    const action = soap.version === "1.2" && soap.action ? `; action="${soap.action}"` : "";
    return payloadOfText(envelopeAround(element, soap.version), `${SOAP_TYPES[soap.version]}; charset=utf-8${action}`);
  }

  async #headersFor(message: Message): Promise<Record<string, string>> {
    const { user, password = "", soap } = this.#settings;
    const headers: Record<string, string> = {};
    if (user !== undefined) headers.authorization = `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
    if (soap?.version === "1.1") headers.soapaction = `"${soap.action ?? ""}"`;
    for (const [name, compute] of this.#headers) {
      const value = await compute(message);
      if (value === undefined || value === null) continue;
      headers[name] = headerValue(name, typeof value === "object" ? JSON.stringify(value) : String(value));
    }
    return headers;
  }

  /** A server that is overloaded means every message, or a backlog would use up its attempts against it. */
  #heed({ status, retryAfterMs }: Answer): void {
    if (typeof this.#settings.url !== "string" || (status !== 429 && status !== 503)) return;
    this.#quietUntil = Math.max(this.#quietUntil, this.#context.scheduler.now() + retryAfterMs);
  }

  async #keepQuiet({ origin }: URL, wantsReply: boolean): Promise<void> {
    const { scheduler, signal, pause } = this.#context;
    while (scheduler.now() < this.#quietUntil && !signal.aborted) {
      const retryAfterMs = this.#quietUntil - scheduler.now();
      // A step that waits for a reply has a timeout of its own, so its message waits in its queue.
      if (wantsReply) throw new RouteFailure(`${origin} has asked for a pause, by Retry-After.`, { retryAfterMs });
      await pause(retryAfterMs);
    }
  }

  /** Some servers send a fault with the status 200, so every answer is looked into. */
  async #unwrap(url: URL, answer: Answer, wantsReply: boolean): Promise<Content> {
    if (answer.body.length === 0 || answer.isCut) return { body: "" };
    const { element = "", fault, flaw } = await this.#soap.envelope(contentIn(answer));
    if (fault) {
      const cause = `${url.origin} answered with the SOAP fault ${quote(fault.code)}: ${quote(fault.reason)}`;
      throw this.#failure(cause, answer, isReceiversFault(fault));
    }
    if (flaw && answer.isSuccess && wantsReply) {
      throw unfit(`The answer from ${url.origin} cannot be used because ${flaw.reason}.`);
    }
    return { body: element, contentType: XML_TYPE };
  }

  #failure(cause: string, { status, retryAfterMs }: Answer, isServersFault: boolean): RouteFailure {
    const mayPass = isServersFault || PASSING_REFUSALS.includes(status) || this.#settings.retryOn.includes(status);
    return new RouteFailure(cause, { isFinal: !mayPass, retryAfterMs });
  }
}

function contentIn({ body, headers }: Answer): Content {
  return { body, contentType: headers["content-type"] };
}
