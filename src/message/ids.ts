import { isTagged, type Value } from "./value.ts";

// The forms are those of the AMQP JMS mapping, so an id reads the same here as in a Qpid JMS application.
const TAGGED = /^ID:AMQP_(UUID|ULONG|BINARY|STRING|NO_PREFIX):(.*)$/s;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const NOT_HEX = /[^\da-f]/i;
const MAX_ULONG = 2n ** 64n - 1n;

/** JMSMessageID, which always starts with `ID:`; `undefined` for a value of a type that no id has. */
export function messageIdToString(id: Value | undefined): string | undefined {
  if (typeof id === "string" && !id.startsWith("ID:")) return `ID:AMQP_NO_PREFIX:${id}`;
  return correlationIdToString(id);
}

/** JMSCorrelationID, where an application's own string stays as it is. */
export function correlationIdToString(id: Value | undefined): string | undefined {
  if (typeof id === "string") return TAGGED.test(id) ? `ID:AMQP_STRING:${id}` : id;
  if (id instanceof Uint8Array) return `ID:AMQP_BINARY:${toHex(id)}`;
  if (!isTagged(id)) return undefined;
  if (id.type === "uuid") return `ID:AMQP_UUID:${id.value}`;
  if (id.type === "ulong") return `ID:AMQP_ULONG:${id.value}`;
  return undefined;
}

/** Reverses either of the above. Text that is not in one of their forms is a string id. */
export function idFromString(text: string): Value {
  const [, tag, rest = ""] = TAGGED.exec(text) ?? [];
  if (tag === "STRING" || tag === "NO_PREFIX") return rest;
  if (tag === "UUID" && UUID.test(rest)) return { type: "uuid", value: rest.toLowerCase() };
  if (tag === "ULONG" && /^\d{1,20}$/.test(rest) && BigInt(rest) <= MAX_ULONG) {
    return { type: "ulong", value: BigInt(rest) };
  }
  if (tag === "BINARY" && rest.length % 2 === 0 && !NOT_HEX.test(rest)) return fromHex(rest);
  return text;
}

/** In upper case. */
export function toHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0"))
    .join("")
    .toUpperCase();
}

export function fromHex(hex: string): Uint8Array {
  return Uint8Array.from({ length: hex.length / 2 }, (_, at) => Number.parseInt(hex.slice(at * 2, at * 2 + 2), 16));
}
