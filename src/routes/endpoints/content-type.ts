import type { Message } from "../../message/message.ts";
import { toPlainBody } from "../../message/plain-body.ts";

/** The type of the bytes that `piecesOf` gives. */
export function contentTypeOf({ body, headers, large }: Message): string | undefined {
  const kind = large?.kind ?? body.kind;
  if (kind === "text") return headers.contentType ?? "text/plain;charset=utf-8";
  return large === undefined ? toPlainBody(body, headers.contentType).contentType : headers.contentType;
}
