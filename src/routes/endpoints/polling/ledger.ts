import { createHash } from "node:crypto";
import type { Draft, SourceContext } from "../endpoint.ts";

const COUNT = "count";
const STORED = "stored:";

/**
 * Knows which files or mails are stored and not yet cleared away. The note is written in one atomic change with the
 * messages, so a crash between the two makes no double, however long the broker stays down.
 */
export class Ledger {
  readonly #context: SourceContext;

  constructor(context: SourceContext) {
    this.#context = context;
  }

  has(name: string, version: string): boolean {
    return this.#context.state.get(STORED + name) === version;
  }

  async store(name: string, version: string, drafts: readonly Draft[]): Promise<void> {
    const { vhost, route, state, accept } = this.#context;
    // With the count in its id, what somebody puts back on purpose is not dropped as a repeat.
    const count = Number(state.get(COUNT) ?? 0) + 1;
    const identified = drafts.map((draft, index) => {
      const origin = JSON.stringify([vhost, route, name, version, count, index]);
      return { ...draft, id: createHash("sha256").update(origin).digest("hex").slice(0, 32) };
    });
    await accept(identified, { [COUNT]: count, [STORED + name]: version });
  }

  forget(name: string): Promise<void> {
    return this.#context.state.set(STORED + name, undefined);
  }

  async forgetAllBut(present: ReadonlySet<string>): Promise<void> {
    const noted = [...this.#context.state.entries()].filter(([key]) => key.startsWith(STORED));
    const gone = noted.map(([key]) => key.slice(STORED.length)).filter((name) => !present.has(name));
    await Promise.all(gone.map((name) => this.forget(name)));
  }
}
