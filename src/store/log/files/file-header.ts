import type { Disk } from "../../disk/disk.ts";
import { crc32 } from "../crc32.ts";
import { tooNew } from "./errors.ts";

export const FILE_HEADER_BYTES = 64;
export const SALT_BYTES = 8;
const NO_SALT: Uint8Array = new Uint8Array(SALT_BYTES);

const MAGIC = Buffer.from("POSTHORN");
const FORMAT_VERSION = 1;
/** Stored as the place in this list, counted from 1. */
const KINDS = ["segment", "spare", "head", "torn tail", "blob", "reserve"] as const;

const VERSION_AT = 8;
const KIND_AT = 10;
const FLAGS_AT = 12;
const SEQUENCE_AT = 16;
const START_AT = 24;
const REUSED_AT = 32;
export const SALT_AT = 40;
const PREVIOUS_SALT_AT = 48;
const CHECKSUM_AT = 60;

const CONTINUES_FLAG = 1;

/** What every file of the log starts with. A field that means nothing to a kind of file is zero. */
export interface FileHeader {
  readonly kind: (typeof KINDS)[number];
  /** See `Segment`. */
  readonly continues: boolean;
  /** Counts the segments, from 1. Of a blob, its id. */
  readonly sequence: number;
  /** Of a segment, the log's offset of its first batch. Of a torn tail, where in the segment's file it lay. */
  readonly start: number;
  /** The size of the file when it was taken into use: up to here it may hold an earlier segment's bytes. */
  readonly reusedBytes: number;
  readonly salt: Uint8Array;
  /** Ties a segment to the one before it. */
  readonly previousSalt: Uint8Array;
}

export function encodeFileHeader(header: Pick<FileHeader, "kind" | "sequence"> & Partial<FileHeader>): Uint8Array {
  const bytes = Buffer.alloc(FILE_HEADER_BYTES);
  bytes.set(MAGIC);
  bytes.writeUInt16BE(FORMAT_VERSION, VERSION_AT);
  bytes.writeUInt16BE(KINDS.indexOf(header.kind) + 1, KIND_AT);
  bytes.writeUInt32BE(header.continues ? CONTINUES_FLAG : 0, FLAGS_AT);
  bytes.writeBigUInt64BE(BigInt(header.sequence), SEQUENCE_AT);
  bytes.writeBigUInt64BE(BigInt(header.start ?? 0), START_AT);
  bytes.writeBigUInt64BE(BigInt(header.reusedBytes ?? 0), REUSED_AT);
  bytes.set(header.salt ?? NO_SALT, SALT_AT);
  bytes.set(header.previousSalt ?? NO_SALT, PREVIOUS_SALT_AT);
  bytes.writeUInt32BE(crc32(bytes.subarray(0, CHECKSUM_AT)), CHECKSUM_AT);
  return bytes;
}

/** Gives nothing if the file has no sound header. Rejects with `STORE_VERSION` if a later format wrote it. */
export async function readFileHeader(disk: Disk, name: string): Promise<FileHeader | undefined> {
  await using file = await disk.open(name, "read");
  const bytes = Buffer.alloc(FILE_HEADER_BYTES);
  const length = await file.read(bytes, 0);
  if (!MAGIC.equals(bytes.subarray(0, MAGIC.length))) return undefined;

  // Judged before the checksum, which a later format is free to move.
  const version = bytes.readUInt16BE(VERSION_AT);
  if (version > FORMAT_VERSION) throw tooNew(disk, name, version);

  const kind = KINDS[bytes.readUInt16BE(KIND_AT) - 1];
  if (length < FILE_HEADER_BYTES || kind === undefined) return undefined;
  if (bytes.readUInt32BE(CHECKSUM_AT) !== crc32(bytes.subarray(0, CHECKSUM_AT))) return undefined;
  return {
    kind,
    continues: (bytes.readUInt32BE(FLAGS_AT) & CONTINUES_FLAG) !== 0,
    sequence: Number(bytes.readBigUInt64BE(SEQUENCE_AT)),
    start: Number(bytes.readBigUInt64BE(START_AT)),
    reusedBytes: Number(bytes.readBigUInt64BE(REUSED_AT)),
    salt: bytes.subarray(SALT_AT, SALT_AT + SALT_BYTES),
    previousSalt: bytes.subarray(PREVIOUS_SALT_AT, PREVIOUS_SALT_AT + SALT_BYTES),
  };
}
