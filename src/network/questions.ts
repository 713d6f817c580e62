import type { Scheduler } from "../core/api/index.ts";
import type { Destination } from "../message/destination.ts";
import type { ControlOf } from "./frames.ts";
import { QUESTION_MS } from "./limits.ts";
import type { Link } from "./link.ts";
import type { Routing } from "./routing.ts";

const MAX_BEING_ANSWERED = 64;

/** `maySee` says whose messages the link that brought the question may know of. */
export type Answerer = (question: unknown, maySee: (destination: Destination) => boolean) => Promise<unknown>;

/** Lets an operator's question, such as that for a trace, be put to another member. */
export class Questions {
  readonly #routing: Routing;
  readonly #realTime: Scheduler;
  readonly #answerer: Answerer;
  readonly #waiting = new Map<number, (answer: unknown) => void>();
  #asked = 0;
  #beingAnswered = 0;

  constructor(routing: Routing, realTime: Scheduler, answerer: Answerer) {
    this.#routing = routing;
    this.#realTime = realTime;
    this.#answerer = answerer;
  }

  /** Gives `undefined` if no answer comes. */
  ask(member: string, body: unknown): Promise<unknown> {
    const number = ++this.#asked;
    return new Promise((resolve) => {
      const finish = (answer?: unknown): void => {
        timer.cancel();
        this.#waiting.delete(number);
        resolve(answer);
      };
      const timer = this.#realTime.after(QUESTION_MS, finish);
      this.#waiting.set(number, finish);
      if (!this.#routing.send({ type: "question", to: member, number, body })) finish();
    });
  }

  heard(link: Link, { type, from, number, body }: ControlOf<"question" | "answer">): void {
    if (type === "answer") this.#waiting.get(number)?.(body);
    else if (this.#beingAnswered < MAX_BEING_ANSWERED) void this.#answer(link, from, number, body);
  }

  async #answer(link: Link, to: string, number: number, question: unknown): Promise<void> {
    this.#beingAnswered++;
    const body = await this.#answerer(question, (destination) => link.lets("receive", destination)).catch(() => null);
    this.#beingAnswered--;
    this.#routing.send({ type: "answer", to, number, body });
  }
}
