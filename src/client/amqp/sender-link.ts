import { Deque } from "../../message/deque.ts";
import { BrokerError } from "../../message/errors.ts";
import { PRODUCER } from "../../protocols/amqp10/codec/extensions.ts";
import type { Attach, Flow } from "../../protocols/amqp10/codec/index.ts";
import { Link } from "./link.ts";
import type { Answer, Outgoing } from "./outgoing-transfers.ts";
import { distance } from "./serial.ts";
import type { Session } from "./session.ts";
import type { StreamedSend } from "./streamed-send.ts";

/** Sends messages in order, as fast as the broker gives credit. */
export class SenderLink extends Link {
  readonly #awaitingCredit = new Deque<Outgoing>();
  #deliveryCount = 0;
  #creditEnd = 0;
  #isStreaming = false;
  #maxMessageBytes = Number.POSITIVE_INFINITY;

  /** With a `producer`, the broker drops a message whose number it has had from that. */
  constructor(session: Session, target: Attach["target"], producer?: string) {
    super(session, {
      name: session.nameLink("sender-"),
      role: "sender",
      sndSettleMode: "unsettled",
      source: { kind: "source" },
      target,
      initialDeliveryCount: 0,
      properties: producer === undefined ? undefined : new Map([[PRODUCER, producer]]),
    });
  }

  /** The bytes must stay as they are until the answer. */
  send(bytes: Uint8Array, txnId: Uint8Array | undefined, answer: Answer, rest: StreamedSend | undefined): void {
    const outgoing = {
      link: this,
      txnId,
      bytes,
      deliveryId: undefined,
      rest,
      onPartWritten: undefined,
      aborted: false,
      answer,
    };
    if (this.#canSend) this.#transmit(outgoing);
    else this.#awaitingCredit.push(outgoing);
  }

  dropAborted(): void {
    this.#awaitingCredit.removeWhere(({ answer }) => answer.isOver === true);
  }

  override onAttach(attach: Attach): void {
    super.onAttach(attach);
    this.#maxMessageBytes = attach.maxMessageSize || Number.POSITIVE_INFINITY;
  }

  override onFlow({ deliveryCount = 0, linkCredit = 0 }: Flow): void {
    this.#creditEnd = (deliveryCount + Math.min(linkCredit, 2 ** 31 - 1)) >>> 0;
    this.#sendWaiting();
  }

  override fail(cause: BrokerError): void {
    super.fail(cause);
    this.session.transfers.fail(cause, this);
    while (this.#awaitingCredit.length > 0) this.#awaitingCredit.shift()?.answer.reject(cause);
  }

  get #canSend(): boolean {
    return distance(this.#deliveryCount, this.#creditEnd) > 0 && !this.#isStreaming;
  }

  #sendWaiting(): void {
    while (this.#canSend && this.#awaitingCredit.length > 0) {
      this.#transmit(this.#awaitingCredit.shift() as Outgoing);
    }
  }

  #transmit(outgoing: Outgoing): void {
    if (outgoing.answer.isOver) return;
    const { bytes, rest } = outgoing;
    const refusal = this.#refusalOf(bytes.length + (rest?.leastBytes ?? 0));
    if (refusal !== undefined) {
      outgoing.answer.reject(refusal);
      return;
    }
    this.#deliveryCount = (this.#deliveryCount + 1) >>> 0;
    if (rest === undefined) this.session.transfers.add(outgoing);
    else void this.#stream(outgoing, rest);
  }

  async #stream(outgoing: Outgoing, rest: StreamedSend): Promise<void> {
    this.#isStreaming = true;
    await rest.run(this.session, outgoing, (sizeBytes) => this.#refusalOf(sizeBytes));
    this.#isStreaming = false;
    this.#sendWaiting();
  }

  /** The broker would close the link, and so fail the messages behind this one too. */
  #refusalOf(sizeBytes: number): BrokerError | undefined {
    if (sizeBytes <= this.#maxMessageBytes) return undefined;
    const sizes = `at least ${sizeBytes} bytes, and the broker takes at most ${this.#maxMessageBytes}`;
    return new BrokerError("MESSAGE_TOO_LARGE", `The message has ${sizes} (limits.messageSize).`);
  }
}
