import type { EntryTable } from "../../core/entries/entry-table.ts";
import type { Definition } from "../../core/routing/definitions.ts";
import type { MessageFormat } from "../../message/content.ts";
import type { LargeBody } from "../../message/large-body.ts";
import { ID_KEY, ID_SPACE } from "../id-sequence.ts";
import { type JournalState, TABLE_SPACE } from "../journal-state.ts";
import type { Blobs } from "../log/blobs.ts";
import { MessageRecordReader } from "../records/message-record-reader.ts";
import { Replay } from "../replay.ts";

const PAGE_BYTES = 256 * 2 ** 10;

export interface Summary {
  readonly queues: number;
  /** With the inboxes. */
  readonly subscriptions: number;
  /** One that waits in several places counts for each. */
  readonly messages: number;
  readonly largeBodies: number;
}

export interface OwnedTable {
  readonly table: EntryTable;
  readonly definition: Definition;
}

/** What a journal holds, worked out as at a start, but with no broker and without writing. */
export class Contents {
  readonly reader: MessageRecordReader;
  readonly #replay: Replay;
  #end = 0;

  constructor(formats: readonly MessageFormat[], blobs: Blobs) {
    this.reader = new MessageRecordReader(formats, {
      get: (id, kind, sizeBytes) => ({ id, kind, sizeBytes, open: () => blobs.open(id) }),
    });
    this.#replay = new Replay(this.reader, PAGE_BYTES);
  }

  get state(): JournalState {
    return this.#replay.state;
  }

  /** No id from here on has been given out, as far as the journal's counter knows. */
  get nextId(): number {
    return Number(this.state.values.get(ID_SPACE, ID_KEY) ?? 1);
  }

  visit(batch: Uint8Array, offset = this.#end, startsSegment = false): void {
    this.#replay.visit(batch, offset, startsSegment);
    this.#end = offset + batch.length;
  }

  /** The tables that have a definition, oldest first. */
  tables(): OwnedTable[] {
    const owned = [...this.state.values.values(TABLE_SPACE)].map(([id, definition]) => ({
      table: this.#replay.table(Number(id)),
      definition: definition as Definition,
    }));
    return owned.sort((first, second) => first.table.id - second.table.id);
  }
}

export function largeBodiesOf(tables: readonly OwnedTable[]): Map<number, LargeBody> {
  const bodies = new Map<number, LargeBody>();
  for (const { table } of tables) {
    table.visitAll(({ large }) => {
      if (large) bodies.set(large.id, large);
    });
  }
  return bodies;
}

export function summarise(tables: readonly OwnedTable[]): Summary {
  const count = (type: Definition["type"]) => tables.filter(({ definition }) => definition.type === type).length;
  return {
    queues: count("queue"),
    subscriptions: count("subscription") + count("inbox"),
    messages: tables.reduce((sum, { table }) => sum + table.size, 0),
    largeBodies: largeBodiesOf(tables).size,
  };
}

/** What no two tables may have in common. */
export function identityOf(definition: Definition): string {
  const { type, vhost } = definition;
  if (type === "queue") return JSON.stringify([type, vhost, definition.destination]);
  if (type === "subscription") return JSON.stringify([type, vhost, definition.clientId, definition.name]);
  if (type === "inbox") return JSON.stringify([type, vhost, definition.kind, definition.name]);
  if (type === "prepared") return JSON.stringify([type, vhost, definition.xid]);
  if (type === "outbox") return JSON.stringify([type, vhost, definition.neighbour]);
  return JSON.stringify([type, vhost]);
}

/** Each piece is valid until the next is asked for. */
export async function* piecesOf(reader: { read(): Promise<Uint8Array | undefined>; close(): unknown }) {
  try {
    for (let piece = await reader.read(); piece; piece = await reader.read()) yield piece;
  } finally {
    await reader.close();
  }
}
