/** Small, because a message that the application keeps holds on to all of it. */
const POOL_BYTES = 8 * 1024;

let pool = new Uint8Array(0);
let usedBytes = 0;

/** Short copies share a buffer, as Node's `Buffer`s do. One for each is slow to allocate and slower to collect. */
export function pooledCopy(bytes: Uint8Array): Uint8Array {
  if (bytes.length > POOL_BYTES / 4) return bytes.slice();
  if (usedBytes + bytes.length > pool.length) {
    pool = new Uint8Array(POOL_BYTES);
    usedBytes = 0;
  }
  const start = usedBytes;
  usedBytes += bytes.length;
  pool.set(bytes, start);
  return pool.subarray(start, usedBytes);
}
