// A stored AMQP 0-9-1 message is, with big-endian lengths:
//
//   1 byte + exchange | 1 byte + routing key | 4 bytes + property flags and properties | body
//
// The journal holds these bytes, so the layout never changes. Each part is as a frame carries it, so a delivery is
// three copies and no decoding. A large body is kept apart, and is empty here.

import { uint32At } from "../../../message/byte-reader.ts";
import { ByteWriter } from "../../../message/byte-writer.ts";
import type { ExchangeAddress } from "../../../message/exchange-address.ts";
import type { Value } from "../../../message/value.ts";
import { writeShortText, writeSized } from "../codec/fields.ts";
import { type Properties, readProperties, writeProperties } from "../codec/properties.ts";
import { splitTable } from "../codec/table-reader.ts";
import { writeEntries } from "../codec/table-writer.ts";

export const PROPERTIES_LENGTH_BYTES = 4;

export function endOfAddress(stored: Uint8Array): number {
  const keyAt = 1 + (stored[0] as number);
  return keyAt + 1 + (stored[keyAt] as number);
}

function startOfBody(stored: Uint8Array): number {
  const at = endOfAddress(stored);
  return at + PROPERTIES_LENGTH_BYTES + uint32At(stored, at);
}

export function storedProperties(stored: Uint8Array): Properties {
  return readProperties(stored.subarray(endOfAddress(stored) + PROPERTIES_LENGTH_BYTES, startOfBody(stored)));
}

export function storedBody(stored: Uint8Array): Uint8Array {
  return stored.subarray(startOfBody(stored));
}

export function store({ exchange, key }: ExchangeAddress, properties: Properties, body: Uint8Array): Uint8Array {
  const head = new ByteWriter();
  writeShortText(head, exchange);
  writeShortText(head, key);
  return finish(head, properties, body);
}

export function withProperties(stored: Uint8Array, properties: Properties): Uint8Array {
  const head = new ByteWriter();
  head.bytes(stored.subarray(0, endOfAddress(stored)));
  return finish(head, properties, storedBody(stored));
}

function finish(head: ByteWriter, properties: Properties, body: Uint8Array): Uint8Array {
  writeSized(head, () => writeProperties(head, properties));
  const stored = new Uint8Array(head.length + body.length);
  stored.set(head.written());
  stored.set(body, head.length);
  return stored;
}

/** The headers with these set, or removed where `undefined`. The others keep their bytes. */
export function changeHeaders(
  headers: Uint8Array | undefined,
  changes: ReadonlyMap<string, Value | undefined>,
): Uint8Array | undefined {
  const out = new ByteWriter();
  for (const [name, entry] of headers ? splitTable(headers) : []) if (!changes.has(name)) out.bytes(entry);
  writeEntries(out, changes);
  return headers === undefined && out.length === 0 ? undefined : out.written();
}
