import { isUtf8 } from "node:buffer";

/** One WebSocket frame on its way to a client. */
export interface Outgoing {
  readonly bytes: Buffer;
  readonly binary: boolean;
  /** Whether it ends its message. */
  readonly fin: boolean;
}

/** Divides what a protocol writes among WebSocket messages. One serves one connection. */
export type Divider = (output: Buffer) => Outgoing[];

/** Clients built on Netty refuse a longer frame unless they are told otherwise. */
const MAX_MESSAGE_BYTES = 0xffff;
const LF = 0x0a;
const NUL = 0;
const CONTENT_LENGTH = "\ncontent-length:";

export function dividerFor(protocol: string): Divider {
  return protocol === "stomp" ? divideStomp() : divideBytes;
}

function divideBytes(output: Buffer): Outgoing[] {
  const messages: Outgoing[] = [];
  for (let at = 0; at < output.length; at += MAX_MESSAGE_BYTES) {
    messages.push({ bytes: output.subarray(at, at + MAX_MESSAGE_BYTES), binary: true, fin: true });
  }
  return messages;
}

/**
 * Many STOMP clients take each message for one frame or heart-beat, and some read only text. A large body comes in
 * several writes, which become the fragments of one message. That is binary, since the type is told before the rest is seen.
 */
function divideStomp(): Divider {
  /** Of a frame under way, how many more bytes come before its NUL is looked for. */
  let countedBytes: number | undefined;
  return (output) => {
    const frames: Outgoing[] = [];
    for (let rest = output; rest.length > 0; ) {
      const isStart = countedBytes === undefined;
      const isBeat = isStart && rest[0] === LF;
      const counted = isBeat ? 0 : (countedBytes ?? countedLength(rest));
      const last = isBeat ? 0 : rest.indexOf(NUL, counted);
      const fin = last >= 0;
      const bytes = fin ? rest.subarray(0, last + 1) : rest;
      frames.push({ bytes, binary: !(isStart && fin && isUtf8(bytes)), fin });
      countedBytes = fin ? undefined : Math.max(0, counted - bytes.length);
      rest = rest.subarray(bytes.length);
    }
    return frames;
  };
}

/** The head, which the broker writes in one go, and as much of the body as `content-length` covers. */
function countedLength(frame: Buffer): number {
  const head = frame.subarray(0, frame.indexOf("\n\n") + 2);
  const header = head.indexOf(CONTENT_LENGTH);
  if (header < 0) return head.length;
  const start = header + CONTENT_LENGTH.length;
  return head.length + Number(head.toString("latin1", start, head.indexOf(LF, start)));
}
