import { promisify } from "node:util";
import { constants, deflateRaw, inflateRaw } from "node:zlib";
import { MAX_BLOB_CHUNK_BYTES } from "../blobs.ts";
import { crc32 } from "../crc32.ts";

export const CHUNK_HEADER_BYTES = 12;
const STORED_LENGTH_AT = 4;
const LENGTH_AT = 8;
const CHECKSUM_AT = 0;

// Every read of a compressed chunk costs an inflation, which a smaller gain does not pay for.
const MAX_COMPRESSED_SHARE = 0.9;

const deflate = promisify(deflateRaw);
const inflate = promisify(inflateRaw);

/** What a chunk's checksum ties it to, so that it passes nowhere else. */
export interface ChunkPlace {
  /** Holds the blob's id and its random salt. */
  readonly fileHeader: Uint8Array;
  readonly position: number;
}

/** A chunk is compressed if it is stored shorter than it is. One with no bytes marks the end of the blob. */
export function encodeChunkHeader(place: ChunkPlace, stored: Uint8Array, length: number): Buffer {
  const header = Buffer.alloc(CHUNK_HEADER_BYTES);
  header.writeUInt32BE(stored.length, STORED_LENGTH_AT);
  header.writeUInt32BE(length, LENGTH_AT);
  header.writeUInt32BE(checksum(place, header, stored), CHECKSUM_AT);
  return header;
}

/** Gives nothing for lengths that no chunk can have. */
export function readChunkLengths(header: Buffer): { storedLength: number; length: number } | undefined {
  const storedLength = header.readUInt32BE(STORED_LENGTH_AT);
  const length = header.readUInt32BE(LENGTH_AT);
  return storedLength <= length && length <= MAX_BLOB_CHUNK_BYTES ? { storedLength, length } : undefined;
}

export function isGoodChunk(place: ChunkPlace, header: Buffer, stored: Uint8Array): boolean {
  return header.readUInt32BE(CHECKSUM_AT) === checksum(place, header, stored);
}

/** Gives the chunk itself where compression does not help. */
export async function compressed(chunk: Uint8Array): Promise<Uint8Array> {
  const deflated = await deflate(chunk, { level: constants.Z_BEST_SPEED, chunkSize: roomFor(chunk.length) });
  return deflated.length < chunk.length * MAX_COMPRESSED_SHARE ? deflated : chunk;
}

/** Gives nothing unless the bytes inflate to just that length. */
export async function inflated(stored: Uint8Array, length: number): Promise<Uint8Array | undefined> {
  const chunk = await inflate(stored, { maxOutputLength: length, chunkSize: roomFor(length) }).catch(() => undefined);
  return chunk?.length === length ? chunk : undefined;
}

/** With room for all of its output, zlib makes one trip through the thread pool and copies nothing. */
function roomFor(length: number): number {
  return length + 1024;
}

function checksum({ fileHeader, position }: ChunkPlace, header: Buffer, stored: Uint8Array): number {
  const positionBytes = Buffer.alloc(8);
  positionBytes.writeBigUInt64BE(BigInt(position));
  // Without the file header's own checksum, which would cancel out all that comes before it.
  const ofHeaders = crc32(
    Buffer.concat([fileHeader.subarray(0, -4), positionBytes, header.subarray(STORED_LENGTH_AT)]),
  );
  return crc32(stored, ofHeaders);
}
