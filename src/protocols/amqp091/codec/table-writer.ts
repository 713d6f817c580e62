import type { ByteWriter } from "../../../message/byte-writer.ts";
import { valueToText } from "../../../message/plain-value.ts";
import { isTagged, type TaggedValue, type Value } from "../../../message/value.ts";
import { asShortBytes, writeSized } from "./fields.ts";
import { MAX_NESTING } from "./table-reader.ts";

/** Writes a table's entries, without its length. One whose name is too long, or has no value, is left out. */
export function writeEntries(out: ByteWriter, entries: Iterable<readonly [Value, Value | undefined]>, depth = 0): void {
  for (const [key, value] of entries) {
    const name = asShortBytes(valueToText(key));
    if (name === undefined || value === undefined) continue;
    out.uint8(name.length);
    out.bytes(name);
    writeValue(out, value, depth);
  }
}

function writeValue(out: ByteWriter, value: Value, depth: number): void {
  if (isTagged(value)) {
    writeTagged(out, value, depth);
  } else if (value === null) {
    writeTag(out, "V");
  } else if (typeof value === "boolean") {
    writeTag(out, "t").uint8(value ? 1 : 0);
  } else if (typeof value === "string") {
    writeSized(writeTag(out, "S"), () => out.text(value));
  } else {
    writeSized(writeTag(out, "x"), () => out.bytes(value));
  }
}

// Clients disagree on the tags of narrow and unsigned integers, so those are widened to tags that all read alike.
function writeTagged(out: ByteWriter, tagged: TaggedValue, depth: number): void {
  switch (tagged.type) {
    case "byte":
    case "ubyte":
    case "short":
    case "ushort":
    case "int":
      writeTag(out, "I").uint32(tagged.value);
      break;
    case "uint":
    case "long":
    case "ulong":
      if (tagged.value < 2n ** 63n) writeLong(writeTag(out, "l"), BigInt(tagged.value));
      else writeValue(out, String(tagged.value), depth);
      break;
    case "timestamp":
      if (tagged.value >= 0n) writeLong(writeTag(out, "T"), tagged.value / 1000n);
      else writeLong(writeTag(out, "l"), tagged.value);
      break;
    case "float":
      writeTag(out, "f").uint32(0);
      out.view.setFloat32(out.length - 4, tagged.value);
      break;
    case "double":
      writeTag(out, "d").float64(tagged.value);
      break;
    case "map":
      if (depth === MAX_NESTING) writeTag(out, "V");
      else writeSized(writeTag(out, "F"), () => writeEntries(out, tagged.value, depth + 1));
      break;
    case "list":
    case "array":
      if (depth === MAX_NESTING) writeTag(out, "V");
      else writeSized(writeTag(out, "A"), () => writeItems(out, tagged.value, depth + 1));
      break;
    default:
      writeValue(out, tagged.value, depth);
  }
}

function writeItems(out: ByteWriter, items: readonly Value[], depth: number): void {
  for (const item of items) writeValue(out, item, depth);
}

function writeTag(out: ByteWriter, tag: string): ByteWriter {
  out.uint8(tag.charCodeAt(0));
  return out;
}

function writeLong(out: ByteWriter, value: bigint): void {
  out.float64(0);
  out.view.setBigInt64(out.length - 8, value);
}
