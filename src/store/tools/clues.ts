import type { Definition } from "../../core/routing/definitions.ts";
import { ASKED_PREFIX } from "../../core/routing/retained.ts";
import type { Message } from "../../message/message.ts";
import { ID_KEY, ID_SPACE } from "../id-sequence.ts";
import { TABLE_SPACE } from "../journal-state.ts";
import { readValueRecord } from "../key-values.ts";
import { forEachPlace } from "../records/message-record.ts";
import type { MessageRecordReader } from "../records/message-record-reader.ts";
import { type Block, DELETE_RECORD, MESSAGE_RECORD, PUT_RECORD } from "../records/record.ts";
import type { Damage, MessageMark } from "./damage.ts";

/** What the messages of a table say about its owner. */
export interface TableClue {
  /** Where they were all sent, if that is one place. */
  destination: string | undefined;
  looksRetained: boolean;
}

type Seen = Pick<Message, "id" | "destination" | "receivedAt">;

/** What the readable records tell about those that are not. */
export class Clues {
  highestId = 0;
  readonly tables = new Map<number, TableClue>();
  /** Every definition seen, even in a batch that is dropped. */
  readonly definitions = new Map<number, Definition>();
  readonly deletedTables = new Set<number>();
  readonly ownersOfBodies = new Map<number, MessageMark>();
  readonly #reader: MessageRecordReader;
  #lastMessage: Seen | undefined = undefined;
  #awaitingNext: Damage[] = [];

  constructor(reader: MessageRecordReader) {
    this.#reader = reader;
  }

  noteLoss(damage: Damage): void {
    damage.before = this.#lastMessage && markOf(this.#lastMessage);
    this.#awaitingNext.push(damage);
  }

  noteKept(batch: Block): void {
    this.#read(batch, (message) => {
      this.#lastMessage = message;
      for (const damage of this.#awaitingNext.splice(0)) damage.after = markOf(message);
    });
  }

  noteDropped(batch: Block, damage: Damage): void {
    damage.dropped ??= { batches: 0, messages: 0 };
    const { dropped } = damage;
    dropped.batches++;
    this.#read(batch, (message) => {
      dropped.messages++;
      dropped.last = markOf(message);
      dropped.first ??= dropped.last;
    });
  }

  #read(batch: Block, onMessage: (message: Message) => void): void {
    batch.forEachRecord(0, (start) => {
      const type = batch.typeAt(start);
      if (type === MESSAGE_RECORD) onMessage(this.#noteMessage(batch, start));
      else if (type === PUT_RECORD || type === DELETE_RECORD) this.#noteValue(batch, start);
    });
  }

  #noteMessage(batch: Block, start: number): Message {
    const message = this.#reader.readMessage(batch, start);
    const destination = message.destination.key;
    this.highestId = Math.max(this.highestId, message.id);
    if (message.large) this.ownersOfBodies.set(message.large.id, markOf(message));
    forEachPlace(batch, start, (tableId) => {
      const clue = this.tables.get(tableId) ?? { destination, looksRetained: true };
      if (clue.destination !== destination) clue.destination = undefined;
      const isFiledByTopic = [destination, ASKED_PREFIX + destination].includes(message.lastValueKey ?? "");
      clue.looksRetained &&= message.destination.kind === "topic" && isFiledByTopic;
      this.tables.set(tableId, clue);
    });
    return message;
  }

  #noteValue(batch: Block, start: number): void {
    const { space, key, value } = readValueRecord(batch, start);
    if (space === ID_SPACE && key === ID_KEY) this.highestId = Math.max(this.highestId, Number(value));
    if (space !== TABLE_SPACE) return;
    this.highestId = Math.max(this.highestId, Number(key));
    if (value === undefined) this.deletedTables.add(Number(key));
    else this.definitions.set(Number(key), value as Definition);
  }
}

function markOf({ id, destination, receivedAt }: Seen): MessageMark {
  return { id, destination: destination.key, receivedAt: new Date(receivedAt).toISOString() };
}
