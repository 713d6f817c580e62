import { crc32 } from "../crc32.ts";

/** Ties the bytes to the numbers beside them in their row, so that they pass nowhere else. */
export function checksumOf(bytes: Uint8Array, ...numbers: readonly (number | string)[]): string {
  return String(crc32(bytes, crc32(numbers.join(" "))));
}
