import { Deque } from "../../message/deque.ts";
import { BrokerError } from "../../message/errors.ts";
import type { Attach } from "../../protocols/amqp10/codec/index.ts";
import type { Connection } from "../amqp/connection.ts";
import type { Answer } from "../amqp/outgoing-transfers.ts";
import { SenderLink } from "../amqp/sender-link.ts";
import { type BodyPieces, StreamedSend } from "../amqp/streamed-send.ts";
import type { Line } from "../line.ts";

export interface SendParts {
  readonly bytes: Uint8Array;
  readonly txnId: Uint8Array | undefined;
  readonly pieces: BodyPieces | undefined;
  /** For a body in pieces that can be read from its start again. */
  readonly piecesAgain: (() => BodyPieces | undefined) | undefined;
  settle(error?: unknown): void;
}

/** A send, from its call until its answer, on however many connections that takes. */
export class PendingSend implements Answer {
  readonly parts: SendParts;
  isOver = false;
  readonly #lane: Lane;
  #pieces: BodyPieces | undefined;
  #rest: StreamedSend | undefined = undefined;
  #link: SenderLink | undefined = undefined;

  constructor(lane: Lane, parts: SendParts) {
    this.#lane = lane;
    this.parts = parts;
    this.#pieces = parts.pieces;
  }

  transmit(link: SenderLink): void {
    const pieces = this.#pieces ?? this.parts.piecesAgain?.();
    this.#pieces = undefined;
    this.#link = link;
    this.#rest = pieces && new StreamedSend(pieces);
    link.send(this.parts.bytes, this.parts.txnId, this, this.#rest);
  }

  resolve(): void {
    this.#end(undefined);
  }

  reject(error: unknown): void {
    const { txnId, pieces, piecesAgain } = this.parts;
    const isLost = error === this.#link?.session.failure && this.#lane.line.resumes;
    this.#rest?.stop(error as BrokerError);
    this.#pieces?.cancel();
    const canBeRepeated = txnId === undefined && (pieces === undefined || piecesAgain !== undefined);
    if (!isLost || !canBeRepeated) this.#end(error);
  }

  /** Its caller no longer waits. If it has gone out already, it may still arrive. */
  abort(reason: unknown): void {
    this.#rest?.abort(reason);
    this.#pieces?.cancel();
    this.#end(reason);
    this.#lane.noteAborted();
  }

  #end(error: unknown): void {
    if (this.isOver) return;
    this.isOver = true;
    this.#lane.dropAnswered();
    this.parts.settle(error);
  }
}

/**
 * The sends to one target, in order. Their message ids number them, so that after a lost connection those that were
 * unanswered can all be sent again, and the broker drops the ones that it has.
 */
export class Lane {
  readonly line: Line;
  readonly #name: string;
  readonly #target: Attach["target"];
  readonly #pending = new Deque<PendingSend>();
  #link: SenderLink | undefined;
  #lastNumber = 0;
  #transactionalCount = 0;
  #abortedCount = 0;

  constructor(line: Line, name: string, target: Attach["target"]) {
    this.line = line;
    this.#name = name;
    this.#target = target;
  }

  /** The id for the next send that is added. Those in transactions are never repeated, and so take no number. */
  nextId(isInTransaction: boolean): string {
    return isInTransaction
      ? `ID:${this.#name}-t${++this.#transactionalCount}`
      : `ID:${this.#name}-${this.#lastNumber + 1}`;
  }

  /** With no connection, it waits for the next. */
  add(parts: SendParts, connection: Connection | undefined): PendingSend {
    const link = connection && this.#linkOn(connection);
    const send = new PendingSend(this, parts);
    if (parts.txnId === undefined) this.#lastNumber++;
    this.#pending.push(send);
    if (link !== undefined) send.transmit(link);
    return send;
  }

  dropAnswered(): void {
    while (this.#pending.peek()?.isOver) this.#pending.shift();
  }

  /** Behind a send that waits, aborted ones would pile up for as long as the broker is away or full. */
  noteAborted(): void {
    if (++this.#abortedCount * 2 < this.#pending.length) return;
    this.#abortedCount = 0;
    this.#pending.removeWhere(({ isOver }) => isOver);
    this.#link?.dropAborted();
  }

  resume(connection: Connection): void {
    try {
      for (const send of [...this.#pending]) if (!send.isOver) send.transmit(this.#linkOn(connection));
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      if (error !== connection.sessions.main.failure) this.fail(error);
    }
  }

  fail(cause: BrokerError): void {
    for (const send of [...this.#pending]) send.abort(cause);
  }

  /** Closing the link tells the broker that nothing will be repeated. */
  sayGoodbye(): void {
    if (this.#pending.length === 0 && this.line.resumes) void this.#link?.detach(true);
  }

  /** A link that was refused or closed is tried afresh. */
  #linkOn({ sessions: { main } }: Connection): SenderLink {
    if (this.#link === undefined || this.#link.failure !== undefined) {
      this.#link = new SenderLink(main, this.#target, this.line.resumes ? this.#name : undefined);
    }
    return this.#link;
  }
}
