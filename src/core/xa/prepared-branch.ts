import { BrokerError } from "../../message/errors.ts";
import type { Message } from "../../message/message.ts";
import { destinationFromKey } from "../../message/parse-destination.ts";
import type { EntryTable } from "../entries/entry-table.ts";
import type { Queue } from "../queue/queue.ts";
import type { PreparedDefinition } from "../routing/definitions.ts";
import type { HostContext } from "../routing/host-context.ts";
import type { Router } from "../routing/router.ts";
import { consume } from "../session/delivery.ts";
import { giveBack, type Send, type Settlement, type Work } from "../session/work.ts";
import type { Json } from "../store.ts";

/** As JSON in a stored send's label: what its record has no field for. */
interface SendNotes {
  readonly alsoTo?: readonly string[];
  readonly dedupId?: string;
}

/** A receive that was prepared before a restart, and so has no delivery. */
export interface Lock {
  readonly queue: Queue;
  readonly position: number;
}

export interface BranchParts {
  readonly context: HostContext;
  readonly router: Router;
}

/**
 * A branch that has promised to commit. Its sends wait in a table of its own that no queue reads, and the table's
 * definition lists its receives, so the journal keeps and compacts all of it like any other queue.
 */
export class PreparedBranch {
  readonly definition: PreparedDefinition;
  readonly #parts: BranchParts;
  readonly #table: EntryTable;
  readonly #settlements: readonly Settlement[];
  readonly #locks: readonly Lock[];

  /** To be called within an atomic change. */
  static store(parts: BranchParts, xid: string, { sends, settlements }: Work, owner?: string): PreparedBranch {
    const { store, scheduler, vhost } = parts.context;
    const locks = settlements
      .filter(({ delivery, outcome }) => outcome === consume && delivery.tap.queue.find(delivery.position)?.journalled)
      .map(({ delivery }) => [delivery.tap.queue.table.id, delivery.position] as const);
    const definition: PreparedDefinition = { type: "prepared", vhost, xid, preparedAt: scheduler.now(), locks, owner };
    const table = store.createTable(definition satisfies Json);
    for (const { message, alsoTo, publisher } of sends) {
      const notes: SendNotes = { alsoTo: alsoTo?.map(({ key }) => key), dedupId: message.dedupId };
      message.label = JSON.stringify(notes);
      message.publisher = publisher;
      store.add(message, [table.append(message, message.bytes.length, message.durable)]);
    }
    return new PreparedBranch(parts, definition, table, { settlements, locks: [] });
  }

  constructor(
    parts: BranchParts,
    definition: PreparedDefinition,
    table: EntryTable,
    receives: { settlements: readonly Settlement[]; locks: readonly Lock[] },
  ) {
    this.#parts = parts;
    this.definition = definition;
    this.#table = table;
    this.#settlements = receives.settlements;
    this.#locks = receives.locks;
  }

  get sendCount(): number {
    return this.#table.size;
  }

  holdsFrom(queue: Queue): boolean {
    return (
      this.#settlements.some(({ delivery }) => delivery.tap.queue === queue) ||
      this.#locks.some((lock) => lock.queue === queue)
    );
  }

  get receiveCount(): number {
    return this.#settlements.length + this.#locks.length;
  }

  /**
   * Reads its sends back, and calls `apply` with the change that commits it, to be run at once. No limit holds that
   * back or refuses it. With an error instead, the branch stays as it is.
   */
  readForCommit(apply: (change: (() => void) | BrokerError) => void, sends: Send[] = [], from = 0): void {
    const { store } = this.#parts.context;
    for (let entry = this.#table.firstFrom(from); entry; entry = this.#table.firstFrom(entry.position + 1)) {
      const message = store.read(entry, false);
      if (message === undefined) {
        const { position } = entry;
        if (!store.load(entry, () => this.readForCommit(apply, sends, position))) apply(damaged());
        return;
      }
      sends.push(restoredSend(message));
    }
    apply(this.#commitOf(sends));
  }

  /** To be called within an atomic change. */
  rollback(): void {
    this.#parts.context.store.deleteTable(this.#table);
    giveBack(this.#settlements, "keep");
    for (const { queue, position } of this.#locks) {
      const entry = queue.find(position);
      if (entry !== undefined) queue.restoreAsFailed(entry);
    }
  }

  #commitOf(sends: readonly Send[]): (() => void) | BrokerError {
    const { router, context } = this.#parts;
    try {
      const routes = sends.map(({ message, alsoTo, publisher }) => router.routeRegardless(message, alsoTo, publisher));
      return () => {
        // What stores nothing may come first, and must not be delivered while a crash could undo the rest.
        context.store.touch();
        for (const route of routes) router.post(route, true);
        context.store.deleteTable(this.#table);
        for (const { delivery, outcome } of this.#settlements) delivery.apply(outcome);
        for (const { queue, position } of this.#locks) {
          const entry = queue.find(position);
          if (entry !== undefined) queue.consume(entry);
        }
      };
    } catch (error) {
      if (error instanceof BrokerError) return error;
      throw error;
    }
  }
}

function restoredSend(stored: Message): Send {
  const { alsoTo, dedupId } = JSON.parse(stored.label ?? "{}") as SendNotes;
  const message = stored.copy();
  message.label = undefined;
  message.publisher = undefined;
  message.dedupId = dedupId;
  return { message, alsoTo: alsoTo?.map(destinationFromKey), publisher: stored.publisher };
}

function damaged(): BrokerError {
  const cause = "A message of the prepared transaction cannot be read, so it stays prepared.";
  return new BrokerError("STORE_DAMAGED", `${cause} Run posthorn store check.`);
}
