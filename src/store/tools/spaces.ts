import { DECLARATION_SPACE } from "../../core/declared/declared-queues.ts";
import { BINDING_SPACE_PREFIX, EXCHANGE_SPACE_PREFIX } from "../../core/exchanges/exchanges.ts";
import { FILTER_SPACE_PREFIX, NOTE_SPACE_PREFIX } from "../../core/inboxes/inbox.ts";
import { SETTINGS_SPACE_PREFIX } from "../../core/live/own-settings.ts";
import { MARK_SPACE } from "../../core/queue/delivery-mark.ts";
import { ABANDONED_SPACE } from "../../core/routing/abandonment.ts";
import { BACKFILL_SPACE } from "../../core/routing/backfill.ts";
import type { Definition } from "../../core/routing/definitions.ts";
import { DEDUP_SPACE_PREFIX } from "../../core/routing/duplicates.ts";
import { NETWORK_SPACE_PREFIX } from "../../core/routing/outboxes.ts";
import { ROUTE_SPACE_PREFIX } from "../../core/routing/reserved.ts";
import { SEQUENCE_SPACE_PREFIX } from "../../core/routing/sequences.ts";
import { HEURISTIC_SPACE_PREFIX } from "../../core/xa/branch-registry.ts";
import { BrokerError, quote, writtenByNewerVersion } from "../../message/errors.ts";
import { USER_SPACE } from "../../security/users.ts";
import { IDENTITY_SPACE } from "../broker-id.ts";
import { ID_SPACE } from "../id-sequence.ts";
import { TABLE_SPACE } from "../journal-state.ts";
import { MOVE_SPACE } from "../move-marks.ts";
import type { Contents, OwnedTable } from "./contents.ts";
import { recoveredName } from "./rehome.ts";

// Add to these only together with the lines that carry the new thing, or an export would leave it out unnoticed.
const SPACES = [TABLE_SPACE, ID_SPACE, MARK_SPACE, ABANDONED_SPACE, BACKFILL_SPACE, DECLARATION_SPACE, USER_SPACE];
// Left out on purpose: an import numbers its queues afresh, and so is another broker, and in no network.
const NOT_EXPORTED = [IDENTITY_SPACE, MOVE_SPACE];
const INBOX_PREFIXES = [FILTER_SPACE_PREFIX, NOTE_SPACE_PREFIX];
const PREFIXES = [
  DEDUP_SPACE_PREFIX,
  SEQUENCE_SPACE_PREFIX,
  HEURISTIC_SPACE_PREFIX,
  EXCHANGE_SPACE_PREFIX,
  BINDING_SPACE_PREFIX,
  SETTINGS_SPACE_PREFIX,
  ROUTE_SPACE_PREFIX,
  ...INBOX_PREFIXES,
];
const TABLE_TYPES: readonly Definition["type"][] = [
  "queue",
  "subscription",
  "inbox",
  "scheduled",
  "retained",
  "outbox",
];

/** Throws if the store holds anything that an export has no line for. */
export function assertAllKnown(contents: Contents): void {
  for (const space of contents.state.values.spaces()) {
    if (NOT_EXPORTED.includes(space) || space.startsWith(NETWORK_SPACE_PREFIX)) continue;
    if (SPACES.includes(space) || PREFIXES.some((prefix) => space.startsWith(prefix))) continue;
    throw writtenByNewerVersion(`a space of values, ${quote(space)},`);
  }
  for (const { definition, table } of contents.tables()) {
    if (definition.type === "outbox" && table.size > 0) throw stillOutbound(definition.neighbour, table.size);
    if (definition.type === "prepared") throw stillPrepared(definition.xid);
    if (!TABLE_TYPES.includes(definition.type))
      throw writtenByNewerVersion(`a kind of table, ${quote(String(definition.type))},`);
  }
}

// Its manager's decision must reach the one store that holds it, and an import could copy or change half of it.
function stillPrepared(xid: string): BrokerError {
  const remedy =
    "Start the broker so that its manager can settle it, or use posthorn transactions; a backup can carry it.";
  return new BrokerError("IN_USE", `The store cannot be exported while transaction ${xid} is prepared. ${remedy}`);
}

function stillOutbound(neighbour: string, count: number): BrokerError {
  const cause = `The store cannot be exported while ${count} messages wait for the link to ${quote(neighbour)}.`;
  return new BrokerError("IN_USE", `${cause} Let them go, or use posthorn links delete; a backup can carry them.`);
}

/** What is left of inboxes and declared queues that a repair could not keep as such. No broker would ever delete it. */
export function* ownerlessValues(
  contents: Contents,
  tables: readonly OwnedTable[],
): Generator<[space: string, key: string]> {
  const { values } = contents.state;
  const owners = new Map(tables.map(({ table, definition }) => [String(table.id), definition]));
  for (const space of values.spaces()) {
    const prefix = INBOX_PREFIXES.find((each) => space.startsWith(each));
    if (prefix === undefined || owners.get(space.slice(prefix.length))?.type === "inbox") continue;
    for (const [key] of values.values(space)) yield [space, key];
  }
  for (const [id] of values.values(DECLARATION_SPACE)) {
    const owner = owners.get(id);
    // Its limits and expiry could otherwise remove the very messages that were recovered.
    if (owner?.type !== "queue" || owner.destination.startsWith(recoveredName(id))) yield [DECLARATION_SPACE, id];
  }
}
