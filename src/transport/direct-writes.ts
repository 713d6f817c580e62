import { writeSync } from "node:fs";
import type { Writable } from "node:stream";

interface PlainSocket {
  readonly encrypted?: boolean;
  readonly _handle?: { readonly fd?: number } | null;
}

/**
 * Gives a plain socket what it will take without waiting, and returns how many bytes that was: none, for any other
 * stream, and on Windows, where a socket has no descriptor.
 *
 * The stream would make the same system call, but with a request object, a callback and a tick around it, which for a
 * confirm cost as much as the call.
 */
export function writeDirectly(stream: Writable, bytes: Uint8Array, length: number): number {
  const { encrypted, _handle: handle } = stream as PlainSocket;
  const descriptor = handle?.fd ?? -1;
  if (encrypted || descriptor < 0 || stream.writableLength > 0) return 0;
  try {
    return writeSync(descriptor, bytes, 0, length);
  } catch {
    // The socket is full or broken. The stream's own write finds out which, and waits or reports it.
    return 0;
  }
}
