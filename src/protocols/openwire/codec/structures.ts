// Reads and writes any structure by its layout. Sends, acknowledgements and deliveries have quicker ways of their own.
import { ByteWriter } from "../../../message/byte-writer.ts";
import { MAX_DEPTH, MAX_STRUCTURES, NEWEST_VERSION } from "../limits.ts";
import { type FieldReader, malformed, writeBytes, writeLong, writeString } from "./fields.ts";
import {
  codeOf,
  type Draft,
  type Fields,
  type FieldType,
  type FieldTypes,
  type Kind,
  LAYOUTS,
  type Layout,
  type Structure,
  type Throwable,
} from "./layouts.ts";

const MAGIC_BYTES = 8;
const KINDS = new Map((Object.keys(LAYOUTS) as Kind[]).map((kind) => [codeOf(kind), kind]));
const FAMILIES: Partial<Record<FieldType, readonly Kind[]>> = {
  destination: ["Queue", "Topic", "TempQueue", "TempTopic"],
  transaction: ["LocalTransactionId", "XATransactionId"],
};

/** Reads one command, or part of one. Bytes in what it returns are borrowed from the source. */
export class StructureReader {
  readonly #reader: FieldReader;
  readonly #version: number;
  #depth = 0;
  #count = 0;

  constructor(reader: FieldReader, version = NEWEST_VERSION) {
    this.#reader = reader;
    this.#version = version;
  }

  /** From its type code on. */
  structure(): Structure {
    const code = this.#reader.byte();
    const kind = KINDS.get(code);
    if (kind === undefined) throw malformed(`this broker takes no structure of type ${code}`);
    if (++this.#depth > MAX_DEPTH) throw malformed(`its structures nest more than ${MAX_DEPTH} deep`);
    if (++this.#count > MAX_STRUCTURES) throw malformed(`it has more than ${MAX_STRUCTURES} structures`);
    const structure = this.#fill({ kind }, LAYOUTS[kind][1]);
    this.#depth--;
    return structure as Structure;
  }

  fields<L extends Layout>(layout: L): Fields<L> {
    return this.#fill({}, layout) as Fields<L>;
  }

  field<T extends FieldType>(type: T): FieldTypes[T] {
    return this.#read(type) as FieldTypes[T];
  }

  #fill(target: Record<string, unknown>, layout: Layout): unknown {
    for (const name in layout) target[name] = this.#read(layout[name] as FieldType);
    return target;
  }

  #read(type: FieldType): unknown {
    const reader = this.#reader;
    switch (type) {
      case "bool":
      case "byte":
      case "int":
      case "long":
      case "string":
      case "bytes":
        return reader[type]();
      case "bool since 10":
        return this.#version >= 10 && reader.bool();
      case "string since 10":
        return this.#version >= 10 ? reader.string() : null;
      case "magic":
        return reader.take(MAGIC_BYTES);
      case "throwable":
        return reader.bool() ? { className: reader.string(), message: reader.string() } : null;
      case "array":
        return reader.bool() ? this.#items(reader.uint16()) : null;
      default:
        return reader.bool() ? this.#nested(type) : null;
    }
  }

  #items(count: number): Structure[] {
    const items: Structure[] = [];
    for (let index = 0; index < count; index++) if (this.#reader.bool()) items.push(this.structure());
    return items;
  }

  #nested(type: FieldType): Structure {
    const structure = this.structure();
    if (type === "any" || type === structure.kind || FAMILIES[type]?.includes(structure.kind)) return structure;
    throw malformed(`it has a ${structure.kind} in place of a ${type}`);
  }
}

export function writeFrame(out: ByteWriter, command: Draft, version: number): void {
  const start = out.length;
  out.uint32(0);
  writeStructure(out, command, version);
  out.view.setUint32(start, out.length - start - 4);
}

/** As it is written within another structure. */
export function encodeNested(structure: Draft): Uint8Array {
  const out = new ByteWriter();
  writeField(out, "any", structure, NEWEST_VERSION);
  return out.written().slice();
}

export function writeFields(out: ByteWriter, layout: Layout, fields: object, version: number): void {
  for (const name in layout) {
    writeField(out, layout[name] as FieldType, (fields as Record<string, unknown>)[name] ?? null, version);
  }
}

function writeStructure(out: ByteWriter, structure: Draft, version: number): void {
  const [code, layout] = LAYOUTS[structure.kind];
  out.uint8(code);
  writeFields(out, layout, structure, version);
}

function writeField(out: ByteWriter, type: FieldType, value: unknown, version: number): void {
  if (version < 10 && (type === "bool since 10" || type === "string since 10")) return;
  if (type === "bool" || type === "bool since 10" || type === "byte") out.uint8(Number(value));
  else if (type === "int") out.uint32(Number(value));
  else if (type === "long") writeLong(out, Number(value));
  else if (type === "string" || type === "string since 10") writeString(out, value as string | null);
  else if (type === "bytes") writeBytes(out, value as Uint8Array | null);
  else if (type === "magic") out.bytes(value as Uint8Array);
  else if (value === null) out.uint8(0);
  else writePresent(out, type, value, version);
}

function writePresent(out: ByteWriter, type: FieldType, value: unknown, version: number): void {
  out.uint8(1);
  if (type === "throwable") {
    writeString(out, (value as Throwable).className);
    writeString(out, (value as Throwable).message);
  } else if (type === "array") {
    out.uint16((value as Draft[]).length);
    for (const item of value as Draft[]) writeField(out, "any", item, version);
  } else {
    writeStructure(out, value as Draft, version);
  }
}
