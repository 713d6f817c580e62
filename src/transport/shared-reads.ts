import { Duplex } from "node:stream";

const READ_BYTES = 256 * 1024;

let sharedBuffer: Buffer | undefined;

interface AcceptedSocket {
  readonly encrypted?: boolean;
  readonly _handle?: { useUserBuffer?(buffer: Buffer): void } | null;
  [field: symbol]: unknown;
}

/**
 * Has a socket read into one buffer that all share, in place of emitting "data". Otherwise each read allocates
 * 64 KiB, which costs page faults and drives the collector into full collections.
 *
 * This is `net.Socket`'s own `onread` option, which a server has no way to pass to the sockets that it accepts, so
 * it is switched on afterwards. A stream that is not such a socket is left as it is, and goes on emitting "data".
 */
export function readIntoSharedBuffer(stream: Duplex, received: (chunk: Buffer) => void): boolean {
  const socket = stream as unknown as AcceptedSocket;
  // TLS can hand over data in the middle of a write, while another client's chunk is still in the buffer.
  if (socket.encrypted) return false;
  const fields = Object.getOwnPropertySymbols(stream);
  const bufferField = fields.find((field) => field.description === "kBuffer");
  const callbackField = fields.find((field) => field.description === "kBufferCb");
  if (!bufferField || !callbackField || !socket._handle?.useUserBuffer) return false;

  sharedBuffer ??= Buffer.allocUnsafeSlow(READ_BYTES);
  socket[bufferField] = sharedBuffer;
  socket[callbackField] = (length: number, buffer: Buffer): boolean => {
    const chunk = buffer.subarray(0, length);
    if (stream.isPaused() || stream.readableLength > 0) return stream.push(Buffer.from(chunk));
    received(chunk);
    return true;
  };
  // While paused it reads ahead into copies, as any stream does, and so still sees a client hang up.
  stream.pause = Duplex.prototype.pause;
  socket._handle.useUserBuffer(sharedBuffer);
  return true;
}
