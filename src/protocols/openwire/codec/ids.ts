// Ids and destinations come again with every send and acknowledgement, so each is decoded once and then known by its bytes.

import type { Xid } from "../../../core/api/index.ts";
import { hashIdText } from "../../../message/id-hash.ts";
import { toHex } from "../../../message/ids.ts";
import { checkId } from "../limits.ts";
import { type FieldReader, intAt, malformed, required } from "./fields.ts";
import { codeOf, type Draft, type FieldTypes, type Structure, type TransactionId } from "./layouts.ts";
import { StructureReader } from "./structures.ts";

const REMEMBERED = 512;
const LONGEST_REMEMBERED = 512;
const FIRST_DESTINATION = codeOf("Queue");
const LAST_DESTINATION = codeOf("TempTopic");
const LOCAL_TRANSACTION = codeOf("LocalTransactionId");
const XA_TRANSACTION = codeOf("XATransactionId");
const CONSUMER_ID = codeOf("ConsumerId");
const PRODUCER_ID = codeOf("ProducerId");

type IdType = "ProducerId" | "ConsumerId" | "destination" | "transaction";

interface Known<T> {
  readonly bytes: Uint8Array;
  readonly meaning: T;
}

export class IdCache<Type extends IdType, T> {
  readonly #type: Type;
  readonly #interpret: (id: NonNullable<FieldTypes[Type]>, bytes: Uint8Array) => T;
  readonly #byHash = new Map<number, Known<T>>();
  #last: Known<T> | undefined = undefined;

  /** `interpret` may keep the bytes, which are the whole field. */
  constructor(type: Type, interpret: (id: NonNullable<FieldTypes[Type]>, bytes: Uint8Array) => T) {
    this.#type = type;
    this.#interpret = interpret;
  }

  read(reader: FieldReader): T | undefined {
    const { source, at: start } = reader;
    if (!skipId(reader)) return undefined;
    const end = reader.at;
    if (this.#last !== undefined && isSame(this.#last.bytes, source, start, end)) return this.#last.meaning;
    const hash = hashOf(source, start, end);
    let known = this.#byHash.get(hash);
    if (known === undefined || !isSame(known.bytes, source, start, end)) {
      const bytes = new Uint8Array(source.subarray(start, end));
      reader.at = start;
      const id = new StructureReader(reader).field(this.#type) as NonNullable<FieldTypes[Type]>;
      known = { bytes, meaning: this.#interpret(id, bytes) };
      if (this.#byHash.size === REMEMBERED) this.#byHash.clear();
      if (bytes.length <= LONGEST_REMEMBERED) this.#byHash.set(hash, known);
    }
    this.#last = known;
    return known.meaning;
  }
}

/** Passes over a producer's, consumer's or transaction's id or a destination, and says whether it was there. */
export function skipId(reader: FieldReader): boolean {
  if (!reader.bool()) return false;
  const code = reader.byte();
  if (code === PRODUCER_ID || code === CONSUMER_ID) {
    reader.skipString();
    reader.skip(16);
  } else if (code >= FIRST_DESTINATION && code <= LAST_DESTINATION) {
    reader.skipString();
  } else if (code === LOCAL_TRANSACTION) {
    reader.skip(8);
    if (reader.bool()) {
      reader.skip(1);
      reader.skipString();
    }
  } else if (code === XA_TRANSACTION) {
    reader.skip(4);
    reader.skipBytes();
    reader.skipBytes();
  } else {
    throw malformed(`it has a structure of type ${code} in place of an id or a destination`);
  }
  return true;
}

// From the end, where ids differ.
function isSame(bytes: Uint8Array, source: Uint8Array, start: number, end: number): boolean {
  if (bytes.length !== end - start) return false;
  for (let at = bytes.length - 1; at >= 0; at--) if (bytes[at] !== source[start + at]) return false;
  return true;
}

function hashOf(source: Uint8Array, start: number, end: number): number {
  let hash = 0;
  for (let at = end - 4; at >= start; at -= 4) hash = Math.imul(hash ^ intAt(source, at), 0x01000193) ^ (hash >>> 15);
  return hash >>> 2;
}

/** As it appears in a JMSMessageID. */
export function keyOf({ connection, session, value }: Draft<"ProducerId" | "ConsumerId">): string {
  return `${connection}:${session}:${value}`;
}

export interface ProducerName {
  readonly key: string;
  /** The hash of how its messages' ids begin. */
  readonly idHash: number;
  readonly session: number;
  /** As a field. */
  readonly bytes: Uint8Array;
}

export function producerNameOf(id: Structure<"ProducerId">, bytes: Uint8Array): ProducerName {
  const key = keyOf(id);
  return { key, idHash: hashIdText(`${key}:`), session: id.session, bytes };
}

export function producerNames(): IdCache<"ProducerId", ProducerName> {
  return new IdCache("ProducerId", (id: Structure<"ProducerId">, bytes) => {
    checkId("A connection id", id.connection);
    return producerNameOf(id, bytes);
  });
}

export interface TransactionName {
  readonly key: string;
  /** A local transaction has none. */
  readonly xid: Xid | undefined;
}

export function transactionNameOf(id: TransactionId): TransactionName {
  if (id.kind === "LocalTransactionId") return { key: String(id.value), xid: undefined };
  // Enough for the core to see that one is too long.
  const copy = (bytes: Uint8Array) => new Uint8Array(bytes.subarray(0, 256));
  const globalId = copy(required(id.globalId, "global transaction id"));
  const branchId = copy(id.branchId ?? new Uint8Array(0));
  const { formatId } = id;
  return { key: `${formatId}:${toHex(globalId)}:${toHex(branchId)}`, xid: { formatId, globalId, branchId } };
}
