import type { ConsumerOptions } from "../../core/api/index.ts";
import { parseDestination } from "../../message/parse-destination.ts";
import { type Change, Violation } from "./change.ts";
import type { Content, Copy } from "./copy.ts";
import { Fact } from "./fact.ts";
import { Place, type PlaceOptions } from "./place.ts";

/** What a restart found in the store. */
export interface Inventory {
  /** By the name of each place. */
  readonly messages: ReadonlyMap<string, readonly Content[]>;
  /** The names of the declarations, bindings, filters and notes. */
  readonly facts: ReadonlySet<string>;
}

/** All that the clients have asked for and been told, against which deliveries and each restart are checked. */
export class Ledger {
  confirmedSends = 0;
  /** From a failed write or sync until the process ends. */
  hasStoreFailed = false;
  readonly #places = new Map<string, Place>();
  readonly #facts = new Map<string, { readonly fact: Fact; readonly sizeBytes: number }>();
  /** The broker's own tables, which all topics share. */
  readonly scheduled = this.place("scheduled");
  readonly retained = this.place("retained", { keeps: true });
  #highestId = 0;

  get places(): Iterable<Place> {
    return this.#places.values();
  }

  get copies(): Copy[] {
    return [...this.#places.values()].flatMap((place) => [...place.copies.values()]);
  }

  /** Of each message and fact that should still be stored. */
  get keptSizes(): number[] {
    const messages = this.copies.filter((copy) => copy.isExpected).map(({ content }) => content.bytes.length);
    const facts = [...this.#facts.values()].filter(({ fact }) => fact.isExpected).map(({ sizeBytes }) => sizeBytes);
    return [...messages, ...facts];
  }

  place(name: string, options: PlaceOptions = {}): Place {
    const place = new Place(name, options);
    this.#places.set(name, place);
    return place;
  }

  queue(name: string, options: PlaceOptions = {}): Place {
    const queue = parseDestination(name);
    return this.place(queue.key, { consumer: { sources: [queue] }, ...options });
  }

  /** It exists once a consumer has been connected to it. */
  subscription(name: string, topic: string, options: PlaceOptions & Pick<ConsumerOptions, "from"> = {}): Place {
    const subscription = { name, global: true, durable: true, shared: false };
    const consumer = { sources: [parseDestination(topic, "topic")], subscription, from: options.from };
    return this.place(`subscription:${name}`, { consumer, ...options });
  }

  /** Something other than a message or a place that the change stores. No two may have the same name. */
  fact(name: string, arrival: Change, sizeBytes = 0): Fact {
    const fact = new Fact(name, arrival);
    this.#facts.set(name, { fact, sizeBytes });
    return fact;
  }

  /** Where a place's dead letters go. */
  gravesOf(name: string): readonly string[] {
    return this.#places.get(name)?.options.graves?.map((grave) => grave.name) ?? [name.replace("queue:", "queue:dlq.")];
  }

  noteId(id: number): void {
    if (id <= this.#highestId) throw new Violation(`id ${id} was given out after id ${this.#highestId}`);
    this.#highestId = id;
  }

  /** A message that has yet to be consumed. */
  outstanding(): Copy | undefined {
    for (const { options, copies } of this.#places.values()) {
      if (options.keeps) continue;
      for (const copy of copies.values()) if (!copy.isOver) return copy;
    }
    return undefined;
  }

  interrupt(): void {
    this.hasStoreFailed = false;
    for (const place of this.#places.values()) place.interrupt();
  }

  /** Settles whether each change that the crash cut short has happened. Whichever it is must hold from now on. */
  audit({ messages: inventory, facts }: Inventory): void {
    for (const name of facts) {
      const fact = this.#facts.get(name)?.fact;
      if (fact === undefined) throw new Violation(`${name} is there after a restart, and should not exist`);
      fact.found("is there after a restart");
    }
    // Moves come first, so that a message which is at both ends of one is a stranger where it came from.
    for (const [name, stored] of inventory) {
      const place = this.#places.get(name);
      if (place === undefined) throw new Violation(`${name} is there after a restart, and should not exist`);
      place.existence?.found("is there after a restart");
      for (const content of stored) place.identify(content);
    }
    const missing = [...this.#places.values()].flatMap((place) =>
      place.audit(inventory.get(place.name) ?? []).map((copy) => ({ place, copy })),
    );
    for (const [name, { existence }] of this.#places) {
      if (existence === undefined || inventory.has(name)) continue;
      existence.missing();
      this.#places.delete(name);
    }
    // Newest first: whether a filter or a message was replaced depends on whether the one after it arrived.
    for (const [name, { fact }] of [...this.#facts].reverse()) {
      if (facts.has(name)) continue;
      fact.missing();
      this.#facts.delete(name);
    }
    for (const { place, copy } of missing.reverse()) {
      copy.missing();
      place.copies.delete(copy.content.id);
    }
  }
}
