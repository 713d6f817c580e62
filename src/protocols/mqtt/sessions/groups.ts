import type { Inbox, Inboxes } from "../../../core/api/index.ts";
import { parseFilter } from "../topics.ts";

/** One virtual host's shared subscriptions. Each lasts while some session belongs to it, connected or not. */
export class Groups {
  readonly #inboxes: Inboxes;
  readonly #memberCounts = new Map<string, number>();

  constructor(inboxes: Inboxes) {
    this.#inboxes = inboxes;
  }

  /** Makes it if there is none, as after an operator has deleted it. */
  open(name: string): Inbox {
    return this.#inboxes.find("group", name) ?? this.#inboxes.atomically(() => this.#create(name));
  }

  join(name: string): void {
    this.#memberCounts.set(name, (this.#memberCounts.get(name) ?? 0) + 1);
  }

  leave(name: string): void {
    const left = (this.#memberCounts.get(name) ?? 0) - 1;
    if (left > 0) {
      this.#memberCounts.set(name, left);
    } else {
      this.#memberCounts.delete(name);
      this.#inboxes.find("group", name)?.delete();
    }
  }

  /** For those whose members' sessions all ended with a crash. */
  deleteUnused(): void {
    for (const inbox of [...this.#inboxes.all()]) {
      if (inbox.kind === "group" && !this.#memberCounts.has(inbox.name)) inbox.delete();
    }
  }

  #create(name: string): Inbox {
    const inbox = this.#inboxes.create("group", name, true);
    try {
      inbox.subscribe({ topic: parseFilter(`$share/${name}`).topic, noLocal: false, options: null });
    } catch (error) {
      inbox.delete();
      throw error;
    }
    return inbox;
  }
}
