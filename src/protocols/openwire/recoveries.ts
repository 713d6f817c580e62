import type { Session } from "../../core/api/index.ts";
import { Deque } from "../../message/deque.ts";
import { checkCount } from "./limits.ts";
import type { Link, RequestId } from "./link.ts";

/** An array's length is a signed short. A manager that has settled these asks again. */
const MAX_RECOVERED = 0x7fff;

/** Requests for the prepared branches. An answer may have megabytes, so they go one a turn, and as the client reads. */
export class Recoveries {
  readonly #link: Link;
  readonly #session: Session;
  readonly #waiting = new Deque<number>();
  #isAnswering = false;

  constructor(link: Link, session: Session) {
    this.#link = link;
    this.#session = session;
  }

  ask(request: RequestId): void {
    if (request === undefined) return;
    checkCount({ size: this.#waiting.length }, "unanswered requests to recover");
    this.#waiting.push(request);
    this.answerNext();
  }

  answerNext(): void {
    const correlationId = this.#isAnswering || this.#link.wire.congested ? undefined : this.#waiting.shift();
    if (correlationId === undefined) return;
    this.#isAnswering = true;
    this.#session.branches.recover((xids) => {
      const data = xids.slice(0, MAX_RECOVERED).map((xid) => ({ kind: "XATransactionId", ...xid }) as const);
      this.#link.write({ kind: "DataArrayResponse", correlationId, data });
      this.#link.scheduler.nextTurn(() => {
        this.#isAnswering = false;
        this.answerNext();
      });
    });
  }

  close(): void {
    while (this.#waiting.length > 0) this.#waiting.shift();
  }
}
