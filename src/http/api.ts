import type { IncomingMessage, ServerResponse } from "node:http";
import { type FastifyError, type FastifyInstance, type FastifyReply, type FastifyRequest, fastify } from "fastify";
import { checkInput } from "../admin/fields.ts";
import { StartedJob } from "../admin/job-view.ts";
import { metricsOperation } from "../admin/metrics.ts";
import {
  API_ROOT,
  type Download,
  EVENT_STREAM,
  type Managed,
  METHODS,
  type Operation,
  PATH_FIELD,
} from "../admin/operation.ts";
import { perform } from "../admin/perform.ts";
import { OPERATIONS } from "../admin/table.ts";
import { METRICS_TYPE } from "../admin/words/exposition.ts";
import { BrokerError, quote } from "../message/errors.ts";
import { describeError } from "../system/describe-error.ts";
import type { Peer } from "../transport/peer.ts";
import type { BrokerContext } from "../transport/protocol-service.ts";
import { answer, answerJson, answerProblem } from "./answers.ts";
import { callerOf, type HttpCaller } from "./caller.ts";
import { cookieName } from "./cookie.ts";
import { Downloads } from "./downloads.ts";
import { EventStream } from "./event-stream.ts";
import { inputOf } from "./input.ts";
import { openApiDocument } from "./openapi.ts";
import { SESSION_ROUTES, type SessionRoute } from "./session-routes.ts";
import { bodyTooLarge, hungUp, Uploads } from "./uploads.ts";

/** For requests that carry no message. */
const MAX_OTHER_BODY_BYTES = 1024;
const MAX_JSON_BODY_BYTES = 8 * 2 ** 20;
/** As much as a header may have, since a stranger may send it. */
const MAX_LOGIN_BODY_BYTES = 64 * 1024;

/** The table of operations, as routes. */
export class Api {
  readonly #context: BrokerContext;
  readonly #managed: Managed;
  readonly #app: FastifyInstance;
  readonly #underWay = new Set<AbortController>();
  readonly #peers = new WeakMap<IncomingMessage, Peer>();
  readonly #callers = new WeakMap<FastifyRequest, HttpCaller>();
  readonly #uploads: Uploads;
  readonly #downloads: Downloads;
  #stoppedBy: BrokerError | undefined;

  static async create(context: BrokerContext, managed: Managed): Promise<Api> {
    const api = new Api(context, managed);
    await api.#app.ready();
    return api;
  }

  private constructor(context: BrokerContext, managed: Managed) {
    this.#context = context;
    this.#managed = managed;
    this.#uploads = new Uploads(context.maxMessageBytes);
    this.#downloads = new Downloads(context);
    const refuse = (error: FastifyError, _request: FastifyRequest, reply: FastifyReply) => this.#refuse(error, reply);
    const app = fastify({
      bodyLimit: MAX_OTHER_BODY_BYTES,
      // A name that is too long is refused by its field, which says so.
      routerOptions: { maxParamLength: Number.MAX_SAFE_INTEGER },
      frameworkErrors: refuse,
    });
    this.#app = app;
    app.setErrorHandler(refuse);
    app.setNotFoundHandler((request, reply) => this.#noRoute(request, reply));
    app.removeAllContentTypeParsers();
    app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));

    app.get(`${API_ROOT}/openapi.json`, (request, reply) => {
      const document = openApiDocument([...OPERATIONS, ...SESSION_ROUTES], context.version, cookieName(request.raw));
      answerJson(reply.hijack().raw, document);
    });
    for (const route of SESSION_ROUTES) this.#offerSessionRoute(route);
    app.get(metricsOperation.http.path, { onRequest: this.#logIn }, async (request, reply) => {
      const { text } = (await this.#perform(metricsOperation, request, reply.raw)) as { text: string };
      answer(reply.hijack().raw, 200, METRICS_TYPE, text);
    });
    for (const operation of OPERATIONS) if (!operation.takesContent) this.#offer(app, operation);
    app.register(async (scope) => {
      // These read their bodies themselves, as they arrive.
      scope.removeAllContentTypeParsers();
      scope.addContentTypeParser("*", (_request, _body, done) => done(null));
      for (const operation of OPERATIONS) if (operation.takesContent) this.#offer(scope, operation);
    });
  }

  route(request: IncomingMessage, response: ServerResponse, peer: Peer): void {
    this.#peers.set(request, peer);
    this.#app.routing(request, response);
  }

  stop(cause: BrokerError): void {
    this.#stoppedBy = cause;
    for (const work of this.#underWay) work.abort(cause);
    this.#downloads.stop();
  }

  #offer(scope: FastifyInstance, operation: Operation): void {
    scope.route({
      method: operation.http.method,
      url: API_ROOT + operation.http.path.replace(PATH_FIELD, ":$1"),
      bodyLimit: operation.takesJson ? MAX_JSON_BODY_BYTES : MAX_OTHER_BODY_BYTES,
      onRequest: this.#logIn,
      handler: async (request, reply) => {
        if (operation.downloadType === EVENT_STREAM) return this.#stream(operation, request, reply);
        const output = await this.#perform(operation, request, reply.raw);
        if (operation.downloadType === undefined)
          answerJson(reply.hijack().raw, output, output instanceof StartedJob ? 202 : 200);
        else await this.#downloads.send(reply.hijack().raw, operation, output as Download);
      },
    });
  }

  // Before the body is read, so that a stranger cannot have one kept in memory.
  readonly #logIn = async (request: FastifyRequest, reply: FastifyReply): Promise<void> => {
    this.#callers.set(request, await callerOf(reply.raw, this.#peerOf(request), this.#managed.security));
  };

  #offerSessionRoute(route: SessionRoute): void {
    const { core, security } = this.#managed;
    const { brokerName, version } = this.#context;
    this.#app.route({
      method: route.http.method,
      url: API_ROOT + route.http.path,
      bodyLimit: route.takesJson ? MAX_LOGIN_BODY_BYTES : MAX_OTHER_BODY_BYTES,
      handler: async (request, reply) => {
        const visit = { core, security, brokerName, version, response: reply.raw, peer: this.#peerOf(request) };
        const output = await route.handle(checkInput(route.input, inputOf(route, request)), visit);
        answerJson(reply.hijack().raw, output);
      },
    });
  }

  #peerOf(request: FastifyRequest): Peer {
    return this.#peers.get(request.raw) as Peer;
  }

  async #stream(operation: Operation, request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const events = new EventStream(reply.raw, this.#context.scheduler);
    try {
      await this.#perform(operation, request, reply.raw, events);
    } catch (error) {
      if (!events.isOpen) throw error;
      reply.hijack();
      events.end(error as BrokerError);
    }
  }

  async #perform(
    operation: Operation,
    request: FastifyRequest,
    response: ServerResponse,
    events?: EventStream,
  ): Promise<object> {
    const caller = this.#callers.get(request) as HttpCaller;
    if (this.#stoppedBy) throw this.#stoppedBy;
    if (request.raw.socket.destroyed) throw hungUp();
    caller.ended?.throwIfAborted();
    const input = inputOf(operation, request);
    const content = operation.takesContent ? this.#uploads.begin(request.raw) : undefined;
    const work = new AbortController();
    const abandon = (): void => work.abort(hungUp());
    const loggedOut = (): void => work.abort(caller.ended?.reason);

    response.once("close", abandon);
    // Other work ends by itself, and may be the very change of password that ends the login.
    if (events !== undefined) caller.ended?.addEventListener("abort", loggedOut);
    this.#underWay.add(work);
    try {
      return await perform(this.#managed, operation, { caller, input, content, events, signal: work.signal });
    } finally {
      response.off("close", abandon);
      caller.ended?.removeEventListener("abort", loggedOut);
      this.#underWay.delete(work);
      this.#uploads.end(request.raw);
    }
  }

  #noRoute({ method, url }: FastifyRequest, reply: FastifyReply): void {
    const { raw } = reply.hijack();
    const allowed = METHODS.filter((other) => this.#app.findRoute({ method: other, url })).join(", ");
    if (allowed === "") {
      answerProblem(raw, new BrokerError("NOT_FOUND", `Nothing is at ${quote(url)}. See ${API_ROOT}/openapi.json.`));
      return;
    }
    raw.setHeader("allow", allowed);
    answerProblem(raw, new BrokerError("INVALID_ARGUMENT", `${quote(url)} takes ${allowed}, not ${method}.`), 405);
  }

  #refuse(error: FastifyError, reply: FastifyReply): void {
    const { raw } = reply.hijack();
    const { statusCode = 500, code, message } = error;
    if (error instanceof BrokerError) {
      // What is left of a body is not worth reading.
      if (hasUnreadBody(reply.request.raw)) raw.setHeader("connection", "close");
      answerProblem(raw, error);
    } else if (code === "FST_ERR_CTP_BODY_TOO_LARGE") {
      answerProblem(raw, bodyTooLarge(reply.request.routeOptions.bodyLimit ?? MAX_OTHER_BODY_BYTES));
    } else if (statusCode < 500) {
      answerProblem(raw, new BrokerError("INVALID_ARGUMENT", message), statusCode);
    } else {
      this.#context.logger.error("A request failed because of a fault in the broker", { error: describeError(error) });
      answerProblem(
        raw,
        new BrokerError("INTERNAL", "The request failed because of a fault in the broker. See its log."),
      );
    }
  }
}

function hasUnreadBody({ complete, method }: IncomingMessage): boolean {
  return method !== "GET" && method !== "DELETE" && !complete;
}
