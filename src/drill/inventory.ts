import type { Entry } from "../core/entries/entry.ts";
import type { EntryTable } from "../core/entries/entry-table.ts";
import type { Definition } from "../core/routing/definitions.ts";
import type { Store } from "../core/store.ts";
import type { Message } from "../message/message.ts";
import { factNames, storedFacts } from "./facts.ts";
import { checkLargeBody } from "./large-body.ts";
import { Violation } from "./ledger/change.ts";
import type { Content } from "./ledger/copy.ts";
import type { Inventory, Ledger } from "./ledger/ledger.ts";

/** The place of every message that recurs, whichever queue or topic it is for. */
export const RECURRING = "recurring";

interface Item {
  readonly table: EntryTable;
  readonly position: number;
  readonly address: number;
  readonly placeName: string;
  content?: Content;
}

/** Reads all that a store holds. No core runs on it yet, so nothing expires or falls due meanwhile. */
export async function takeInventory(store: Store, ledger: Ledger): Promise<Inventory> {
  const inventory = new Map<string, Content[]>();
  const items: Item[] = [];
  for (const { table, definition } of store.durableTables()) {
    const owner = nameOf(definition as Definition);
    if (inventory.has(owner)) throw new Violation(`${owner} exists twice after a restart`);
    inventory.set(owner, []);
    table.visitAll((entry) => {
      const { position, address } = entry;
      for (const placeName of placesOf(entry, owner, ledger)) items.push({ table, position, address, placeName });
    });
  }
  for (const item of items.toSorted((first, second) => first.address - second.address)) {
    let message = read(store, item);
    for (; message === undefined; message = read(store, item)) await load(store, item);
    item.content = contentOf(message, Buffer.from(message.bytes));
    if (message.large !== undefined) await checkLargeBody(message);
  }
  for (const { placeName, content } of items) {
    if (!inventory.has(placeName)) inventory.set(placeName, []);
    inventory.get(placeName)?.push(content as Content);
  }
  return { messages: inventory, facts: new Set(storedFacts(store)) };
}

/** Without `bytes`, it borrows the message's. */
export function contentOf(message: Message, bytes: Uint8Array = message.bytes): Content {
  const { id, durable, priority, group, lastValueKey, expiresAt } = message;
  return { id, bytes, durable, priority, group, lastValueKey, expiresAt, largeBodyId: message.large?.id };
}

function nameOf(definition: Definition): string {
  if (definition.type === "queue") return definition.destination;
  if (definition.type === "prepared") return factNames.branch(definition.xid);
  if (definition.type === "inbox") return factNames.inbox(definition.name);
  return definition.type === "subscription" ? `subscription:${definition.name}` : definition.type;
}

// One whose verdict is stored is as good as moved: the core sees to that when it starts.
function placesOf(entry: Entry, owner: string, ledger: Ledger): readonly string[] {
  if (entry.doom !== 0) return ledger.gravesOf(owner);
  return [entry.recurs ? RECURRING : owner];
}

function read(store: Store, { table, position }: Item): Message | undefined {
  return store.read(table.find(position) as Entry, false);
}

function load(store: Store, { table, position, placeName }: Item): Promise<void> {
  return new Promise((resolve, reject) => {
    const isSound = store.load(table.find(position) as Entry, resolve);
    if (!isSound) reject(new Violation(`a message in ${placeName} is damaged after a restart`));
  });
}
