import type { Destination } from "../../message/destination.ts";
import type { Client } from "../client.ts";
import { factNames } from "../facts.ts";
import type { Change } from "../ledger/change.ts";
import { Fact } from "../ledger/fact.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Place } from "../ledger/place.ts";

/** A durable inbox, and what it should hold beside its messages. */
export class InboxOwner {
  readonly name: string;
  readonly place: Place;
  readonly #ledger: Ledger;
  readonly #filters: { readonly topic: Destination; readonly fact: Fact }[] = [];
  readonly #notes = new Map<string, Fact>();

  constructor(ledger: Ledger, client: Client, name: string) {
    this.name = name;
    this.#ledger = ledger;
    this.place = ledger.place(factNames.inbox(name), { consumer: { sources: [] }, inbox: name });
    client.host.inboxes.create("session", name, true);
    this.place.existence = new Fact(this.place.name, client.change("Making an inbox"));
  }

  get isLive(): boolean {
    return this.place.existence?.isExpected === true;
  }

  /** The keys of its notes, oldest first. */
  get notes(): string[] {
    return [...this.#notes].filter(([, fact]) => fact.isExpected).map(([key]) => key);
  }

  subscribesTo(topic: Destination): boolean {
    return this.#filterFor(topic) !== undefined;
  }

  /** It replaces a filter for the same topic. The options tell the two apart. */
  subscribe(client: Client, topic: Destination): void {
    const options = this.#filters.length;
    client.inbox(this.name).subscribe({ topic, noLocal: false, options });
    const change = client.change("Adding a filter");
    this.#filterFor(topic)?.removeBy(change);
    this.#filters.push({ topic, fact: this.#ledger.fact(factNames.filter(this.name, topic.key, options), change) });
  }

  unsubscribe(client: Client, topic: Destination): void {
    client.inbox(this.name).unsubscribe(topic);
    this.#filterFor(topic)?.removeBy(client.change("Removing a filter"));
  }

  /** For a note that the caller sets as a part of this change. */
  expectNote(key: string, value: string, change: Change): void {
    this.#notes.set(key, this.#ledger.fact(factNames.note(this.name, key, value), change, value.length));
  }

  removeNote(client: Client, key: string): void {
    client.inbox(this.name).setNote(key, undefined);
    this.#notes.get(key)?.removeBy(client.change("Removing a note"));
  }

  delete(client: Client): void {
    client.inbox(this.name).delete();
    const deletion = client.change("Deleting an inbox");
    const filters = this.#filters.map(({ fact }) => fact);
    for (const fact of [...filters, ...this.#notes.values(), ...this.place.copies.values()]) fact.removeBy(deletion);
    this.place.existence?.removeBy(deletion);
  }

  #filterFor(topic: Destination): Fact | undefined {
    return this.#filters.find((filter) => filter.topic.key === topic.key && filter.fact.isExpected)?.fact;
  }
}
