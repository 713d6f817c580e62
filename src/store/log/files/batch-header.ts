import { uint16At, uint32At } from "../../../message/byte-reader.ts";
import { crc32 } from "../crc32.ts";
import { BATCH_HEADER_BYTES } from "../log.ts";
import { SALT_BYTES } from "./file-header.ts";

// A batch starts with its segment's salt: the mark by which it is found again after a damaged stretch.
// Each checksum covers what follows it, one to the end of the batch and the other to the end of the header.
const BATCH_CHECKSUM_AT = 8;
const HEADER_CHECKSUM_AT = 12;
const LENGTH_AT = 16;
const NUMBER_AT = 20;
const OLDEST_AT = 26;

export interface BatchFacts {
  /** Counts the batches, from 1. */
  readonly number: number;
  /** The start of the log: the sequence number of the oldest segment that is still needed. */
  readonly oldestSequence: number;
}

// Here `position` is always a place in the segment's file, and `at` a place in the bytes at hand.

export function writeBatchHeader(batch: Uint8Array, salt: Uint8Array, position: number, facts: BatchFacts): void {
  batch.set(salt);
  writeUint(batch, LENGTH_AT, 4, batch.length);
  writeUint(batch, NUMBER_AT, 6, facts.number);
  writeUint(batch, OLDEST_AT, 6, facts.oldestSequence);
  const seed = checksumSeed(batch, 0, position);
  writeUint(batch, HEADER_CHECKSUM_AT, 4, crc32(batch.subarray(LENGTH_AT, BATCH_HEADER_BYTES), seed));
  writeUint(batch, BATCH_CHECKSUM_AT, 4, crc32(batch.subarray(HEADER_CHECKSUM_AT), seed));
}

export function readBatchFacts(bytes: Uint8Array, at: number): BatchFacts {
  return { number: uint48At(bytes, at + NUMBER_AT), oldestSequence: uint48At(bytes, at + OLDEST_AT) };
}

export function statedLength(bytes: Uint8Array, at: number): number {
  return uint32At(bytes, at + LENGTH_AT);
}

/** The length of the batch at `at`, or 0 unless all of it is there and sound. */
export function goodBatchLength(bytes: Uint8Array, at: number, position: number, salt: Uint8Array): number {
  if (at + BATCH_HEADER_BYTES > bytes.length || !hasSalt(bytes, at, salt)) return 0;
  const length = statedLength(bytes, at);
  if (length < BATCH_HEADER_BYTES || at + length > bytes.length) return 0;
  const checksum = crc32(bytes.subarray(at + HEADER_CHECKSUM_AT, at + length), checksumSeed(bytes, at, position));
  return checksum === uint32At(bytes, at + BATCH_CHECKSUM_AT) ? length : 0;
}

/** Whether a sound header lies at `at`, whatever became of its batch. With no salt given, any segment's will do. */
export function isGoodHeader(bytes: Uint8Array, at: number, position: number, salt?: Uint8Array): boolean {
  if (at + BATCH_HEADER_BYTES > bytes.length || (salt && !hasSalt(bytes, at, salt))) return false;
  if (statedLength(bytes, at) < BATCH_HEADER_BYTES) return false;
  const checksum = crc32(bytes.subarray(at + LENGTH_AT, at + BATCH_HEADER_BYTES), checksumSeed(bytes, at, position));
  return checksum === uint32At(bytes, at + HEADER_CHECKSUM_AT);
}

/** Half of the salt is enough to show that a batch of this segment was begun here. */
export function hasTraceOfSalt(bytes: Uint8Array, salt: Uint8Array): boolean {
  return [0, 4].some((at) => at + 4 <= bytes.length && uint32At(bytes, at) === uint32At(salt, at));
}

function hasSalt(bytes: Uint8Array, at: number, salt: Uint8Array): boolean {
  for (let index = 0; index < SALT_BYTES; index++) if (bytes[at + index] !== salt[index]) return false;
  return true;
}

// With the position in it, a copy of a batch (inside a message, say) is not taken for a batch.
function checksumSeed(bytes: Uint8Array, at: number, position: number): number {
  return (uint32At(bytes, at) ^ uint32At(bytes, at + 4) ^ position) >>> 0;
}

function uint48At(bytes: Uint8Array, at: number): number {
  return uint16At(bytes, at) * 2 ** 32 + uint32At(bytes, at + 2);
}

function writeUint(bytes: Uint8Array, at: number, width: number, value: number): void {
  let rest = value;
  for (let index = at + width - 1; index >= at; index--) {
    bytes[index] = rest % 256;
    rest = Math.floor(rest / 256);
  }
}
