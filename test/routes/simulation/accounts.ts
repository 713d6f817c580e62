import { Violation } from "../../../src/drill/ledger/change.ts";

/** What each output queue is owed, and what it has given. An input is a text that no other has. */
export class Accounts {
  counted = 0;
  /** By queue and input: the broker's id of the message that brought it out, once one has. */
  readonly #inputs = new Map<string, number | undefined>();
  /** A crash may undo an acknowledgement, so the same message may come twice. It must then hold the same. */
  readonly #seen = new Map<number, string>();

  get outstanding(): string | undefined {
    return [...this.#inputs].find(([, id]) => id === undefined)?.[0];
  }

  expect(queue: string, inputs: readonly string[]): void {
    for (const input of inputs) this.#inputs.set(`${input} in ${queue}`, undefined);
  }

  /** Returns whether the message is new. */
  note(queue: string, id: number, inputs: readonly string[]): boolean {
    const content = `${inputs} in ${queue}`;
    const before = this.#seen.get(id);
    if (before !== undefined && before !== content) throw new Violation(`${before} came again as ${content}`);
    if (before !== undefined) return false;
    this.#seen.set(id, content);
    for (const input of inputs) {
      const entry = `${input} in ${queue}`;
      if (!this.#inputs.has(entry)) throw new Violation(`${entry} was never sent`);
      if (this.#inputs.get(entry) !== undefined) throw new Violation(`${entry} counts twice`);
      this.#inputs.set(entry, id);
      this.counted++;
    }
    return true;
  }
}
