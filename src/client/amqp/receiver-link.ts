import { BrokerError } from "../../message/errors.ts";
import {
  type Attach,
  type DeliveryState,
  type Flow,
  Reassembly,
  type Transfer,
} from "../../protocols/amqp10/codec/index.ts";
import { type Deferred, deferred } from "../promises.ts";
import { ArrivingBody } from "./arriving-body.ts";
import { Link, type LinkRequest } from "./link.ts";
import { pooledCopy } from "./pooled-copy.ts";
import { distance } from "./serial.ts";
import type { Session } from "./session.ts";

/** The largest message that is received whole. No string can be much longer. */
const MAX_WHOLE_BYTES = 512e6;

export interface Incoming {
  readonly link: ReceiverLink;
  readonly deliveryId: number;
  /** The broker has forgotten it already, and wants no answer. */
  readonly settled: boolean;
  readonly bytes: Uint8Array;
  /** With this, `bytes` have an empty body in its place. */
  readonly large: ArrivingBody | undefined;
}

export interface ReceiverListener {
  delivered(incoming: Incoming): void;
  /** The broker has used up credit without sending anything. */
  drained(): void;
  failed(cause: BrokerError): void;
}

/** Grants credit, and puts together the messages that come for it. */
export class ReceiverLink extends Link {
  readonly #listener: ReceiverListener;
  /** Unknown until the broker has attached, so the two counts below start from 0 and not from it. */
  #initialDeliveryCount: number | undefined;
  #creditUsed = 0;
  #creditEnd = 0;
  readonly #openLargeBody: (() => ArrivingBody) | undefined;
  #partial: { readonly first: Transfer; readonly message: Reassembly<ArrivingBody> } | undefined;
  #quiet: Deferred<void> | undefined;

  /** With `streams`, a message whose body is large is handed on before that has all come. */
  constructor(session: Session, request: Omit<LinkRequest, "role">, streams: boolean, listener: ReceiverListener) {
    const maxMessageSize = streams ? undefined : MAX_WHOLE_BYTES;
    super(session, { ...request, role: "receiver", target: { kind: "target" }, maxMessageSize });
    this.#listener = listener;
    this.#openLargeBody = streams ? () => new ArrivingBody(session) : undefined;
  }

  get credit(): number {
    return Math.max(0, distance(this.#creditUsed, this.#creditEnd));
  }

  /** With `drain`, the broker sends what it has now and uses up the rest. */
  setCredit(linkCredit: number, drain = false, echo = false): void {
    this.#creditEnd = (this.#creditUsed + linkCredit) >>> 0;
    const initial = this.#initialDeliveryCount;
    const deliveryCount = initial === undefined ? undefined : (initial + this.#creditUsed) >>> 0;
    this.session.flow({ handle: this.handle, deliveryCount, linkCredit, drain, echo });
  }

  /** Takes back all credit, and resolves once whatever was on its way has come. */
  stopFlow(): Promise<void> {
    if (this.credit === 0 || this.failure !== undefined) return Promise.resolve();
    this.#quiet = deferred();
    this.setCredit(0, false, true);
    return this.#quiet.promise;
  }

  settle(deliveryId: number, state: DeliveryState): void {
    this.session.settlements.add(this, deliveryId, state);
  }

  override onAttach(attach: Attach): void {
    super.onAttach(attach);
    this.#initialDeliveryCount = attach.initialDeliveryCount ?? 0;
  }

  override onFlow({ deliveryCount, drain }: Flow): void {
    if (deliveryCount !== undefined) {
      // A message that is partly here counts once it is handed on.
      const begun = this.#partial === undefined || this.#partial.message.sink !== undefined ? 0 : 1;
      const used = (deliveryCount - (this.#initialDeliveryCount ?? 0) - begun) >>> 0;
      if (distance(this.#creditUsed, used) > 0) this.#creditUsed = used;
    }
    // The end of an earlier drain is not the echo that was asked for.
    if (!drain) this.#quiet?.resolve();
    this.#listener.drained();
  }

  override onTransfer(transfer: Transfer, payload: Uint8Array): void {
    if (this.#partial === undefined && !transfer.more && !transfer.aborted) {
      this.#handOn(transfer, pooledCopy(payload), undefined);
      return;
    }
    this.#partial ??= { first: transfer, message: new Reassembly(this.#openLargeBody) };
    const { first, message } = this.#partial;
    const isHandedOn = message.sink !== undefined;
    if (transfer.aborted || !transfer.more) this.#partial = undefined;
    if (transfer.aborted) {
      message.sink?.discard(new BrokerError("STORE_DAMAGED", "The broker could not read all of the message's body."));
      if (!isHandedOn) this.#creditUsed = (this.#creditUsed + 1) >>> 0;
      this.#listener.drained();
      return;
    }
    message.add(payload);
    if (!transfer.more) message.sink?.end();
    if (!isHandedOn && (message.sink !== undefined || !transfer.more)) this.#handOn(first, message.kept, message.sink);
  }

  override onDetach(closed: boolean, error: BrokerError | undefined): void {
    if (error?.code !== "MESSAGE_TOO_LARGE") super.onDetach(closed, error);
    else {
      const remedy = `At most ${MAX_WHOLE_BYTES / 1e6}MB is received whole: read it with the option stream.`;
      super.onDetach(closed, new BrokerError(error.code, `${error.message} ${remedy}`));
    }
  }

  override fail(cause: BrokerError): void {
    super.fail(cause);
    this.#partial?.message.sink?.discard(cause);
    this.#partial = undefined;
    this.#quiet?.resolve();
    this.#listener.failed(cause);
  }

  #handOn({ deliveryId = 0, settled = false }: Transfer, bytes: Uint8Array, large: ArrivingBody | undefined): void {
    this.#creditUsed = (this.#creditUsed + 1) >>> 0;
    this.#listener.delivered({ link: this, deliveryId, settled, bytes, large });
  }
}
