import { setTimeout as sleep } from "node:timers/promises";
import type { Connection, Place } from "./clients/client.ts";
import { between, type Run } from "./run.ts";

const STEP_LIMIT_MS = 30_000;
const DROP_SHARE = 0.4;

/** One connection, from coming to going. Whatever goes wrong on it is a fault, unless it was ended on purpose. */
export class Visit {
  readonly #run: Run;
  readonly #who: string;
  readonly #leaveAt: number;
  readonly #interruptions = new Set<(cause: Error) => void>();
  #drop: (() => void) | undefined;
  readonly willDrop: boolean;
  state: "open" | "closing" | "ended" = "open";

  constructor(run: Run, who: string, stays = false) {
    this.#run = run;
    this.#who = who;
    this.#leaveAt = stays ? Number.POSITIVE_INFINITY : performance.now() + between(1000, 30_000);
    this.willDrop = !stays && Math.random() < DROP_SHARE;
  }

  get isDue(): boolean {
    return performance.now() >= this.#leaveAt;
  }

  readonly hooks: Pick<Place, "onBreak" | "onSocket"> = {
    onBreak: (cause) => {
      if (this.state === "open") this.#fail(cause);
    },
    onSocket: (drop) => {
      this.#drop = drop;
      if (this.state === "ended") drop();
    },
  };

  /** Waits for the broker's answer. Resolves to undefined if the visit ends first, or fails. */
  async step<T>(what: string, work: () => Promise<T>): Promise<{ value: T } | undefined> {
    let interrupt = (_cause: Error): void => {};
    const interrupted = new Promise<never>((_resolve, reject) => {
      interrupt = reject;
    });
    this.#interruptions.add(interrupt);
    const limit = setTimeout(() => interrupt(new Error(`no answer in ${STEP_LIMIT_MS} ms`)), STEP_LIMIT_MS);
    try {
      return { value: await Promise.race([work(), interrupted]) };
    } catch (error) {
      if (this.state !== "ended") this.#fail(`${what}: ${error}`);
      return undefined;
    } finally {
      clearTimeout(limit);
      this.#interruptions.delete(interrupt);
    }
  }

  async leave(connection: Connection, drops: boolean): Promise<void> {
    if (this.state !== "open") return;
    if (drops) {
      this.#run.counts.dropped++;
      this.#end();
      return;
    }
    this.state = "closing";
    if (await this.step("closing", () => connection.close())) this.#run.counts.closed++;
    this.state = "ended";
  }

  #fail(cause: unknown): void {
    this.#run.fault(this.#who, cause);
    this.#end();
  }

  #end(): void {
    this.state = "ended";
    this.#drop?.();
    for (const interrupt of this.#interruptions) interrupt(new Error("ended"));
  }
}

export const pauseBetweenVisits = (): Promise<void> => sleep(between(100, 500));
