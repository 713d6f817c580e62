import type { Delivery, Failure, Transaction } from "../../core/api/index.ts";
import { invalidField } from "./codec/amqp-error.ts";
import { FAILURE, RETRY_DELAY } from "./codec/extensions.ts";
import { integerOf, textOf } from "./codec/field-types.ts";
import type { Disposition } from "./codec/performatives.ts";
import type { DeliveryState, Outcome } from "./codec/states.ts";
import { writeDisposition } from "./codec/write-frame.ts";
import type { ConsumerLink } from "./consumer-link.ts";
import type { Peer } from "./peer.ts";
import { SerialMap } from "./serial-map.ts";
import { type OpenTransaction, unknownTransaction } from "./transactions.ts";

const MAX_RETRY_DELAY_MS = 365 * 86_400_000;
const FAILED: Outcome = { kind: "modified", deliveryFailed: true };

/** A session's deliveries that the client has yet to settle, and what its dispositions do to them. */
export class Unsettled {
  readonly #peer: Peer;
  readonly #channel: number;
  readonly #entries = new SerialMap<{ readonly link: ConsumerLink; readonly delivery: Delivery }>();
  #stopped = false;

  constructor(peer: Peer, channel: number) {
    this.#peer = peer;
    this.#channel = channel;
  }

  add(deliveryId: number, link: ConsumerLink, delivery: Delivery): void {
    this.#entries.add(deliveryId, { link, delivery });
  }

  forget(link: ConsumerLink): void {
    for (const id of this.#entries.ids()) {
      if (this.#entries.get(id)?.link === link) this.#entries.delete(id);
    }
  }

  /** The session has ended, and its channel may soon be another's. */
  stop(): void {
    this.#stopped = true;
    this.#entries.clear();
  }

  /** Ids that are unknown are passed over: their link may have gone. */
  apply({ first, last = first, settled, state }: Disposition): void {
    if (((last - first) | 0) < 0 && last < first) throw invalidField("A disposition's last comes before its first.");
    const outcome = outcomeOf(state);
    if (outcome === undefined && !settled) return;
    const txnId = state?.kind === "transactional-state" ? state.txnId : undefined;
    const transaction = txnId && this.#peer.transactions.find(txnId);
    const isLost = txnId !== undefined && transaction === undefined;

    let found = false;
    const span = (last - first) >>> 0;
    if (span < this.#entries.size) {
      for (let offset = 0; offset <= span; offset++) {
        found = this.#settle((first + offset) | 0, outcome, transaction, isLost) || found;
      }
    } else {
      for (const id of this.#entries.ids()) {
        if ((id - first) >>> 0 <= span) found = this.#settle(id, outcome, transaction, isLost) || found;
      }
    }
    if (found && !settled && outcome !== undefined) this.#settleInTurn(first, last, outcome, transaction);
  }

  #settle(
    id: number,
    outcome: Outcome | undefined,
    transaction: OpenTransaction | undefined,
    isLost: boolean,
  ): boolean {
    const entry = this.#entries.get(id);
    if (entry === undefined) return false;
    const { link, delivery } = entry;
    if (isLost) {
      link.fail(unknownTransaction());
      return false;
    }
    this.#entries.delete(id);
    link.noteSettled(id >>> 0);
    carryOut(outcome ?? link.defaultOutcome ?? FAILED, delivery, transaction?.core);
    return true;
  }

  /** For a receiver that settles second: it waits for our word that the outcome stands. */
  #settleInTurn(first: number, last: number, outcome: Outcome, transaction: OpenTransaction | undefined): void {
    const bare: Outcome = outcome.kind === "rejected" || outcome.kind === "modified" ? { kind: outcome.kind } : outcome;
    const settle = (state: Outcome): void => {
      if (!this.#stopped) writeDisposition(this.#peer.wire.output(), this.#channel, "sender", first, last, true, state);
    };
    if (transaction === undefined) this.#peer.core.afterSync(() => settle(bare));
    else transaction.onDischarge.push((committed) => settle(committed ? bare : FAILED));
  }
}

function outcomeOf(state: DeliveryState | undefined): Outcome | undefined {
  const inner = state?.kind === "transactional-state" ? state.outcome : state;
  return inner?.kind === "received" || inner?.kind === "declared" ? undefined : inner;
}

function failureIn(outcome: Outcome): Failure {
  const annotations = outcome.kind === "modified" ? outcome.messageAnnotations : undefined;
  const delayMs = Math.max(0, Math.min(integerOf(annotations?.get(RETRY_DELAY)) ?? 0, MAX_RETRY_DELAY_MS));
  return { description: textOf(annotations?.get(FAILURE)), delayMs };
}

function carryOut(outcome: Outcome, delivery: Delivery, transaction: Transaction | undefined): void {
  if (outcome.kind === "accepted") delivery.ack(transaction);
  else if (outcome.kind === "rejected") {
    delivery.reject(outcome.error?.description ?? outcome.error?.condition, transaction);
  } else {
    const counted = outcome.kind === "modified" && outcome.deliveryFailed === true;
    const notHere = outcome.kind === "modified" && outcome.undeliverableHere === true;
    if (counted || notHere || transaction) delivery.fail({ counted, notHere, transaction, ...failureIn(outcome) });
    else delivery.release();
  }
}
