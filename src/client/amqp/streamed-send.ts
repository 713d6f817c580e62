import type { BrokerError } from "../../message/errors.ts";
import { ignore } from "../promises.ts";
import type { Outgoing } from "./outgoing-transfers.ts";
import type { Session } from "./session.ts";

/** How much is written between two requests for the broker's word on how far it has read. */
const STEP_BYTES = 2 ** 20;
const STEPS_IN_FLIGHT = 8;

/** A body's sections, as they are encoded. Each piece is valid until the next is asked for. */
export interface BodyPieces {
  /** Of the content, where that is known in advance, and otherwise 0. */
  readonly leastBytes: number;
  readonly pieces: AsyncIterator<Uint8Array> | Iterator<Uint8Array>;
  /** Tells the source that no more will be read. */
  cancel(): void;
}

/**
 * Writes a message whose body comes in pieces, no faster than the broker reads it. The broker's `flow` tells how
 * fast that is, so no transport needs back-pressure of its own.
 */
export class StreamedSend {
  readonly #body: BodyPieces;
  readonly #unread: Promise<void>[] = [];
  #bytesInStep = 0;
  #failure: BrokerError | undefined;
  #abortion: { readonly reason: unknown } | undefined;
  #interrupt: (cause: unknown) => void = ignore;
  #isReadingSource = false;

  constructor(body: BodyPieces) {
    this.#body = body;
  }

  get leastBytes(): number {
    return this.#body.leastBytes;
  }

  /** The send has failed, whether or not it had begun. */
  stop(cause: BrokerError): void {
    this.#failure = cause;
    this.#interrupt(cause);
    this.#body.cancel();
  }

  /** Has the broker drop what it has of the message, at the next piece. Its link goes on. */
  abort(reason: unknown): void {
    this.#abortion = { reason };
    if (this.#isReadingSource) this.#interrupt(reason);
    this.#body.cancel();
  }

  /** Resolves once the link is free for its next message. */
  async run(
    session: Session,
    outgoing: Outgoing,
    refusalOf: (sizeBytes: number) => BrokerError | undefined,
  ): Promise<void> {
    let sizeBytes = 0;
    try {
      for (let piece: Uint8Array | undefined = outgoing.bytes; piece !== undefined; piece = await this.#next()) {
        sizeBytes += piece.length;
        const refusal = refusalOf(sizeBytes);
        if (refusal !== undefined) throw refusal;
        for (let at = 0; at < piece.length; at += STEP_BYTES) {
          await this.#write(session, outgoing, piece.subarray(at, at + STEP_BYTES));
        }
      }
      if (this.#failure === undefined) session.transfers.endParts(outgoing, false);
    } catch (error) {
      // After `stop` the send has been rejected, and its link is gone.
      if (this.#failure !== undefined) return;
      session.transfers.endParts(outgoing, true);
      outgoing.answer.reject(error);
    }
  }

  async #next(): Promise<Uint8Array | undefined> {
    if (this.#abortion !== undefined) throw this.#abortion.reason;
    this.#isReadingSource = true;
    const { done, value } = await this.#unlessStopped(() => this.#body.pieces.next());
    this.#isReadingSource = false;
    // A source that was cancelled may just end, and half a body must not pass for a whole one.
    if (this.#abortion !== undefined) throw new Error("The send was aborted.");
    return done ? undefined : value;
  }

  async #write(session: Session, outgoing: Outgoing, bytes: Uint8Array): Promise<void> {
    await this.#unlessStopped(() => session.transfers.addPart(outgoing, bytes));
    this.#bytesInStep += bytes.length;
    if (this.#bytesInStep < STEP_BYTES) return;
    this.#bytesInStep = 0;
    this.#unread.push(session.transfers.readByBroker());
    session.flow({ echo: true });
    if (this.#unread.length === STEPS_IN_FLIGHT) await this.#unlessStopped(() => this.#unread.shift());
  }

  // Not `Promise.race`, which would keep every piece for as long as the losing promise lives.
  #unlessStopped<Result>(step: () => Result | Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#failure !== undefined) throw this.#failure;
      this.#interrupt = reject;
      Promise.resolve(step()).then(resolve, reject);
    });
  }
}
