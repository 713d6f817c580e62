import type { Destination } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import type { Json } from "../store.ts";

/** One of the topics, or patterns, that feed an inbox. */
export interface InboxFilter {
  readonly topic: Destination;
  /** Leave out what the client with the inbox's name for its id has published. */
  readonly noLocal: boolean;
  /** Whatever else the protocol keeps with it. */
  readonly options: Json;
}

/**
 * A subscription whose topics come and go, with notes of its owner's: an MQTT session, or a group that shares one.
 * It gets one copy of a message however many of its filters match. While it has no consumer, it takes only
 * persistent messages. It ends only when it is deleted.
 *
 * Changes take effect at once. In a durable inbox they are stored, and `Session.afterSync` says when.
 */
export interface Inbox {
  readonly kind: InboxKind;
  readonly name: string;
  readonly durable: boolean;
  /** An operator can delete it too. Its methods then do nothing, and its consumers are closed. */
  readonly isDeleted: boolean;
  /** The longest that the configuration lets it stay with no consumer. Its owner sees to that. */
  readonly maxAbsenceMs: number;

  filters(): Iterable<InboxFilter>;
  /** Replaces a filter for the same topic. Throws if the topic may not be subscribed to. */
  subscribe(filter: InboxFilter): void;
  /** Whether one of its messages came in spite of its no-local filters, because another filter matches too. */
  isLocal(message: Message): boolean;
  /** Returns whether there was one. Messages that it brought stay. */
  unsubscribe(topic: Destination): boolean;
  /**
   * Adds a copy of each retained message that matches, with this `Message.label`, ahead of all that is published
   * from now on. `done` comes once they are all stored: never within this call, and not if the inbox is deleted first.
   * Returns how many match.
   */
  addRetained(topic: Destination, label: string, done: () => void): number;
  /** Adds a copy of a message, with this `Message.label`. It is deliverable after the next sync. */
  add(message: Message, label: string): void;

  /** After a restart they are in no set order. */
  notes(): Iterable<[key: string, value: Json]>;
  note(key: string): Json | undefined;
  /** `undefined` removes it. */
  setNote(key: string, value: Json | undefined): void;

  delete(): void;
}

/** One virtual host's inboxes. `ConsumerOptions.inbox` reads one. */
export interface Inboxes {
  all(): Iterable<Inbox>;
  find(kind: InboxKind, name: string): Inbox | undefined;
  /** Throws `IN_USE` if there is one. */
  create(kind: InboxKind, name: string, durable: boolean): Inbox;
  /** The listener is called within each deletion, whether an operator or the owner asked for it. */
  onDeleted(listener: (inbox: Inbox) => void): void;
  /** After a crash, either all the changes made within the call are there, acknowledgements too, or none is. */
  atomically<T>(change: () => T): T;
}

/** The two have separate names. Their settings are those of the topic `$sessions.NAME` or `$groups.NAME`. */
export type InboxKind = "session" | "group";
