import { BrokerError, quote } from "../message/errors.ts";
import { type Address, resolveName } from "./address.ts";
import type { RequestOptions } from "./api/destinations.ts";
import type { Message } from "./api/message.ts";
import type { Line } from "./line.ts";
import { type Deferred, deferred, onAbort, optional, unlessAborted } from "./promises.ts";
import type { Receiver } from "./receiving/receiver.ts";
import type { Receivers } from "./receiving/receivers.ts";
import { toSource } from "./receiving/source.ts";
import type { Senders } from "./sending/senders.ts";
import { after, parseWait } from "./time.ts";

/** On a reply, in place of an answer: the message of the error that its handler threw. */
export const ERROR_PROPERTY = "x-error";
const REPLIES_AHEAD = 1000;

/** A temporary queue, which ends with its connection, and those who wait for a reply on it. */
interface ReplyQueue {
  readonly receiver: Receiver;
  readonly waiting: Map<string, Deferred<Message>>;
}

/** Sends requests, and gives each its reply. */
export class Requests {
  readonly #line: Line;
  readonly #senders: Senders;
  readonly #receivers: Receivers;
  #replies: ReplyQueue | undefined;
  #count = 0;

  constructor(line: Line, senders: Senders, receivers: Receivers) {
    this.#line = line;
    this.#senders = senders;
    this.#receivers = receivers;
  }

  async request(address: Address, body: unknown, { timeout = "30s", ...options }: RequestOptions): Promise<Message> {
    const timeoutMs = parseWait(timeout);
    const timing = new AbortController();
    const { signal } = timing;
    options.signal?.throwIfAborted();
    const stopListening = onAbort(options.signal, () => timing.abort(options.signal?.reason));
    const late = (): void =>
      timing.abort(
        new BrokerError("TIMEOUT", `No reply came from ${quote(address.destination.key)} within ${timeoutMs} ms.`),
      );
    const cancelTimer = after(timeoutMs, late);
    const correlationId = `request-${++this.#count}`;
    let replies: ReplyQueue | undefined;
    try {
      await this.#line.ready(signal);
      replies = this.#replyQueue();
      await unlessAborted(replies.receiver.attached, signal);
      if (replies.receiver.failure) throw replies.receiver.failure;
      const reply = deferred<Message>();
      replies.waiting.set(correlationId, reply);
      // Nobody should work on it once its caller has given up.
      const ttl = Number.isFinite(timeoutMs) ? timeoutMs : undefined;
      const replyTo = replies.receiver.link?.sourceAddress;
      this.#senders.send(address, body, { ttl, ...options, signal, replyTo, correlationId }).catch(reply.reject);
      return answerIn(await unlessAborted(reply.promise, signal));
    } catch (error) {
      // Or it would be sent again on the next connection, after its caller has been told that it failed.
      timing.abort(error);
      throw error;
    } finally {
      stopListening();
      cancelTimer();
      replies?.waiting.delete(correlationId);
    }
  }

  #replyQueue(): ReplyQueue {
    if (this.#replies?.receiver.isUsable) return this.#replies;
    const source = toSource(resolveName("queue", "$temp.*"), { temporary: true });
    const receiver = this.#receivers.open(source, Number.POSITIVE_INFINITY, undefined);
    this.#replies = { receiver, waiting: new Map() };
    optional(handOutReplies(this.#replies));
    return this.#replies;
  }
}

async function handOutReplies({ receiver, waiting }: ReplyQueue): Promise<void> {
  let cause = new BrokerError("CLOSED", "The client has been closed.");
  receiver.setPrefetch(REPLIES_AHEAD);
  try {
    for (;;) {
      const reply = await receiver.take(Number.POSITIVE_INFINITY);
      if (reply === undefined) break;
      waiting.get(reply.correlationId ?? "")?.resolve(reply);
    }
  } catch (error) {
    const { code, message } = error as BrokerError;
    cause = new BrokerError(code, `${message} The request may still be handled, but its reply cannot come.`, {
      cause: error,
    });
  }
  for (const { reject } of waiting.values()) reject(cause);
}

function answerIn(reply: Message): Message {
  const failure = reply.properties[ERROR_PROPERTY];
  if (failure === undefined) return reply;
  throw new BrokerError("REQUEST_FAILED", String(failure), { cause: reply.body });
}
