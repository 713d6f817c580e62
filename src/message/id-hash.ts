// The trace finds a sender's ids by their hashes (FNV-1a), so that no send has to decode or keep one.
// An id is hashed as its protocol wrote it, and a search tries each way of writing it.
import { fromHex, idFromString } from "./ids.ts";
import { encodeText } from "./text.ts";
import { isTagged } from "./value.ts";

/** Stands for a message that has no such id. */
export const NO_ID = 0;

const START = 0x811c9dc5 | 0;
const PRIME = 0x01000193;
const TAGS = ["ID:", "ID:AMQP_NO_PREFIX:", "ID:AMQP_STRING:", "ID:AMQP_UUID:", "ID:AMQP_ULONG:"];

/** With `before`, the hash of what came before, it goes on from there. */
export function hashId(bytes: Uint8Array, start = 0, end = bytes.length, before = START): number {
  let hash = before;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ (bytes[at] as number), PRIME);
  return hash;
}

export function hashIdText(text: string): number {
  return hashId(encodeText(text));
}

/** As `hashId` of the decimal digits of a whole number. */
export function hashIdNumber(number: number, before = START): number {
  const rest = Math.floor(number / 10);
  const hash = rest > 0 ? hashIdNumber(rest, before) : before;
  return Math.imul(hash ^ (0x30 + (number - rest * 10)), PRIME);
}

/** The hashes that the id may have, as an application on any protocol shows it. */
export function hashesOfId(written: string): Set<number> {
  const id = idFromString(written);
  const plain = typeof id === "string" ? id : isTagged(id) ? String(id.value) : written;
  const spellings = [written, plain, plain.replace(/^ID:/, ""), ...TAGS.map((tag) => tag + plain)];
  const hashes = new Set(spellings.map(hashIdText));
  if (id instanceof Uint8Array) hashes.add(hashId(id));
  const uuid = idFromString(`ID:AMQP_UUID:${plain}`);
  if (isTagged(uuid)) hashes.add(hashId(fromHex(plain.replaceAll("-", ""))));
  hashes.delete(NO_ID);
  return hashes;
}
