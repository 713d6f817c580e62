import { FILTER_SPACE_PREFIX, NOTE_SPACE_PREFIX, type StoredFilter } from "../../../core/inboxes/inbox.ts";
import { MARK_SPACE } from "../../../core/queue/delivery-mark.ts";
import { ABANDONED_SPACE } from "../../../core/routing/abandonment.ts";
import { BACKFILL_SPACE, type Progress } from "../../../core/routing/backfill.ts";
import type { Definition, SubscriptionDefinition } from "../../../core/routing/definitions.ts";
import { TABLE_SPACE } from "../../journal-state.ts";
import { type Contents, identityOf } from "../contents.ts";
import type { LogBuilder } from "../log-builder.ts";
import type { InboxLine, MessageLine, SubscriptionLine } from "./lines.ts";
import { badField, plainJson } from "./values.ts";

export const NOT_DEFINED = "names one that neither the store nor an earlier line defines";

export interface Owner {
  readonly id: number;
  readonly definition: Definition;
  nextPosition: number;
}

/** The queues and subscriptions that an import adds to: those that the store has, and those that it makes. */
export class Owners {
  /** Those that a line has named. */
  readonly named = new Set<Owner>();
  readonly #byIdentity = new Map<string, Owner>();
  readonly #builder: LogBuilder;
  readonly #nextId: () => number;

  constructor(builder: LogBuilder, existing: Contents, nextId: () => number) {
    this.#builder = builder;
    this.#nextId = nextId;
    for (const { table, definition } of existing.tables()) {
      // What lies before the mark would count as redelivered.
      const mark = Number(existing.state.values.get(MARK_SPACE, String(table.id)) ?? 0);
      // A replay that is under way has kept places free for itself.
      const backfill = existing.state.values.get(BACKFILL_SPACE, String(table.id)) as Progress | undefined;
      const nextPosition = Math.max(table.nextPosition, mark, backfill?.placesEnd ?? 0);
      this.#byIdentity.set(identityOf(definition), { id: table.id, definition, nextPosition });
    }
  }

  async open(definition: Definition): Promise<Owner> {
    const identity = identityOf(definition);
    let owner = this.#byIdentity.get(identity);
    if (owner === undefined) {
      owner = { id: this.#nextId(), definition, nextPosition: 0 };
      this.#byIdentity.set(identity, owner);
      await this.#builder.put(TABLE_SPACE, String(owner.id), definition);
    }
    this.named.add(owner);
    return owner;
  }

  async subscribe({ abandonedAt, topics, selector, ...rest }: SubscriptionLine): Promise<void> {
    const definition = { ...rest, topics: topics.map(({ key }) => key), selector: selector?.trim() || undefined };
    const owner = await this.open(definition);
    for (const field of ["topics", "selector", "notFrom", "shared", "owner"] as const) {
      const known = (owner.definition as SubscriptionDefinition)[field];
      if (JSON.stringify(known) === JSON.stringify(definition[field])) continue;
      throw badField(field, "differs from that of the subscription which already has this name");
    }
    if (abandonedAt !== undefined && owner.definition === definition) {
      await this.#builder.put(ABANDONED_SPACE, String(owner.id), abandonedAt);
    }
  }

  /** Its notes are of its own messages, so it cannot be merged with another. */
  async makeInbox({ vhost, kind, name, filters, notes, paused }: InboxLine): Promise<void> {
    const definition = { type: "inbox", vhost, kind, name, paused } as const;
    if (this.has(definition))
      throw badField("name", `is that of a ${kind} which the store or an earlier line already has`);
    const { id } = await this.open(definition);
    for (const [index, { topic, noLocal, options = null }] of filters.entries()) {
      const filter: StoredFilter = { noLocal, options: plainJson(options, `filters.${index}.options`) };
      await this.#builder.put(FILTER_SPACE_PREFIX + id, topic.key, filter);
    }
    for (const [index, [key, value]] of notes.entries()) {
      await this.#builder.put(NOTE_SPACE_PREFIX + id, key, plainJson(value ?? null, `notes.${index}`));
    }
  }

  has(definition: Definition): boolean {
    return this.#byIdentity.has(identityOf(definition));
  }

  /** Where the line's message is to wait. */
  of(line: MessageLine): Promise<Owner> {
    const { type, vhost, destination, queue, subscription, inbox } = line;
    const [field, otherField] = (["queue", "subscription", "inbox"] as const).filter((name) => line[name]);
    if (field && otherField) throw badField(field, `cannot stand together with "${otherField}"`);
    if (field && type !== "message") throw badField(field, `is not known in a line of the type "${type}"`);
    if (queue) return this.open({ type: "queue", vhost, destination: queue.key });
    if (subscription) return this.#known({ type: "subscription", vhost, ...subscription, topics: [], shared: false });
    if (inbox) return this.#known({ type: "inbox", vhost, ...inbox });
    if (destination.kind === "queue" && (destination.isPattern || destination.isTemporary)) {
      throw badField("destination", "must be neither a pattern nor temporary");
    }
    if (type === "retained" && destination.kind !== "topic") throw badField("destination", "must be a topic");
    if (type !== "message") return this.open({ type, vhost });
    // The broker publishes it when it starts, since only its configuration says who is to get it.
    if (destination.kind === "topic") return this.open({ type: "scheduled", vhost });
    return this.open({ type: "queue", vhost, destination: destination.key });
  }

  #known(definition: Definition): Promise<Owner> {
    if (this.has(definition)) return this.open(definition);
    throw badField(definition.type, NOT_DEFINED);
  }
}
