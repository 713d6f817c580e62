import { createRequire } from "node:module";

type Library = typeof import("@node-rs/crc32");

// Loaded on first use, so that a broker in memory, as in tests, starts without it.
let library: Library | undefined;

/** The CRC-32 of zlib, from a library that works it out in half the time of Node 20's own, and a quarter of Node 26's. */
export function crc32(bytes: Uint8Array | string, seed = 0): number {
  library ??= createRequire(import.meta.url)("@node-rs/crc32") as Library;
  return library.crc32(bytes, seed);
}
