import { crc32 } from "node:zlib";

/** Ties the bytes to the numbers beside them in their row, so that they pass nowhere else. */
export function checksumOf(bytes: Uint8Array, ...numbers: readonly (number | string)[]): string {
  const ofNumbers = crc32(numbers.join(" "));
  return String(bytes.length === 0 ? ofNumbers : crc32(bytes, ofNumbers));
}
