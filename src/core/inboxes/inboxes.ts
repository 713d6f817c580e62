import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import type { Inbox, Inboxes, InboxKind } from "../api/inbox.ts";
import type { EntryTable } from "../entries/entry-table.ts";
import type { InboxDefinition } from "../routing/definitions.ts";
import type { HostContext } from "../routing/host-context.ts";
import type { Retained } from "../routing/retained.ts";
import type { Targets } from "../routing/targets.ts";
import { type InboxParts, QueueInbox } from "./inbox.ts";

export class HostInboxes implements Inboxes {
  readonly #parts: InboxParts;
  readonly #byName = { session: new Map<string, QueueInbox>(), group: new Map<string, QueueInbox>() };
  readonly #deletionListeners: ((inbox: Inbox) => void)[] = [];

  constructor(context: HostContext, retained: Retained, targets: Targets) {
    this.#parts = {
      context,
      retained,
      checkTopic: (topic) => checkTopic(targets, topic),
      deleted: (inbox) => {
        this.#byName[inbox.kind].delete(inbox.name);
        for (const listener of this.#deletionListeners) listener(inbox);
      },
    };
  }

  *all(): Iterable<QueueInbox> {
    yield* this.#byName.session.values();
    yield* this.#byName.group.values();
  }

  find(kind: InboxKind, name: string): QueueInbox | undefined {
    return this.#byName[kind].get(name);
  }

  create(kind: InboxKind, name: string, durable: boolean): QueueInbox {
    const { store, vhost } = this.#parts.context;
    if (this.find(kind, name)) throw new BrokerError("IN_USE", `There is already a ${kind} named ${quote(name)}.`);
    const definition: InboxDefinition = { type: "inbox", vhost, kind, name };
    return this.adopt(definition, store.createTable(durable ? definition : undefined));
  }

  adopt(definition: InboxDefinition, table: EntryTable): QueueInbox {
    const inbox = new QueueInbox(this.#parts, definition, table);
    this.#byName[inbox.kind].set(inbox.name, inbox);
    return inbox;
  }

  onDeleted(listener: (inbox: Inbox) => void): void {
    this.#deletionListeners.push(listener);
  }

  atomically<T>(change: () => T): T {
    return this.#parts.context.store.atomically(change);
  }
}

function checkTopic(targets: Targets, topic: Destination): void {
  if (topic.isTemporary) {
    throw new BrokerError("UNAUTHORIZED", `Only the connection that made ${quote(topic.key)} may subscribe to it.`);
  }
  targets.checkExists(topic);
}
