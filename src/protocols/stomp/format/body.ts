import type { Body } from "../../../message/content.ts";
import { type BodyTraits, type DeclaredKind, fromPlainBody, isPlainText } from "../../../message/plain-body.ts";

/** STOMP has only bytes, so whether they are text is judged from the headers. */
export function toBody(bytes: Uint8Array, headers: ReadonlyMap<string, string>): Body {
  return fromPlainBody(bytes, headers.get("content-type"), declaredKind(headers));
}

export function isText(body: BodyTraits, headers: ReadonlyMap<string, string>): boolean {
  return isPlainText(body, headers.get("content-type"), declaredKind(headers));
}

function declaredKind(headers: ReadonlyMap<string, string>): DeclaredKind {
  const declared = headers.get("amq-msg-type")?.toLowerCase();
  if (declared === "bytes" || declared === "text") return declared;
  return headers.has("content-length") ? undefined : "text";
}
