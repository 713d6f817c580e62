import { Deque } from "../../message/deque.ts";
import type { Destination } from "../../message/destination.ts";
import { BrokerError } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import type { Logger } from "../logger.ts";
import type { Router } from "../routing/router.ts";
import type { IncomingBody } from "../store.ts";
import { EVENT } from "../trace/events.ts";
import { isDurable } from "./large-send.ts";

/** What a held send costs beyond its bytes, so that empty messages count too. */
export const HELD_OVERHEAD_BYTES = 256;

export interface WaitingSend {
  readonly message: Message;
  readonly alsoTo: readonly Destination[] | undefined;
  readonly body: IncomingBody | undefined;
}

/** Sends that wait in order, so that one of them is tried when room comes, however many producers left them. */
interface Line {
  readonly key: string;
  readonly router: Router;
  readonly sends: Deque<WaitingSend & { readonly publisher: string }>;
  readonly retry: () => void;
}

/**
 * The sends that were being held back when their producers left. A script that sends and hangs up expects them to
 * arrive, so they go on waiting. But nobody is left to push back on, so past a limit they are dropped.
 */
export class Leftovers {
  /** The broker is stopping, and whatever waits is stored at once. */
  isStopped = false;
  readonly #logger: Logger;
  readonly #limitBytes: number;
  readonly #lines = new Map<string, Line>();
  #usedBytes = 0;
  #hasWarned = false;

  constructor(logger: Logger, limitBytes: number) {
    this.#logger = logger;
    this.#limitBytes = limitBytes;
  }

  /** Takes one producer's sends, of which the first has no room. */
  add(router: Router, publisher: string, sends: readonly WaitingSend[]): void {
    const destination = (sends[0] as WaitingSend).message.destination.key;
    const key = JSON.stringify([router.vhost, destination]);
    const known = this.#lines.get(key);
    const line: Line = known ?? { key, router, sends: new Deque(), retry: () => this.#post(line) };
    for (const { message, alsoTo, body } of sends) {
      if (this.#usedBytes < this.#limitBytes) {
        line.sends.push({ message, alsoTo, body, publisher });
        this.#usedBytes += costOf(message);
      } else {
        body?.abandon();
        router.trace.ofSend(EVENT.refused, message, "LIMIT_EXCEEDED");
        this.#warnOnce(destination);
      }
    }
    if (known !== undefined || line.sends.length === 0) return;
    this.#lines.set(key, line);
    this.#post(line);
  }

  stop(): void {
    this.isStopped = true;
    for (const line of this.#lines.values()) this.#post(line);
  }

  #post(line: Line): void {
    const { router, sends, retry } = line;
    if (this.#lines.get(line.key) !== line) return;
    for (let next = sends.peek(); next; next = sends.peek()) {
      const { message, alsoTo, body, publisher } = next;
      try {
        if (body !== undefined && !isDurable(body, retry)) return;
        const route = router.route(message, alsoTo, publisher);
        if (!router.hasPassedSchemas(message, retry)) return;
        if (!this.isStopped && router.waitsForRoom([route], retry)) return;
        router.post(route, false);
      } catch (error) {
        // There is nobody to tell of a refusal.
        if (!(error instanceof BrokerError)) throw error;
        router.trace.ofSend(EVENT.refused, message, error.code);
      }
      body?.abandon();
      sends.shift();
      this.#usedBytes -= costOf(message);
    }
    this.#lines.delete(line.key);
    this.#hasWarned = false;
  }

  #warnOnce(destination: string): void {
    if (this.#hasWarned) return;
    this.#hasWarned = true;
    const fields = { destination, limitBytes: this.#limitBytes };
    this.#logger.warn("Too many unconfirmed sends wait for producers that have left; more are dropped", fields);
  }
}

function costOf(message: Message): number {
  return message.sizeBytes + HELD_OVERHEAD_BYTES;
}
