// Bodies for the protocols that carry only bytes and a content type. docs/conversion.md has the table.
import type { Body } from "./content.ts";
import { valueToJson } from "./plain-value.ts";
import { decodeIfUtf8, encodeText } from "./text.ts";
import type { Value } from "./value.ts";

const JAVA_OBJECT = "application/x-java-serialized-object";
const TEXTUAL = /^(?:text\/.*|application\/(?:json|xml|javascript|yaml|x-ndjson)|.*\+(?:json|xml))$/s;
const CHARSET = /;\s?charset="?([\w-]+)/;
const UTF8_CHARSETS = new Set(["utf-8", "utf8", "us-ascii"]);
const NO_BYTES = new Uint8Array(0);

/** What a sender says of its bytes, where its protocol has a way: MQTT 5's payload format, STOMP's `amq-msg-type`. */
export type DeclaredKind = "text" | "bytes" | undefined;

/** What is asked of a body's bytes. A large body answers from what it saw as it streamed by. */
export interface BodyTraits {
  isUtf8(): boolean;
  hasNul(): boolean;
}

export function isPlainText(body: BodyTraits, contentType: string | undefined, declared?: DeclaredKind): boolean {
  const type = contentType?.toLowerCase() ?? "";
  const charset = CHARSET.exec(type)?.[1] ?? "utf-8";
  if (declared === "bytes" || !UTF8_CHARSETS.has(charset)) return false;
  const [mediaType = ""] = type.split(";", 1);
  const seemsText = declared === "text" || (mediaType === "" ? !body.hasNul() : TEXTUAL.test(mediaType.trim()));
  // Whatever the sender says, bytes that decoding would damage stay bytes.
  return seemsText && body.isUtf8();
}

export function fromPlainBody(bytes: Uint8Array, contentType: string | undefined, declared?: DeclaredKind): Body {
  // Decoding shows whether it is UTF-8.
  const traits = { isUtf8: () => true, hasNul: () => bytes.includes(0) };
  const text = isPlainText(traits, contentType, declared) ? decodeIfUtf8(bytes) : undefined;
  if (text !== undefined) return { kind: "text", text };
  return { kind: contentType === JAVA_OBJECT ? "object" : "bytes", bytes };
}

export interface PlainBody {
  readonly bytes: Uint8Array;
  readonly contentType: string | undefined;
}

export function toPlainBody(body: Body, contentType: string | undefined): PlainBody {
  switch (body.kind) {
    case "empty":
      return { bytes: NO_BYTES, contentType };
    case "text":
      return { bytes: encodeText(body.text ?? ""), contentType: contentType ?? "text/plain;charset=utf-8" };
    case "bytes":
      return { bytes: body.bytes, contentType: contentType ?? "application/octet-stream" };
    case "object":
      return { bytes: body.bytes, contentType: JAVA_OBJECT };
    case "map":
      return json({ type: "map", value: [...body.entries] });
    case "stream":
      return json({ type: "list", value: body.items });
    case "value":
      if (typeof body.value === "string") return toPlainBody({ kind: "text", text: body.value }, contentType);
      if (body.value instanceof Uint8Array) return toPlainBody({ kind: "bytes", bytes: body.value }, contentType);
      return json(body.value);
  }
}

function json(value: Value): PlainBody {
  return { bytes: valueToJson(value), contentType: "application/json" };
}
