import type { BrokerError } from "../message/errors.ts";

export interface Blame {
  readonly id: string;
  readonly attempts: number;
  readonly cause: BrokerError;
}

/**
 * Some brokers refuse a message by ending the connection, and do not say which it was. Those that were unanswered
 * then go one at a time, so that the next such end has only one to blame.
 */
export class Suspicion {
  #suspects = 0;
  #blame: Blame | undefined;

  get wantsOneAtATime(): boolean {
    return this.#suspects > 0;
  }

  blameOf(id: string | undefined): Blame | undefined {
    return this.#blame?.id === id ? this.#blame : undefined;
  }

  noteSettled(id: string | undefined): void {
    this.#suspects = Math.max(0, this.#suspects - 1);
    if (this.blameOf(id) !== undefined) this.#blame = undefined;
  }

  /** Says whether one message was blamed. A cut that follows confirms is taken for the network's doing. */
  noteEnd(unanswered: readonly (string | undefined)[], cause: BrokerError, hasConfirmed: boolean): boolean {
    const [id] = unanswered;
    if (id === undefined || (cause.code === "CONNECTION_FAILED" && hasConfirmed)) return false;
    this.#suspects = Math.max(this.#suspects, unanswered.length);
    if (unanswered.length > 1) return false;
    this.#blame = { id, attempts: (this.blameOf(id)?.attempts ?? 0) + 1, cause };
    return true;
  }
}
