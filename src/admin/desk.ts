import * as z from "zod";
import type { CoreSession } from "../core/session/session.ts";
import type { Headers } from "../message/content.ts";
import type { Destination } from "../message/destination.ts";
import { BrokerError, quote } from "../message/errors.ts";
import { Message } from "../message/message.ts";
import { toPlainBody } from "../message/plain-body.ts";
import { decodeText } from "../message/text.ts";
import type { Value } from "../message/value.ts";
import type { ClientAccess } from "../security/client-access.ts";
import { describeError } from "../system/describe-error.ts";
import { FieldError } from "./fields.ts";
import type { Managed } from "./operation.ts";
import type { Caller } from "./perform.ts";
import { problemOf } from "./problem.ts";

const MAX_WAITING_REQUESTS = 100;
/** Of one session's waiting requests. No alarm counts them, and a client needs no permission to send them. */
const MAX_WAITING_BYTES = 8 * 2 ** 20;
const NO_BYTES = new Uint8Array(0);

/** One session's requests. They are served in order, and end with it. */
interface Line {
  readonly closing: AbortController;
  last: Promise<void>;
  waiting: number;
  waitingBytes: number;
}

/** The table of operations, as request messages to `$admin`. A request is never stored: its reply is what confirms it. */
export class AdminDesk {
  readonly #managed: Managed;
  readonly #lines = new Map<CoreSession, Line>();

  constructor(managed: Managed) {
    this.#managed = managed;
    managed.core.onSessionClosed((session) => {
      this.#lines.get(session)?.closing.abort(new BrokerError("CLOSED", "The client has gone."));
      this.#lines.delete(session);
    });
  }

  /** Throws if the request cannot even be answered. */
  take(session: CoreSession, sent: Message): void {
    const { replyTo } = sent.headers;
    if (replyTo === undefined) throw new BrokerError("INVALID_MESSAGE", "A request to $admin needs a reply-to.");
    if (sent.large !== undefined) throw new BrokerError("MESSAGE_TOO_LARGE", "A request to $admin may have 4 MiB.");
    const line = this.#lines.get(session) ?? {
      closing: new AbortController(),
      last: Promise.resolve(),
      waiting: 0,
      waitingBytes: 0,
    };
    if (line.waiting === MAX_WAITING_REQUESTS) {
      throw new BrokerError(
        "LIMIT_EXCEEDED",
        `${MAX_WAITING_REQUESTS} requests to $admin are waiting for their replies.`,
      );
    }
    if (line.waitingBytes + sent.sizeBytes > MAX_WAITING_BYTES) {
      throw new BrokerError("LIMIT_EXCEEDED", `Requests to $admin may have ${MAX_WAITING_BYTES} bytes waiting.`);
    }
    const request = sent.copy();
    this.#lines.set(session, line);
    line.waiting++;
    line.waitingBytes += request.sizeBytes;
    line.last = line.last.then(async () => {
      const { signal } = line.closing;
      const [status, answer] = await this.#serve(session, request, AbortSignal.any([signal]));
      if (!signal.aborted) await this.#reply(session, request.headers, replyTo, status, answer);
      line.waiting--;
      line.waitingBytes -= request.sizeBytes;
    });
  }

  async #serve(session: CoreSession, request: Message, signal: AbortSignal): Promise<[status: number, answer: object]> {
    try {
      const [{ OPERATIONS }, { perform }] = await Promise.all([import("./table.ts"), import("./perform.ts")]);
      const { operation: named = request.headers.properties.get("operation"), ...fields } = fieldsOf(request);
      const operation = OPERATIONS.find(({ name }) => name === named);
      if (operation === undefined) throw new FieldError("operation", "must name an operation, such as queues.list");
      if (operation.permission === "session" || operation.downloadType !== undefined) {
        throw new FieldError("operation", `cannot be ${quote(operation.name)}, which only HTTP offers`);
      }
      const input = "vhost" in operation.input.shape ? { vhost: session.router.vhost, ...fields } : fields;
      return [
        200,
        await perform(this.#managed, operation, {
          caller: callerOf(session, this.#managed),
          input,
          content: undefined,
          signal,
        }),
      ];
    } catch (error) {
      const problem = problemOf(error instanceof BrokerError ? error : this.#fault(error));
      return [problem.status, problem];
    }
  }

  /** As the requester itself, so that it reaches nowhere that the requester could not. */
  #reply(session: CoreSession, asked: Headers, replyTo: Destination, status: number, answer: object): Promise<void> {
    const { format, security } = this.#managed;
    const envelope = Object.assign(new Message(format, NO_BYTES, replyTo), { neverCreates: true });
    const headers = {
      correlationId: asked.correlationId ?? asked.messageId,
      contentType: "application/json",
      properties: new Map<string, Value>([["status", { type: "int", value: status }]]),
    };
    const reply = envelope.withBytes(format.write(envelope, headers, { kind: "text", text: JSON.stringify(answer) }));
    return new Promise((resolve) => {
      const done = (): void => {
        producer.close();
        resolve();
      };
      const refused = (_number: number, { message: reason }: BrokerError): void => {
        security.logger.warn("The reply to an admin request could not be sent", { reason });
        done();
      };
      const producer = session.createProducer({ confirmed: done, refused, unblocked() {} });
      producer.send(reply);
    });
  }

  #fault(error: unknown): BrokerError {
    this.#managed.security.logger.error("A request failed because of a fault in the broker", {
      error: describeError(error),
    });
    return new BrokerError("INTERNAL", "The request failed because of a fault in the broker. See its log.");
  }
}

function fieldsOf({ body }: Message): Record<string, unknown> {
  try {
    return z
      .record(z.string(), z.unknown())
      .parse(JSON.parse(decodeText(toPlainBody(body, undefined).bytes).trim() || "{}"));
  } catch {
    throw new FieldError("body", "must be a JSON object");
  }
}

function callerOf(session: CoreSession, { security }: Managed): Caller {
  const { protocol, remoteAddress: address = "unknown" } = session.options;
  return {
    protocol,
    address,
    accessTo: (vhost) => (session.access as ClientAccess).inHost(vhost),
    openSession: (vhost, listener) => security.openSessionLike(session, vhost, listener),
  };
}
