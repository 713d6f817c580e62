import { DELIVERED } from "../core/entries/entry.ts";
import type { Route, Router } from "../core/routing/router.ts";
import type { CoreSession } from "../core/session/session.ts";
import type { Store } from "../core/store.ts";
import type { ClientLabel } from "../core/trace/labels.ts";
import type { Message } from "../message/message.ts";
import type { Send } from "./flow.ts";
import { synced, unlessStopped } from "./state.ts";

/** The trace follows a message into what it becomes, but a huge aggregate must not fill it. */
const MAX_TRACED_ORIGINS = 100;
/** Under an alarm, a stage sends only to queues in which fewer than this wait. */
const SHORT_BACKLOG = 100;

/** Sends for a route. Unlike a transaction it needs no copies, and it waits for room though it also consumes. */
export class Poster {
  readonly #store: Store;
  readonly #router: Router;
  readonly #client: ClientLabel;
  readonly #publisher: string;

  constructor(store: Store, { router, client, publisher }: CoreSession) {
    this.#store = store;
    this.#router = router;
    this.#client = client;
    this.#publisher = publisher;
  }

  get isStoreFull(): boolean {
    return this.#store.isFull;
  }

  /** Gives the message its id. Comes once, before the first `tryToPost`. */
  stamp({ message, madeFrom }: Pick<Send, "message" | "madeFrom">): void {
    this.#router.stamp(message, this.#client, false);
    const traced = Math.min(madeFrom.length, MAX_TRACED_ORIGINS);
    for (let index = 0; index < traced; index++) this.#router.trace.derived(message, madeFrom[index] as number);
  }

  /**
   * Posts them all, in one atomic change with whatever `alongside` does; or returns false, and calls `retry` when that
   * is worth trying again. A refusal of any is thrown.
   *
   * A backlog that has raised an alarm would never end if whoever `alsoTakes` from it waited for the alarm to clear.
   */
  tryToPost(
    sends: readonly { readonly message: Message }[],
    alongside: () => void,
    retry: () => void,
    alsoTakes = false,
  ): boolean {
    const router = this.#router;
    const routes = sends.map(({ message }) => router.route(message, undefined, this.#publisher));
    // All are started, and only the last is waited for: answers come in order.
    const unchecked = sends.findLast(({ message }) => !router.hasPassedSchemas(message, undefined));
    if (unchecked !== undefined) for (const { message } of sends) router.hasPassedSchemas(message, undefined);
    if (unchecked !== undefined && !router.hasPassedSchemas(unchecked.message, retry)) return false;
    const mayTrickle = alsoTakes && this.#store.isFull && this.#store.alarms.length > 0 && routes.every(isKeptUpWith);
    if (mayTrickle && router.waitsForQueues(routes, retry)) return false;
    if (!mayTrickle && routes.length > 0 && router.waitsForRoom(routes, retry)) return false;
    const isDurable = sends.some(({ message }) => message.durable);
    this.#store.atomically(() => {
      // A send that stores nothing must not be delivered while a crash could undo the rest.
      if (isDurable) this.#store.touch();
      for (const route of routes) router.post(route, isDurable);
      alongside();
    });
    return true;
  }

  stopWaiting(retry: () => void): void {
    this.#router.stopWaiting(retry);
  }

  /** Resolves once that is durable. */
  async post(messages: readonly Message[], alongside: () => void, signal: AbortSignal): Promise<void> {
    const sends = messages.map((message) => ({ message, madeFrom: [] }));
    let wake = (): void => {};
    const retry = (): void => wake();
    signal.throwIfAborted();
    for (const send of sends) this.stamp(send);
    try {
      while (!this.tryToPost(sends, alongside, retry)) {
        await unlessStopped(signal, (resolve) => {
          wake = resolve;
        });
        signal.throwIfAborted();
      }
    } finally {
      this.stopWaiting(retry);
    }
    if (messages.length === 0 || messages.some(({ durable }) => durable)) await synced(this.#store, signal);
  }
}

function isKeptUpWith({ postings }: Route): boolean {
  return postings.every(({ queues }) =>
    queues.every(({ table }) => table.size - table.count(DELIVERED) < SHORT_BACKLOG),
  );
}
