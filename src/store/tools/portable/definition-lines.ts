import { DECLARATION_SPACE, type StoredDeclaration } from "../../../core/declared/declared-queues.ts";
import type { StoredExchange } from "../../../core/exchanges/exchange.ts";
import {
  BINDING_SPACE_PREFIX,
  EXCHANGE_PREFIX,
  EXCHANGE_SPACE_PREFIX,
  PREDECLARED,
  type StoredBinding,
} from "../../../core/exchanges/exchanges.ts";
import { FILTER_SPACE_PREFIX, NOTE_SPACE_PREFIX, type StoredFilter } from "../../../core/inboxes/inbox.ts";
import { ABANDONED_SPACE } from "../../../core/routing/abandonment.ts";
import type { KeyValues } from "../../key-values.ts";
import { identityOf, type OwnedTable } from "../contents.ts";
import { type WrittenLine, writeTime } from "./lines.ts";

/** The broker's own tables need none: their messages' lines make them. */
export function ownerToLine({ table, definition }: OwnedTable, values: KeyValues): WrittenLine | undefined {
  const id = String(table.id);
  if (definition.type === "queue") {
    const declaration = values.get(DECLARATION_SPACE, id) as StoredDeclaration | undefined;
    return { type: "queue", destination: definition.destination, declaration, paused: definition.paused };
  }
  if (definition.type === "subscription") {
    const { name = "", clientId, topics, selector, notFrom, shared, owner, paused } = definition;
    const abandonedAt = writeTime(values.get(ABANDONED_SPACE, id) as number | undefined);
    return {
      type: "subscription",
      name,
      clientId,
      topics: [...topics],
      selector,
      notFrom,
      shared,
      owner,
      paused,
      abandonedAt,
    };
  }
  if (definition.type !== "inbox") return undefined;
  const filters = [...values.values(FILTER_SPACE_PREFIX + id)].map(([topic, filter]) => ({
    topic,
    ...(filter as StoredFilter),
  }));
  const notes = [...values.values(NOTE_SPACE_PREFIX + id)];
  return { type: "inbox", kind: definition.kind, name: definition.name, filters, notes, paused: definition.paused };
}

/** All exchanges, and then all bindings. */
export function* topologyLines(
  tables: readonly OwnedTable[],
  values: KeyValues,
): Generator<[vhost: string, line: WrittenLine]> {
  for (const [vhost, name, stored] of values.valuesUnder(EXCHANGE_SPACE_PREFIX)) {
    const { type, internal, autoDelete, arguments: plain } = stored as StoredExchange;
    yield [vhost, { type: "exchange", name, exchangeType: type, internal, autoDelete, arguments: plain }];
  }

  const identities = new Set(tables.map(({ definition }) => identityOf(definition)));
  for (const [vhost, id] of values.valuesUnder(BINDING_SPACE_PREFIX)) {
    const [exchange, target, key, plain] = JSON.parse(id) as StoredBinding;
    const exists = (name: string): boolean =>
      Object.hasOwn(PREDECLARED, name) || values.get(EXCHANGE_SPACE_PREFIX + vhost, name) !== undefined;
    const toExchange = target.startsWith(EXCHANGE_PREFIX) ? target.slice(EXCHANGE_PREFIX.length) : undefined;
    const hasTarget =
      toExchange === undefined
        ? identities.has(identityOf({ type: "queue", vhost, destination: target }))
        : exists(toExchange);
    // A repair may have lost one end, and the next start would then drop the binding too.
    if (!exists(exchange) || !hasTarget) continue;
    yield [
      vhost,
      {
        type: "binding",
        exchange,
        ...(toExchange === undefined ? { queue: target } : { toExchange }),
        key,
        arguments: plain,
      },
    ];
  }
}
