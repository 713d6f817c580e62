import { viewOf } from "../../../message/byte-reader.ts";
import { BrokerError, quote } from "../../../message/errors.ts";
import { unescapeHeader, type Version } from "./escaping.ts";
import { type Command, KNOWN_HEADER_COUNT, type KnownHeader } from "./names.ts";

const ZERO = 0x30;
// More would not be exact in a number.
const MAX_DIGITS = 15;
const NO_BYTES = Buffer.alloc(0);
const NO_VIEW = viewOf(NO_BYTES);

/** Where one header lies in its frame's bytes. */
export class HeaderLine {
  start = 0;
  nameEnd = 0;
  valueStart = 0;
  end = 0;
  known: KnownHeader | undefined = undefined;
  /** Its bytes are just what STOMP 1.2 would write, and its name is beyond suspicion. */
  isCanonical = true;
}

/** A view of a client's frame in the bytes that it came in. The decoder uses one for every frame. */
export class Frame {
  bytes: Buffer = NO_BYTES;
  view: DataView = NO_VIEW;
  version: Version = "1.0";
  command: Command = "CONNECT";
  start = 0;
  bodyStart = 0;
  bodyEnd = 0;
  /** Only the first `lineCount` are this frame's. */
  readonly lines: HeaderLine[] = [];
  lineCount = 0;
  // Asking a Buffer for these is slow enough to be worth remembering them.
  #memory: ArrayBufferLike = NO_BYTES.buffer;
  #offset = 0;
  // Never cleared: an entry counts only if the line that it points to agrees.
  readonly #firstLine = new Uint16Array(KNOWN_HEADER_COUNT);

  use(bytes: Buffer): void {
    if (bytes === this.bytes) return;
    this.bytes = bytes;
    this.view = bytes === NO_BYTES ? NO_VIEW : viewOf(bytes);
    this.#memory = bytes.buffer;
    this.#offset = bytes.byteOffset;
  }

  /** Not a copy. */
  range(start: number, end: number): Uint8Array {
    return new Uint8Array(this.#memory, this.#offset + start, end - start);
  }

  addLine(known: KnownHeader | undefined): HeaderLine {
    if (known !== undefined && this.find(known) === undefined) this.#firstLine[known.index] = this.lineCount;
    if (this.lineCount === this.lines.length) this.lines.push(new HeaderLine());
    const line = this.lines[this.lineCount++] as HeaderLine;
    line.known = known;
    return line;
  }

  /** Lets go of the read buffer. */
  release(): void {
    this.use(NO_BYTES);
    this.lineCount = 0;
  }

  /** Of a repeated header, only the first counts. */
  find(header: KnownHeader): HeaderLine | undefined {
    const index = this.#firstLine[header.index] as number;
    if (index >= this.lineCount) return undefined;
    const line = this.lines[index] as HeaderLine;
    return line.known === header ? line : undefined;
  }

  require(header: KnownHeader): HeaderLine {
    const line = this.find(header);
    if (line === undefined) throw missingHeader(this.command, header.name);
    return line;
  }

  get(header: KnownHeader): string | undefined {
    const line = this.find(header);
    return line && this.value(line);
  }

  name(line: HeaderLine): string {
    return this.#text(line.start, line.nameEnd);
  }

  value(line: HeaderLine): string {
    return this.#text(line.valueStart, line.end);
  }

  /** The number written from `start` to `end`, or -1 unless that is nothing but digits. */
  digits(start: number, end: number): number {
    if (start === end || end - start > MAX_DIGITS) return -1;
    const { bytes } = this;
    let value = 0;
    for (let at = start; at < end; at++) {
      const digit = (bytes[at] as number) - ZERO;
      if (digit < 0 || digit > 9) return -1;
      value = value * 10 + digit;
    }
    return value;
  }

  /** All of them as strings, for the rarer frames. */
  headers(): Map<string, string> {
    const headers = new Map<string, string>();
    for (const line of this.lines.slice(0, this.lineCount)) {
      const name = this.name(line);
      if (!headers.has(name)) headers.set(name, this.value(line));
    }
    return headers;
  }

  #text(start: number, end: number): string {
    const text = this.bytes.toString("utf8", start, end);
    return this.version === "1.0" ? text : unescapeHeader(text);
  }
}

export function protocolError(message: string): BrokerError {
  return new BrokerError("PROTOCOL_ERROR", message);
}

export function missingHeader(command: Command, name: string): BrokerError {
  return protocolError(`${command} needs the header ${name}.`);
}

export function badHeader(name: string, value: string, expected: string): BrokerError {
  return protocolError(`The header ${name} must be ${expected}, not ${quote(value)}.`);
}

/** Takes Python's `True` too. */
export function parseBoolean(name: string, value: string): boolean {
  const word = value.trim().toLowerCase();
  if (word === "true" || word === "1") return true;
  if (word === "false" || word === "0") return false;
  throw badHeader(name, value, "true or false");
}
