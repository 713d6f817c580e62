import type { UserSettings } from "../../../config/security-schema.ts";
import { DEFAULT_VHOST } from "../../../core/core.ts";
import type { Entry } from "../../../core/entries/entry.ts";
import { Heap } from "../../../core/heap.ts";
import { SETTINGS_SPACE_PREFIX } from "../../../core/live/own-settings.ts";
import { MARK_SPACE } from "../../../core/queue/delivery-mark.ts";
import { BACKFILL_SPACE } from "../../../core/routing/backfill.ts";
import type { Definition } from "../../../core/routing/definitions.ts";
import { DEDUP_SPACE_PREFIX } from "../../../core/routing/duplicates.ts";
import { ROUTE_SPACE_PREFIX } from "../../../core/routing/reserved.ts";
import { SEQUENCE_SPACE_PREFIX, type StoredSequence } from "../../../core/routing/sequences.ts";
import { HEURISTIC_SPACE_PREFIX, type StoredHeuristic } from "../../../core/xa/branch-registry.ts";
import type { Message } from "../../../message/message.ts";
import { USER_SPACE } from "../../../security/users.ts";
import type { Log } from "../../log/log.ts";
import type { Page } from "../../pages/page.ts";
import { Block } from "../../records/record.ts";
import { type Contents, type OwnedTable, piecesOf, type Summary, summarise } from "../contents.ts";
import { type AnyPlace, withOpenLog } from "../directory.ts";
import { assertAllKnown } from "../spaces.ts";
import { ownerToLine, topologyLines } from "./definition-lines.ts";
import { EXPORT_VERSION, type WrittenLine, writeTime } from "./lines.ts";
import { messageToLine } from "./message-lines.ts";
import { toBase64 } from "./values.ts";

const WRITE_CHARACTERS = 2 ** 18;
const CACHED_PAGES = 8;

export function exportStore(place: AnyPlace, write: (text: AsyncIterable<string>) => Promise<void>): Promise<Summary> {
  return withOpenLog(place, async (log, contents) => {
    assertAllKnown(contents);
    for (const [table] of contents.state.values.values(BACKFILL_SPACE)) {
      place.logger.warn("A subscription was still being filled from its topic's history; the rest is left out", {
        table,
      });
    }
    await write(asText(linesOf(log, contents)));
    return summarise(contents.tables());
  });
}

async function* asText(lines: AsyncIterable<WrittenLine>): AsyncGenerator<string> {
  let text = "";
  for await (const line of lines) {
    text += `${JSON.stringify(line)}\n`;
    if (text.length < WRITE_CHARACTERS) continue;
    yield text;
    text = "";
  }
  yield text;
}

async function* linesOf(log: Log, contents: Contents): AsyncGenerator<WrittenLine> {
  const { values } = contents.state;
  const tables = contents.tables();
  yield { type: "header", version: EXPORT_VERSION, nextId: contents.nextId };
  for (const owned of tables) {
    const line = ownerToLine(owned, values);
    if (line !== undefined) yield inHost(line, owned.definition.vhost);
  }
  for (const [vhost, line] of topologyLines(tables, values)) yield inHost(line, vhost);
  for (const [vhost, destination, settings] of values.valuesUnder(SETTINGS_SPACE_PREFIX)) {
    yield inHost({ type: "settings", destination, settings }, vhost);
  }

  const messages = new MessageReader(log, contents);
  for (const { entry, definition } of inJournalOrder(tables)) {
    const message = await messages.read(entry);
    if (entry.position < Number(values.get(MARK_SPACE, String(entry.table.id)) ?? 0)) entry.maybeSeen = true;
    yield inHost(messageToLine(message, entry, definition), definition.vhost);
    if (message.large === undefined) continue;
    for await (const piece of piecesOf(message.large.open())) yield { type: "part", base64: toBase64(piece) };
  }

  for (const [vhost, key, time] of values.valuesUnder(DEDUP_SPACE_PREFIX)) {
    const [destination, dedupId] = JSON.parse(key) as [string, string];
    yield inHost({ type: "duplicate", destination, dedupId, until: writeTime(Number(time)) ?? 0 }, vhost);
  }
  for (const [vhost, name, stored] of values.valuesUnder(SEQUENCE_SPACE_PREFIX)) {
    const [highest = 0, ...ends] = stored as StoredSequence;
    const gaps = Array.from({ length: ends.length / 2 }, (_, at) => ends.slice(2 * at, 2 * at + 2) as [number, number]);
    yield inHost({ type: "producer", name, highest, gaps }, vhost);
  }
  for (const [vhost, xid, stored] of values.valuesUnder(HEURISTIC_SPACE_PREFIX)) {
    const { decision, at, owner } = stored as StoredHeuristic;
    yield inHost({ type: "settled", xid, decision, at: writeTime(at) ?? 0, owner }, vhost);
  }
  for (const [vhost, stored, value] of values.valuesUnder(ROUTE_SPACE_PREFIX)) {
    const [route, part, key] = JSON.parse(stored) as [string, string, string];
    yield inHost({ type: "route-state", route, part, key, value }, vhost);
  }
  for (const [name, user] of values.values(USER_SPACE)) yield { type: "user", name, ...(user as UserSettings) };
  yield { type: "end" };
}

function inHost(line: WrittenLine, vhost: string): WrittenLine {
  return vhost === DEFAULT_VHOST ? line : Object.assign({ type: line.type, vhost }, line);
}

/** Each table's entries in their order, merged so that the journal is read about once however many tables there are. */
function* inJournalOrder(tables: readonly OwnedTable[]): Generator<{ entry: Entry; definition: Definition }> {
  const heads = new Heap<{ entry: Entry; definition: Definition }>(({ entry }) => entry.address);
  const advance = (entry: Entry | undefined, definition: Definition) => entry && heads.push({ entry, definition });
  for (const { table, definition } of tables) advance(table.firstFrom(0), definition);
  for (let head = heads.pop(); head; head = heads.pop()) {
    yield head;
    advance(head.entry.table.firstFrom(head.entry.position + 1), head.definition);
  }
}

class MessageReader {
  readonly #log: Log;
  readonly #contents: Contents;
  /** Oldest first. */
  readonly #blocks = new Map<Page, Block>();

  constructor(log: Log, contents: Contents) {
    this.#log = log;
    this.#contents = contents;
  }

  async read({ address }: Entry): Promise<Message> {
    const page = this.#contents.state.pages.containing(address);
    const block = this.#blocks.get(page) ?? (await this.#load(page));
    return this.#contents.reader.readMessage(block, address - page.start);
  }

  async #load(page: Page): Promise<Block> {
    const [oldest] = this.#blocks.keys();
    if (oldest && this.#blocks.size === CACHED_PAGES) this.#blocks.delete(oldest);
    const block = new Block(new Uint8Array(page.length));
    await this.#log.read(page.start, block.bytes);
    this.#blocks.set(page, block);
    return block;
  }
}
