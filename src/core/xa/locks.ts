import { DELIVERED } from "../entries/entry.ts";
import type { Definition } from "../routing/definitions.ts";
import type { Store } from "../store.ts";

/** Marks what prepared branches have received as delivered. It comes before any queue can expire, replace or offer it. */
export function lockPreparedReceives(store: Store): void {
  const tables = [...store.durableTables()];
  const byId = new Map(tables.map(({ table }) => [table.id, table]));
  for (const { definition } of tables) {
    const owner = definition as Definition;
    for (const [tableId, position] of owner.type === "prepared" ? owner.locks : []) {
      const entry = byId.get(tableId)?.find(position);
      if (entry !== undefined) entry.state = DELIVERED;
    }
  }
}
