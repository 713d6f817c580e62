// Java's "modified UTF-8" differs from UTF-8 in two ways: NUL is C0 80, and a character beyond U+FFFF is its two
// surrogates, of three bytes each.
import { ByteWriter } from "../../../message/byte-writer.ts";
import { decodeText, encodeText } from "../../../message/text.ts";

const NUL_LEAD = 0xc0;
const SURROGATE_LEAD = 0xed;
const FOUR_BYTE_LEAD = 0xf0;
const REPLACEMENT = encodeText("\ufffd");
const NO_BYTES = new Uint8Array(0);

/** Writes the whole characters of `source` in the other encoding, and returns how many bytes those were. */
type Recode = (source: Uint8Array, out: ByteWriter, isLast: boolean) => number;

export function decodeJavaText(bytes: Uint8Array): string {
  return decodeText(Recoder.toUtf8().next(bytes, true));
}

export function encodeJavaText(text: string): Uint8Array {
  return Recoder.toJava().next(encodeText(text), true);
}

/** Whether Java can read it. A client that cannot drops its connection. */
export function isJavaText(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; ) {
    const lead = bytes[at++] as number;
    if (lead < 0x80) continue;
    if (lead < NUL_LEAD || lead >= FOUR_BYTE_LEAD) return false;
    const characterEnd = at + (lead < 0xe0 ? 1 : 2);
    if (characterEnd > end) return false;
    while (at < characterEnd) if (((bytes[at++] as number) & 0xc0) !== 0x80) return false;
  }
  return true;
}

/** How many more bytes this UTF-8 takes in Java's form. */
export function growthInJava(utf8: Uint8Array): number {
  let growth = 0;
  for (let at = 0; at < utf8.length; at++) {
    const byte = utf8[at] as number;
    if (byte === 0) growth += 1;
    else if (byte >= FOUR_BYTE_LEAD) growth += 2;
  }
  return growth;
}

/** Converts text that comes in pieces, which may end within a character. */
export class Recoder {
  readonly #differs: (bytes: Uint8Array) => boolean;
  readonly #recode: Recode;
  #unfinished: Uint8Array = NO_BYTES;

  static toUtf8(): Recoder {
    return new Recoder((bytes) => bytes.includes(NUL_LEAD) || bytes.includes(SURROGATE_LEAD), javaToUtf8);
  }

  static toJava(): Recoder {
    return new Recoder((bytes) => growthInJava(bytes) > 0, utf8ToJava);
  }

  private constructor(differs: (bytes: Uint8Array) => boolean, recode: Recode) {
    this.#differs = differs;
    this.#recode = recode;
  }

  /** The result may be the piece itself. */
  next(piece: Uint8Array, isLast: boolean): Uint8Array {
    const source = this.#unfinished.length === 0 ? piece : Buffer.concat([this.#unfinished, piece]);
    if (!this.#differs(source)) return source;
    const out = new ByteWriter();
    out.reserve(source.length);
    this.#unfinished = new Uint8Array(source.subarray(this.#recode(source, out, isLast)));
    return out.written();
  }
}

const javaToUtf8: Recode = (source, out, isLast) => {
  let at = 0;
  while (at < source.length) {
    const lead = source[at] as number;
    if (!isLast && (lead === NUL_LEAD || lead === SURROGATE_LEAD) && at + 6 > source.length) break;
    const unit = lead === SURROGATE_LEAD ? surrogateAt(source, at) : 0;
    if (lead === NUL_LEAD && source[at + 1] === 0x80) {
      out.uint8(0);
      at += 2;
    } else if (unit === 0) {
      out.uint8(lead);
      at += 1;
    } else if (unit < 0xdc00 && surrogateAt(source, at + 3) >= 0xdc00) {
      out.text(String.fromCharCode(unit, surrogateAt(source, at + 3)));
      at += 6;
    } else {
      out.bytes(REPLACEMENT);
      at += 3;
    }
  }
  return at;
};

const utf8ToJava: Recode = (source, out) => {
  let at = 0;
  while (at < source.length) {
    const lead = source[at] as number;
    if (lead < FOUR_BYTE_LEAD) {
      if (lead === 0) out.uint16(0xc080);
      else out.uint8(lead);
      at += 1;
      continue;
    }
    if (at + 4 > source.length) break;
    const point =
      ((lead & 7) << 18) | (low6(source, at + 1) << 12) | (low6(source, at + 2) << 6) | low6(source, at + 3);
    writeSurrogate(out, 0xd800 + ((point - 0x10000) >> 10));
    writeSurrogate(out, 0xdc00 + (point & 0x3ff));
    at += 4;
  }
  return at;
};

/** 0 if there is none. */
function surrogateAt(source: Uint8Array, at: number): number {
  if (at + 3 > source.length || source[at] !== SURROGATE_LEAD || (source[at + 1] as number) < 0xa0) return 0;
  return 0xd000 | (low6(source, at + 1) << 6) | low6(source, at + 2);
}

function writeSurrogate(out: ByteWriter, unit: number): void {
  out.uint8(SURROGATE_LEAD);
  out.uint8(0x80 | ((unit >> 6) & 0x3f));
  out.uint8(0x80 | (unit & 0x3f));
}

function low6(source: Uint8Array, at: number): number {
  return (source[at] as number) & 0x3f;
}
