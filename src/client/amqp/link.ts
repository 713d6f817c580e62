import { BrokerError } from "../../message/errors.ts";
import { AmqpError, type Attach, type Flow, type Transfer } from "../../protocols/amqp10/codec/index.ts";
import { deferred } from "../promises.ts";
import type { Session } from "./session.ts";

export type LinkRequest = Omit<Attach, "kind" | "handle">;

/** Attaching and detaching, which are the same in both directions. */
export class Link {
  readonly handle: number;
  /** Why it can no longer be used. */
  failure: BrokerError | undefined;
  readonly session: Session;
  /** As the broker has it, which for a temporary queue is its name. */
  sourceAddress: string | undefined;
  readonly #attached = deferred();
  readonly #detached = deferred();
  #isDetaching = false;

  constructor(session: Session, request: LinkRequest) {
    this.session = session;
    this.handle = session.attach(this, request);
  }

  get attached(): Promise<void> {
    return this.#attached.promise;
  }

  /** Resolves once the broker has answered. With `closed`, a durable subscription is deleted. */
  detach(closed: boolean): Promise<void> {
    if (this.failure === undefined && !this.#isDetaching) {
      this.#isDetaching = true;
      this.session.write({ kind: "detach", handle: this.handle, closed });
    }
    return this.#detached.promise;
  }

  onAttach(attach: Attach): void {
    this.sourceAddress = attach.source?.address;
    // A refusal leaves out the broker's own terminus, and its cause follows in a detach.
    if ((attach.role === "sender" ? attach.source : attach.target) !== undefined) this.#attached.resolve();
  }

  onFlow(_flow: Flow): void {}

  onTransfer(_transfer: Transfer, _payload: Uint8Array): void {
    throw new AmqpError("amqp:illegal-state", "It sent a message on a link that takes none.");
  }

  onDetach(closed: boolean, error: BrokerError | undefined): void {
    if (this.#isDetaching) {
      this.session.settlements.confirmLink(this);
      if (error === undefined) this.#detached.resolve();
    }
    this.detach(closed);
    this.fail(error ?? new BrokerError("CLOSED", "The consumer or sender has been closed."));
  }

  fail(cause: BrokerError): void {
    this.failure = cause;
    this.#attached.reject(cause);
    this.#detached.reject(cause);
  }
}
