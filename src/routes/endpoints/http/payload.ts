import { MIMEType } from "node:util";
import { CONTROL_CHARACTER } from "../../../config/routes/http-faults.ts";
import type { Message } from "../../../message/message.ts";
import { toPlainBody } from "../../../message/plain-body.ts";
import { piecesOf } from "../../content.ts";
import { unfit } from "../../failure.ts";

/** A body to send, with the headers that describe it. It can be read twice: to sign it, and to send it. */
export interface Payload {
  readonly headers: Readonly<Record<string, string>>;
  pieces(): Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
}

export const NO_PAYLOAD: Payload = { headers: {}, pieces: () => [] };

export function payloadOfText(text: string, contentType: string): Payload {
  const bytes = Buffer.from(text);
  return { headers: { "content-type": contentType, "content-length": String(bytes.length) }, pieces: () => [bytes] };
}

export function payloadOf(message: Message): Payload {
  const { body, large, headers: own } = message;
  const { bytes, contentType } = toPlainBody(body, own.contentType);
  const headers: Record<string, string> = { "content-length": String(large?.sizeBytes ?? bytes.length) };
  if (contentType) {
    // Text goes out as UTF-8, whatever it once was.
    const type = body.kind === "text" ? contentType.replace(/charset=(?!"?utf-8)[^;]*/i, "charset=utf-8") : contentType;
    headers["content-type"] = headerValue("content-type", type);
  }
  // AMQP senders also put character sets there, which are no content codings to HTTP.
  if (/^(?:gzip|deflate|br|zstd)$/i.test(own.contentEncoding ?? "")) {
    headers["content-encoding"] = String(own.contentEncoding);
  }
  return { headers, pieces: () => (large === undefined ? [bytes] : piecesOf(message)) };
}

const MAX_HEADER_BYTES = 8192;

/** As UTF-8, in the one-byte characters that Node writes. */
export function headerValue(name: string, text: string): string {
  if (CONTROL_CHARACTER.test(text)) throw unfit(`The header ${name} would have a line break or a control character.`);
  if (Buffer.byteLength(text) > MAX_HEADER_BYTES)
    throw unfit(`The header ${name} would exceed ${MAX_HEADER_BYTES} bytes.`);
  return Buffer.from(text).toString("latin1");
}

export function parseMediaType(contentType: string | undefined): MIMEType | undefined {
  try {
    return new MIMEType(contentType ?? "");
  } catch {
    return undefined;
  }
}
