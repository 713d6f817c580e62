import { DEFAULT_VHOST } from "../../core/core.ts";
import type { Definition } from "../../core/routing/definitions.ts";
import { destinationFromKey } from "../../message/parse-destination.ts";
import type { Clues } from "./clues.ts";
import { type Contents, identityOf, type OwnedTable } from "./contents.ts";

export const recoveredName = (tableId: number | string): string => `queue:recovered.${tableId}`;

/**
 * Finds owners for the tables whose messages a start would otherwise pass over: those whose definition was lost, and
 * those whose deletion was lost, so that a newer table has their name. Returns all tables, and those among them.
 */
export function rehome(contents: Contents, clues: Clues): { tables: OwnedTable[]; rehomed: OwnedTable[] } {
  const defined = contents.tables();
  const byIdentity = new Map(defined.map((owned) => [identityOf(owned.definition), owned]));
  const rehomed: OwnedTable[] = [];
  const place = (table: OwnedTable["table"], wanted: Definition | undefined, vhost: string): void => {
    let definition = wanted;
    for (let name = recoveredName(table.id); !definition || byIdentity.has(identityOf(definition)); name += "_") {
      definition = { type: "queue", vhost, destination: name };
    }
    byIdentity.set(identityOf(definition), { table, definition });
    rehomed.push({ table, definition });
  };

  for (const owned of defined) {
    if (byIdentity.get(identityOf(owned.definition)) !== owned) place(owned.table, undefined, owned.definition.vhost);
  }
  // A message does not say its virtual host, and must not be guessed into somebody else's queue.
  const mayGuess = defined.every(({ definition }) => definition.vhost === DEFAULT_VHOST);
  const definedIds = new Set(defined.map(({ table }) => table.id));
  for (const table of [...contents.state.tables.values()].sort((first, second) => second.id - first.id)) {
    if (table.size === 0 || definedIds.has(table.id) || clues.deletedTables.has(table.id)) continue;
    const wanted = clues.definitions.get(table.id) ?? guess(clues, table.id, mayGuess);
    place(table, wanted, wanted?.vhost ?? DEFAULT_VHOST);
  }
  return { tables: [...byIdentity.values()], rehomed };
}

function guess(clues: Clues, tableId: number, mayGuess: boolean): Definition | undefined {
  const clue = clues.tables.get(tableId);
  if (!mayGuess || clue === undefined) return undefined;
  if (clue.looksRetained) return { type: "retained", vhost: DEFAULT_VHOST };
  const destination = clue.destination === undefined ? undefined : destinationFromKey(clue.destination);
  if (destination?.kind !== "queue" || destination.isTemporary) return undefined;
  return { type: "queue", vhost: DEFAULT_VHOST, destination: destination.key };
}
