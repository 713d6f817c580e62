import { Deque } from "../../../message/deque.ts";
import type { Destination } from "../../../message/destination.ts";
import { BrokerError } from "../../../message/errors.ts";
import type { Message } from "../../../message/message.ts";
import type { Answer, DialRequest } from "../../../transport/dialler.ts";
import { DESTINATION_TYPE, destinationType } from "../codec/annotations.ts";
import { toBrokerError } from "../codec/conditions.ts";
import { amqp10Format, changeEntries } from "../codec/format.ts";
import type { Attach, Disposition, Flow } from "../codec/performatives.ts";
import { Sections } from "../codec/sections.ts";
import type { DeliveryState } from "../codec/states.ts";
import { TRANSFER_OVERHEAD_BYTES, writeTransfer } from "../codec/write-frame.ts";
import { addressAt, releasesUnwanted } from "./dialect.ts";
import { CHANNEL, type DialledLink, type DialledSession, HANDLE, MAX_FRAME_BYTES } from "./session.ts";

interface Outgoing {
  /** What has not been written yet. */
  bytes: Uint8Array;
  deliveryId: number | undefined;
  readonly answer: Answer;
}

/** Sends to one target or, for a pattern, to each message's own: one link either way, which keeps the order. */
export class Sender implements DialledLink {
  readonly #session: DialledSession;
  readonly #request: DialRequest;
  readonly #waiting = new Deque<Outgoing>();
  readonly #unanswered = new Map<number, Answer>();
  #nextDeliveryId = 0;
  #deliveryCount = 0;
  #creditEnd = 0;
  #maxMessageBytes = Number.POSITIVE_INFINITY;

  constructor(session: DialledSession, request: DialRequest) {
    const { destination, clientId } = request;
    this.#session = session;
    this.#request = request;
    const target = destination.isPattern
      ? {}
      : { address: this.#addressOf(destination), capabilities: [destination.kind] };
    session.write({
      kind: "attach",
      name: clientId,
      handle: HANDLE,
      role: "sender",
      sndSettleMode: "unsettled",
      source: { kind: "source" },
      target: { kind: "target", ...target },
      initialDeliveryCount: 0,
    });
  }

  attached({ maxMessageSize }: Attach): void {
    this.#maxMessageBytes = maxMessageSize || Number.POSITIVE_INFINITY;
  }

  flow({ handle, deliveryCount = 0, linkCredit = 0, drain }: Flow): void {
    if (handle !== undefined) this.#creditEnd = (deliveryCount + Math.min(linkCredit, 2 ** 31 - 1)) >>> 0;
    this.#sendWaiting();
    if (!drain || this.#waiting.length > 0) return;
    this.#deliveryCount = this.#creditEnd;
    this.#session.writeFlow(this.#deliveryCount, 0, true);
  }

  send(message: Message, answer: Answer): void {
    const { destination } = message;
    const sections = new Sections(message.bytesAs(amqp10Format));
    // Some brokers look only at this for a message's lifetime.
    const ttl =
      message.expiresAt > 0 ? Math.min(Math.max(1, message.expiresAt - message.receivedAt), 0xffffffff) : undefined;
    sections.header = { ...sections.header, ttl };
    sections.properties = { ...sections.properties, to: this.#addressOf(destination) };
    changeEntries(sections, "message-annotations", new Map([[DESTINATION_TYPE, destinationType(destination)]]));
    const bytes = sections.toBytes();
    if (bytes.length > this.#maxMessageBytes) {
      const sizes = `${bytes.length} bytes, and the other broker takes at most ${this.#maxMessageBytes}`;
      throw new BrokerError("MESSAGE_TOO_LARGE", `The message has ${sizes}.`);
    }
    this.#waiting.push({ bytes, deliveryId: undefined, answer });
    this.#sendWaiting();
  }

  disposition({ role, first, last = first, settled, state }: Disposition): void {
    if (role !== "receiver" || (!settled && (state === undefined || state.kind === "received"))) return;
    if (!settled) this.#session.write({ kind: "disposition", role: "sender", first, last, settled: true, state });
    const isUnwanted = state?.kind === "released" && releasesUnwanted(this.#session.open, this.#request.destination);
    const refusal = isUnwanted ? undefined : refusalIn(state);
    const span = (last - first) >>> 0;
    const ids =
      span < this.#unanswered.size
        ? Array.from({ length: span + 1 }, (_, index) => (first + index) >>> 0)
        : [...this.#unanswered.keys()].filter((id) => (id - first) >>> 0 <= span);
    for (const id of ids) {
      const answer = this.#unanswered.get(id);
      this.#unanswered.delete(id);
      answer?.(refusal);
    }
  }

  #addressOf(destination: Destination): string {
    return this.#request.address ?? addressAt(this.#session.open, destination, false);
  }

  #sendWaiting(): void {
    const session = this.#session;
    const room = Math.min(session.open.maxFrameSize ?? MAX_FRAME_BYTES, MAX_FRAME_BYTES) - TRANSFER_OVERHEAD_BYTES;
    for (let next = this.#waiting.peek(); next && session.hasWindow; next = this.#waiting.peek()) {
      if (next.deliveryId === undefined) {
        if (((this.#creditEnd - this.#deliveryCount) | 0) <= 0) return;
        next.deliveryId = this.#nextDeliveryId;
        this.#nextDeliveryId = (this.#nextDeliveryId + 1) >>> 0;
        this.#deliveryCount = (this.#deliveryCount + 1) >>> 0;
        this.#unanswered.set(next.deliveryId, next.answer);
      }
      const more = next.bytes.length > room;
      writeTransfer(session.wire.writer(), CHANNEL, HANDLE, next.deliveryId, false, more, next.bytes.subarray(0, room));
      session.nextOutgoingId = (session.nextOutgoingId + 1) >>> 0;
      if (more) next.bytes = next.bytes.subarray(room);
      else this.#waiting.shift();
    }
  }
}

function refusalIn(state: DeliveryState | undefined): BrokerError | undefined {
  if (state?.kind === "accepted") return undefined;
  if (state?.kind === "rejected" && state.error) return toBrokerError(state.error);
  return new BrokerError(
    "PROTOCOL_ERROR",
    `The other broker did not accept the message: ${state?.kind ?? "no outcome"}.`,
  );
}
