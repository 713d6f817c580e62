import { once } from "node:events";
import { readFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import type { HttpSourceSettings } from "../../../config/routes/http-schema.ts";
import { answerJson, answerProblem } from "../../../http/answers.ts";
import { hungUp, Uploads } from "../../../http/uploads.ts";
import { BrokerError, type ErrorCode, quote } from "../../../message/errors.ts";
import { fromWireValue } from "../../../message/js-values.ts";
import type { Message } from "../../../message/message.ts";
import { RouteFailure } from "../../failure.ts";
import type { Draft, HttpCall, Source, SourceContext } from "../endpoint.ts";
import { payloadOf } from "./payload.ts";
import { idIn, propertiesIn, queryOf, refuseMethod } from "./request.ts";
import { verified } from "./signature.ts";
import { MAX_SOAP_BYTES, SoapReader } from "./soap.ts";
import { serveSoap } from "./soap-service.ts";

const STATUS_PROPERTY = "x-http-status";
const GATEWAY_STATUSES: Partial<Record<ErrorCode, number>> = { REQUEST_FAILED: 502, TIMEOUT: 504 };
/** What a route replies is served from the console's origin, and must never run there. */
const INERT = {
  "x-content-type-options": "nosniff",
  "content-security-policy": "sandbox",
  "cache-control": "no-store",
};

export async function prepareHttpSource(settings: HttpSourceSettings, setting: string): Promise<Source> {
  const wsdl = settings.wsdl === undefined ? undefined : await readWsdl(settings.wsdl, setting);
  return {
    async run(context) {
      const gateway = new Gateway(settings, context, wsdl);
      context.mount(settings.path, (call) => gateway.handle(call));
      if (!context.signal.aborted) await once(context.signal, "abort");
    },
  };
}

function readWsdl(path: string, setting: string): Promise<Buffer> {
  return readFile(path).catch(({ code }: NodeJS.ErrnoException) => {
    throw new BrokerError(
      "INVALID_CONFIG",
      `The setting ${setting}.wsdl names ${quote(path)}, which cannot be read (${code}).`,
    );
  });
}

class Gateway {
  readonly #settings: HttpSourceSettings;
  readonly #context: SourceContext;
  readonly #wsdl: Buffer | undefined;
  readonly #uploads: Uploads;
  readonly #soap: SoapReader | undefined;

  constructor(settings: HttpSourceSettings, context: SourceContext, wsdl: Buffer | undefined) {
    this.#settings = settings;
    this.#context = context;
    this.#wsdl = wsdl;
    const maxBytes = Math.min(settings.maxSize ?? context.maxMessageBytes, context.maxMessageBytes);
    this.#uploads = settings.soap
      ? new Uploads(Math.min(maxBytes, MAX_SOAP_BYTES), MAX_SOAP_BYTES)
      : new Uploads(maxBytes);
    this.#soap = settings.soap ? new SoapReader(context.signal) : undefined;
  }

  async handle({ request, response, authorize }: HttpCall): Promise<void> {
    const needsLogin = !this.#settings.public && this.#settings.signature === undefined;
    const user = needsLogin ? await authorize("send", this.#context.queue) : undefined;
    if (request.method === "GET" && this.#wsdl && /^wsdl=?$/i.test(queryOf(request).toString())) {
      response.writeHead(200, { ...INERT, "content-type": "text/xml" }).end(this.#wsdl);
      return;
    }
    if (request.method !== "POST") return refuseMethod(response, "POST");
    if ((request.headers["content-encoding"] ?? "identity") !== "identity") {
      const refusal = new BrokerError("INVALID_ARGUMENT", "Content-Encoding is not supported. Send the body as it is.");
      return answerProblem(response, refusal, 415);
    }
    try {
      const draft = this.#draftOf(request, user);
      if (this.#soap) await serveSoap(response, draft, this.#soap, (opened) => this.#submit(opened, response));
      else await this.#servePost(response, draft);
    } finally {
      this.#uploads.end(request);
    }
  }

  #draftOf(request: IncomingMessage, user: string | undefined) {
    const { signature, properties = {} } = this.#settings;
    const { pieces, type } = this.#uploads.begin(request);
    return {
      body: signature ? verified(pieces, request.headers, signature, this.#context.scheduler.now()) : pieces,
      contentType: type,
      properties: propertiesIn(request, properties),
      user,
      id: idIn(request, signature && !signature.header ? "webhook-id" : "idempotency-key"),
    };
  }

  async #servePost(response: ServerResponse, draft: Draft): Promise<void> {
    try {
      const outcome = await this.#submit(draft, response);
      if (typeof outcome === "string") answerJson(response, { id: outcome }, 202);
      else await answerWith(response, outcome);
    } catch (error) {
      const cause = error instanceof RouteFailure ? new BrokerError("REQUEST_FAILED", error.message) : error;
      if (!(cause instanceof BrokerError && cause.code in GATEWAY_STATUSES)) throw error;
      answerProblem(response, cause, GATEWAY_STATUSES[cause.code]);
    }
  }

  /** Gives the reply or, if none is waited for, the message's id. */
  async #submit(draft: Draft, response: ServerResponse): Promise<Message | string> {
    const { reply, timeout } = this.#settings;
    if (!reply) return String((await this.#context.accept([draft]))[0]);
    const caller = new AbortController();
    response.once("close", () => caller.abort(hungUp()));
    return this.#context.request(draft, timeout, caller.signal);
  }
}

async function answerWith(response: ServerResponse, reply: Message): Promise<void> {
  const { headers, pieces } = payloadOf(reply);
  const status = Number(fromWireValue(reply.headers.properties.get(STATUS_PROPERTY) ?? "200"));
  if (!Number.isInteger(status) || status < 200 || status > 599) {
    throw new BrokerError("REQUEST_FAILED", `The reply's ${STATUS_PROPERTY} must be a number from 200 to 599.`);
  }
  response.writeHead(status, status === 204 ? INERT : { ...INERT, ...headers });
  // If the caller has gone, there is nobody to tell.
  await pipeline(pieces(), response).catch(() => response.destroy());
}
