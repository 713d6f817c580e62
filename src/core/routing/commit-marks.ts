import { BrokerError } from "../../message/errors.ts";
import type { Sequence } from "../../message/message.ts";
import type { Sequences } from "./sequences.ts";

/**
 * Lets a client that lost the answer to a commit find out what became of it. The client numbers the commits of a
 * slot, and has one under way in it at a time. For commit n the slot's high-water mark becomes 2n if it happens, and
 * 2n + 1 if the client asks first, which stops it from happening later on a connection that is not yet known to be dead.
 */
export class CommitMarks {
  readonly #sequences: Sequences;

  constructor(sequences: Sequences) {
    this.#sequences = sequences;
  }

  checkOpen({ producer, number }: Sequence): void {
    if (this.#sequences.highestOf(producer) < 2 * number) return;
    throw new BrokerError("CLOSED", "Its client has given it up.");
  }

  /** To be called within the commit's atomic change. */
  committed({ producer, number }: Sequence): void {
    this.#sequences.raise(producer, 2 * number);
  }

  /** Whether it has committed. If not, it never will. */
  settle({ producer, number }: Sequence): boolean {
    const highest = this.#sequences.highestOf(producer);
    if (highest < 2 * number) this.#sequences.raise(producer, 2 * number + 1);
    return highest === 2 * number;
  }
}
