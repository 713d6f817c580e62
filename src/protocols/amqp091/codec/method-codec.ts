import { uint32At } from "../../../message/byte-reader.ts";
import type { ByteWriter } from "../../../message/byte-writer.ts";
import { FieldReader, writeShortText, writeSized, writeUint64 } from "./fields.ts";
import { beginFrame, endFrame, type Frame, METHOD_FRAME } from "./frames.ts";
import { type ArgumentsOf, type FieldTypes, METHODS, type Method, type MethodName } from "./methods.ts";
import { ReplyError } from "./reply.ts";
import { readTable } from "./table-reader.ts";
import { writeEntries } from "./table-writer.ts";

type WholeType = Exclude<keyof FieldTypes, "bit">;

interface FieldCodec<T> {
  read(reader: FieldReader): T;
  write(out: ByteWriter, value: T | undefined): void;
}

// What is read is copied, because the core keeps arguments.
const FIELD_CODECS: { readonly [Type in WholeType]: FieldCodec<FieldTypes[Type]> } = {
  octet: { read: (reader) => reader.uint8(), write: (out, value = 0) => out.uint8(value) },
  short: { read: (reader) => reader.uint16(), write: (out, value = 0) => out.uint16(value) },
  long: { read: (reader) => reader.uint32(), write: (out, value = 0) => out.uint32(value) },
  longlong: { read: (reader) => reader.uint64(), write: (out, value = 0) => writeUint64(out, value) },
  shortstr: { read: (reader) => reader.shortText(), write: (out, value = "") => writeShortText(out, value) },
  longstr: { read: copySized, write: (out, value) => writeSized(out, () => value && out.bytes(value)) },
  table: {
    read: (reader) => readTable(new FieldReader(copySized(reader))),
    write: (out, value) => writeSized(out, () => writeEntries(out, value ?? [])),
  },
};

function copySized(reader: FieldReader): Uint8Array {
  return new Uint8Array(reader.take(reader.uint32()));
}

interface Layout {
  readonly name: string;
  readonly fields: readonly (readonly [name: string, type: keyof FieldTypes])[];
}

const LAYOUTS = new Map<number, Layout>(
  Object.entries(METHODS).map(([name, { id, fields }]) => [id, { name, fields: Object.entries(fields) }]),
);

/** 0 for a frame that is no method. */
export function methodIdOf({ type, bytes, start, end }: Frame): number {
  return type === METHOD_FRAME && end - start >= 4 ? uint32At(bytes, start) : 0;
}

export function readMethod({ bytes, start, end }: Frame): Method {
  const reader = new FieldReader(bytes, start, end);
  const id = reader.uint32();
  const layout = LAYOUTS.get(id);
  if (layout === undefined) {
    throw new ReplyError("NOT_IMPLEMENTED", `This broker has no method ${id & 0xffff} in class ${id >>> 16}.`);
  }
  const method: Record<string, unknown> = { name: layout.name };
  // Bits that follow each other share an octet, and no method has more than eight.
  let bits = 0;
  let bitIndex = 0;
  for (const [field, type] of layout.fields) {
    if (type === "bit") {
      if (bitIndex === 0) bits = reader.uint8();
      method[field] = (bits & (1 << bitIndex++)) !== 0;
    } else {
      bitIndex = 0;
      method[field] = FIELD_CODECS[type].read(reader);
    }
  }
  return method as Method;
}

/** Writes a whole frame. A field that is not given is zero or empty. */
export function writeMethod<Name extends MethodName>(
  out: ByteWriter,
  channel: number,
  name: Name,
  values: Partial<ArgumentsOf<Name>> = {},
): void {
  const { id } = METHODS[name];
  const start = beginFrame(out, METHOD_FRAME, channel);
  out.uint32(id);
  let bitIndex = 0;
  for (const [field, type] of (LAYOUTS.get(id) as Layout).fields) {
    const value = (values as Record<string, unknown>)[field];
    if (type === "bit") {
      if (bitIndex === 0) out.uint8(0);
      if (value) out.buffer[out.length - 1] = (out.buffer[out.length - 1] as number) | (1 << bitIndex);
      bitIndex++;
    } else {
      bitIndex = 0;
      (FIELD_CODECS[type] as FieldCodec<unknown>).write(out, value);
    }
  }
  endFrame(out, start);
}

/** The fields of `connection.close` and `channel.close`. Clients classify an error by the method that caused it. */
export function closeArguments(error: ReplyError, causeId: number): ArgumentsOf<"channel.close"> {
  return { replyCode: error.replyCode, replyText: error.message, classId: causeId >>> 16, methodId: causeId & 0xffff };
}
