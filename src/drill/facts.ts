import { DEFAULT_VHOST } from "../core/core.ts";
import { DECLARATION_SPACE } from "../core/declared/declared-queues.ts";
import {
  BINDING_SPACE_PREFIX,
  EXCHANGE_PREFIX,
  EXCHANGE_SPACE_PREFIX,
  type StoredBinding,
} from "../core/exchanges/exchanges.ts";
import { FILTER_SPACE_PREFIX, NOTE_SPACE_PREFIX, type StoredFilter } from "../core/inboxes/inbox.ts";
import type { Definition } from "../core/routing/definitions.ts";
import type { Store } from "../core/store.ts";

/** What the ledger and the inventory both call each thing that is stored beside the messages. */
export const factNames = {
  exchange: (name: string) => `the exchange ${name}`,
  declaration: (queue: string) => `the declaration of ${queue}`,
  binding: (exchange: string, key: string, target: string) => `the binding ${key} from ${exchange} to ${target}`,
  branch: (xid: string) => `prepared:${xid}`,
  inbox: (name: string) => `inbox:${name}`,
  filter: (inbox: string, topic: string, options: unknown) => `the filter ${topic} (${options}) of ${inbox}`,
  note: (inbox: string, key: string, value: string) => `the note ${key} (${value.length} long) of ${inbox}`,
};

export function* storedFacts(store: Store): Generator<string> {
  for (const [name] of store.values(EXCHANGE_SPACE_PREFIX + DEFAULT_VHOST)) yield factNames.exchange(name);
  for (const [id] of store.values(BINDING_SPACE_PREFIX + DEFAULT_VHOST)) {
    const [exchange, target, key] = JSON.parse(id) as StoredBinding;
    yield factNames.binding(exchange, key, target.replace(EXCHANGE_PREFIX, ""));
  }
  for (const stored of store.durableTables()) {
    const { id } = stored.table;
    const definition = stored.definition as Definition;
    if (definition.type === "queue" && store.get(DECLARATION_SPACE, String(id)) !== undefined) {
      yield factNames.declaration(definition.destination);
    }
    if (definition.type !== "inbox") continue;
    for (const [topic, filter] of store.values(FILTER_SPACE_PREFIX + id)) {
      yield factNames.filter(definition.name, topic, (filter as StoredFilter).options);
    }
    for (const [key, value] of store.values(NOTE_SPACE_PREFIX + id))
      yield factNames.note(definition.name, key, String(value));
  }
}
