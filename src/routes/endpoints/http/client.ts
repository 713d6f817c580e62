import * as http from "node:http";
import * as https from "node:https";
import type { ConnectionOptions } from "node:tls";
import { quote } from "../../../message/errors.ts";
import { RouteFailure } from "../../failure.ts";
import type { EndpointContext } from "../endpoint.ts";
import type { Payload } from "./payload.ts";

/** Under the five seconds after which many servers close an unused connection. */
const IDLE_MS = 4000;
const MAX_RETRY_AFTER_MS = 86_400_000;
/** Enough of an answer to say why it is a refusal. */
export const GLIMPSE_BYTES = 4096;

export interface Call {
  readonly url: URL;
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly payload: Payload;
  readonly maxAnswerBytes: number;
  readonly signal: AbortSignal;
}

export interface Answer {
  readonly status: number;
  readonly isSuccess: boolean;
  readonly headers: http.IncomingHttpHeaders;
  readonly body: Buffer;
  /** There was more than `maxAnswerBytes`, which was not read. */
  readonly isCut: boolean;
  readonly retryAfterMs: number;
}

/** One endpoint's connections. It follows no redirect, and names only a URL's origin, as the rest may be a secret. */
export class HttpClient {
  readonly #context: EndpointContext;
  readonly #timeoutMs: number;
  readonly #plain: http.Agent;
  readonly #secure: https.Agent;

  constructor(context: EndpointContext, timeoutMs: number, tls: ConnectionOptions | undefined) {
    this.#context = context;
    this.#timeoutMs = timeoutMs;
    this.#plain = new http.Agent({ keepAlive: true, timeout: IDLE_MS });
    // An agent's options override a request's even where they are undefined, and the server's name would be lost.
    const given = Object.fromEntries(Object.entries(tls ?? {}).filter(([, value]) => value !== undefined));
    this.#secure = new https.Agent({ ...given, keepAlive: true, timeout: IDLE_MS });
    context.signal.addEventListener("abort", () => {
      this.#plain.destroy();
      this.#secure.destroy();
    });
  }

  /** Rejects with a `RouteFailure` if no whole answer comes. */
  async call({ url, method, headers, payload, maxAnswerBytes, signal }: Call): Promise<Answer> {
    const { scheduler } = this.#context;
    signal.throwIfAborted();
    const [protocol, agent] = url.protocol === "https:" ? [https, this.#secure] : [http, this.#plain];
    const allHeaders = { "user-agent": "Posthorn", ...payload.headers, ...headers };
    const request = protocol.request(url, { method, agent, signal, headers: allHeaders });
    let isLate = false;
    const deadline = scheduler.after(this.#timeoutMs, () => {
      isLate = true;
      request.destroy();
    });
    try {
      const sending = send(payload, request);
      const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
        request.on("response", resolve).on("error", reject);
        request.on("close", () => reject(closedEarly()));
        sending.catch(reject);
      });
      const answer = await readAnswer(response, maxAnswerBytes, scheduler.now());
      // A server may answer before it has read everything. If it agrees, it is still owed the rest.
      if (answer.isSuccess && !request.writableEnded) await sending;
      // An answer with no length ends where its connection does, even if the deadline did that.
      if (isLate) throw new Error("late");
      return answer;
    } catch (error) {
      request.destroy();
      if (isLate) throw new RouteFailure(`${url.origin} did not answer within ${this.#timeoutMs} ms.`);
      const { message, code } = error as NodeJS.ErrnoException;
      throw new RouteFailure(`The call to ${url.origin} failed: ${message || code}.`);
    } finally {
      deadline.cancel();
      if (!request.writableEnded) request.destroy();
    }
  }
}

export function describeAnswer(url: URL, { status, body }: Answer): string {
  const start = `${url.origin} answered ${status} ${http.STATUS_CODES[status] ?? ""}`.trim();
  if (status >= 300 && status < 400) return `${start}, and redirects are not followed.`;
  const said = body.toString("utf8", 0, GLIMPSE_BYTES).trim();
  // Many error pages repeat the URL.
  const secrets = [url.search.slice(1), url.pathname].filter((part) => part.length > 1);
  const shown = secrets.reduce((text, part) => text.replaceAll(part, "…"), said);
  return shown === "" ? `${start}.` : `${start}: ${quote(shown)}`;
}

/** Not piped, because Node emits no "drain" once the answer has come. */
async function send(payload: Payload, request: http.ClientRequest): Promise<void> {
  let wake = (_error?: Error | null): void => {};
  request.once("close", () => wake(closedEarly()));
  for await (const piece of payload.pieces()) {
    if (request.destroyed) throw closedEarly();
    await new Promise<void>((resolve, reject) => {
      wake = (error) => (error ? reject(error) : resolve());
      request.write(piece, wake);
    });
  }
  request.end();
}

function closedEarly(): Error {
  return new Error("the connection was closed");
}

async function readAnswer(response: http.IncomingMessage, maxBytes: number, now: number): Promise<Answer> {
  const { statusCode: status = 0, headers } = response;
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of response as AsyncIterable<Buffer>) {
    pieces.push(piece);
    size += piece.length;
    if (size > maxBytes) break;
  }
  return {
    status,
    isSuccess: status >= 200 && status < 300,
    headers,
    body: Buffer.concat(pieces),
    isCut: size > maxBytes,
    retryAfterMs: waitIn(headers["retry-after"] ?? "", now),
  };
}

function waitIn(retryAfter: string, now: number): number {
  const waitMs = /^\d+(?:\.\d+)?$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - now;
  return waitMs > 0 ? Math.min(Math.ceil(waitMs), MAX_RETRY_AFTER_MS) : 0;
}
