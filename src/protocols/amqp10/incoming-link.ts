import type { Departure } from "../../core/api/index.ts";
import { BrokerError } from "../../message/errors.ts";
import { LARGE_BODY_BYTES } from "../../message/large-body.ts";
import { AmqpError, decodeError, illegalState, invalidField, limitExceeded } from "./codec/amqp-error.ts";
import type { Refusal } from "./codec/conditions.ts";
import type { Flow, Transfer } from "./codec/performatives.ts";
import { Reassembly } from "./codec/reassembly.ts";
import type { DeliveryState } from "./codec/states.ts";
import { writeDisposition } from "./codec/write-frame.ts";
import type { IncomingBody } from "./incoming-body.ts";
import { leastSize } from "./least-size.ts";
import { MAX_PARTIAL_BYTES, MAX_UNSTREAMED_BYTES } from "./limits.ts";
import { Link } from "./link.ts";

/** A transfer that stands for a whole delivery, and so has its id. */
export type Arrival = Transfer & { readonly deliveryId: number };

interface Unfinished {
  arrival: Arrival;
  readonly message: Reassembly<IncomingBody>;
  /** Its share of the connection's `partialBytes`. */
  countedBytes: number;
}

/** A link on which the client sends: it keeps the credit, and joins the frames of each delivery. */
export abstract class IncomingLink extends Link {
  protected readonly maxMessageBytes: number = this.peer.context.maxMessageBytes;
  protected credit = 0;
  #deliveryCount = this.request.initialDeliveryCount ?? 0;
  /** Without it, every message is kept whole. */
  protected readonly openLargeBody: (() => IncomingBody) | undefined = undefined;
  #partial: Unfinished | undefined;

  /** The bytes are valid only during this call. A large body is to be finished or abandoned. */
  protected abstract receive(arrival: Arrival, bytes: Uint8Array, large?: IncomingBody): void;
  /** Gives more credit, if it is time to. */
  protected abstract topUp(): void;

  flow(flow: Flow): void {
    if (this.live && flow.echo) this.grant(this.credit);
  }

  transfer(transfer: Transfer, payload: Uint8Array): void {
    if (!this.live) return;
    if (this.#partial !== undefined) this.#continue(this.#partial, transfer, payload);
    else if (!hasDeliveryId(transfer)) throw invalidField("The first transfer of a delivery must have a delivery-id.");
    else if (this.credit > 0) this.#begin(transfer, payload);
    else this.fail(new AmqpError("amqp:link:transfer-limit-exceeded", "A message was sent without link credit."));
    if (this.live) this.topUp();
  }

  protected stop(_departure: Departure): void {
    this.#dropPartial();
  }

  protected grant(linkCredit: number): void {
    this.credit = linkCredit;
    this.channel.sendFlow({ handle: this.handle, deliveryCount: this.#deliveryCount, linkCredit, drain: false });
  }

  /** False where the sender has asked to hear the outcome, and then settle first. */
  protected settlesFirst(arrival: Arrival): boolean {
    return this.request.rcvSettleMode !== "second" || arrival.rcvSettleMode === "first";
  }

  protected dispose(first: number, last: number, settled: boolean, state: DeliveryState): void {
    writeDisposition(this.peer.wire.output(), this.channel.number, "receiver", first, last, settled, state);
  }

  #begin(arrival: Arrival, payload: Uint8Array): void {
    this.credit--;
    this.#deliveryCount = (this.#deliveryCount + 1) >>> 0;
    if (arrival.aborted) return;
    const size = arrival.more ? leastSize(payload) : payload.length;
    if (size > this.maxMessageBytes) this.#abandon(arrival, this.#tooLarge(size));
    else if (!arrival.more) this.receive(arrival, payload);
    else {
      this.#partial = { arrival, message: new Reassembly(this.openLargeBody), countedBytes: 0 };
      this.#continue(this.#partial, arrival, payload);
    }
  }

  #continue(partial: Unfinished, transfer: Transfer, payload: Uint8Array): void {
    const { arrival, message } = partial;
    if ((transfer.deliveryId ?? arrival.deliveryId) !== arrival.deliveryId) {
      throw illegalState(`Delivery ${transfer.deliveryId} began before delivery ${arrival.deliveryId} had ended.`);
    }
    const settled = arrival.settled || transfer.settled;
    partial.arrival = { ...arrival, settled, state: transfer.state ? ownedCopy(transfer.state) : arrival.state };

    const size = message.sizeBytes + payload.length;
    if (transfer.aborted) this.#dropPartial();
    else if (size > this.maxMessageBytes) this.#abandon(partial.arrival, this.#tooLarge(size));
    else {
      message.add(payload);
      const fault = this.#countMemory(partial) ?? (transfer.more ? undefined : faultAtEnd(message));
      if (fault !== undefined) this.#abandon(partial.arrival, fault);
      else if (!transfer.more) {
        this.#forgetPartial();
        this.receive(partial.arrival, message.kept, message.sink);
      }
    }
  }

  /** Returns the refusal, if the delivery now takes too much. */
  #countMemory(partial: Unfinished): Refusal | undefined {
    const { kept, sink } = partial.message;
    const bytes = kept.length + (sink === undefined ? 0 : LARGE_BODY_BYTES);
    this.peer.partialBytes += bytes - partial.countedBytes;
    partial.countedBytes = bytes;
    if (kept.length > MAX_UNSTREAMED_BYTES) {
      const limit = `Apart from a body of text or bytes, a message may have at most ${MAX_UNSTREAMED_BYTES} bytes.`;
      return new BrokerError("MESSAGE_TOO_LARGE", `${limit} Send a larger body as data, a string or a binary.`);
    }
    if (this.peer.partialBytes <= MAX_PARTIAL_BYTES) return undefined;
    return limitExceeded(`A connection's unfinished messages may take at most ${MAX_PARTIAL_BYTES} bytes together.`);
  }

  #dropPartial(): void {
    this.#partial?.message.sink?.abandon();
    this.#forgetPartial();
  }

  #forgetPartial(): void {
    this.peer.partialBytes -= this.#partial?.countedBytes ?? 0;
    this.#partial = undefined;
  }

  /** Only closing the link stops a client from sending the rest. */
  #abandon({ deliveryId, settled, state }: Arrival, cause: Refusal): void {
    if (state?.kind === "transactional-state") this.peer.transactions.find(state.txnId)?.doom(cause);
    if (!settled) this.dispose(deliveryId, deliveryId, true, { kind: "rejected", error: this.peer.describe(cause) });
    this.fail(cause);
  }

  #tooLarge(size: number): BrokerError {
    const limit = this.maxMessageBytes;
    const description = `A message of at least ${size} bytes is over the broker's limit of ${limit} (limits.messageSize).`;
    return new BrokerError("MESSAGE_TOO_LARGE", description);
  }
}

function faultAtEnd(message: Reassembly<IncomingBody>): Refusal | undefined {
  return message.isCutShort ? decodeError("The message ends in the middle of a section.") : undefined;
}

function hasDeliveryId(transfer: Transfer): transfer is Arrival {
  return transfer.deliveryId !== undefined;
}

function ownedCopy(state: DeliveryState): DeliveryState {
  return state.kind === "transactional-state" ? { ...state, txnId: state.txnId.slice() } : state;
}
