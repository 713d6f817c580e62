import { BrokerError, quote } from "../../../message/errors.ts";
import { BACKSLASH, COLON, CR, isEscape, LF, NUL, SPACE } from "./escaping.ts";
import { type Frame, protocolError } from "./frame.ts";
import { COMMANDS, KNOWN_HEADERS } from "./names.ts";
import { findSpecial } from "./words.ts";

export interface FrameLimits {
  /** The command and the headers together. */
  readonly headBytes: number;
  readonly headers: number;
  readonly bodyBytes: number;
  /** The default is those of a client. */
  readonly commands?: typeof COMMANDS;
}

export const INCOMPLETE = -1;

/** Reads a frame's command and headers, and can go on from the last whole line when more bytes have come. */
export class HeadParser {
  readonly #frame: Frame;
  #lineStart = 0;
  #allowsCrlf = false;
  // A bad line is reported only after the others at hand, so that the ERROR can name the frame's receipt.
  #fault: BrokerError | undefined = undefined;

  constructor(frame: Frame) {
    this.#frame = frame;
  }

  begin(start: number): void {
    this.#frame.start = start;
    this.#frame.lineCount = 0;
    this.#lineStart = start;
  }

  /** Returns where the body starts, or `INCOMPLETE`. */
  parse(available: number, limits: FrameLimits): number {
    const frame = this.#frame;
    const { bytes, view } = frame;
    const end = Math.min(available, frame.start + limits.headBytes);
    let start = this.#lineStart;
    let colon = -1;
    let specials = 0;
    for (let at = start; ; at++) {
      at = findSpecial(view, at, end);
      if (at === end) break;
      const byte = bytes[at];
      if (byte === COLON && colon < 0) {
        colon = at;
      } else if (byte === LF) {
        const hasCr = specials > 0 && bytes[at - 1] === CR;
        if (start === frame.start) {
          this.#readCommand(start, hasCr ? at - 1 : at, hasCr, limits);
        } else {
          const stripped = hasCr && this.#allowsCrlf ? 1 : 0;
          if (at - stripped === start) return this.#finish(at + 1);
          if (frame.lineCount === limits.headers) throw tooLarge(`more than ${limits.headers} headers`);
          this.#readHeader(start, colon, at - stripped, specials > stripped);
        }
        start = at + 1;
        colon = -1;
        specials = 0;
      } else if (byte === NUL) {
        throw this.#fault ?? protocolError("The frame ended before the blank line that must follow its headers.");
      } else {
        specials++;
      }
    }
    this.#lineStart = start;
    if (this.#fault === undefined) this.checkLength(available, limits);
    return this.#finish(INCOMPLETE);
  }

  /** For a head that goes on beyond `available`. */
  checkLength(available: number, limits: FrameLimits): void {
    if (available - this.#frame.start >= limits.headBytes) throw tooLarge(`over ${limits.headBytes} bytes of headers`);
  }

  #finish(result: number): number {
    if (this.#fault !== undefined) throw this.#fault;
    return result;
  }

  #readCommand(start: number, end: number, hasCr: boolean, { commands = COMMANDS }: FrameLimits): void {
    // Before 1.2 a CR is part of the value, except from a client that ends every line so, such as telnet.
    this.#allowsCrlf = hasCr || this.#frame.version === "1.2";
    const command = commands.find(this.#frame.view, start, end);
    if (command === undefined) this.#complain(start, end, "is not a STOMP command");
    else this.#frame.command = command;
  }

  #readHeader(start: number, colon: number, end: number, hasSpecials: boolean): void {
    const frame = this.#frame;
    const { bytes } = frame;
    if (colon <= start) {
      this.#complain(start, end, "is not a header, which is a name, a colon and a value");
      return;
    }
    let valueStart = colon + 1;
    // The 1.0 specification itself writes a space after the colon.
    if (frame.version === "1.0") while (valueStart < end && bytes[valueStart] === SPACE) valueStart++;
    const known = KNOWN_HEADERS.find(frame.view, start, colon);
    const line = frame.addLine(known);
    line.start = start;
    line.nameEnd = colon;
    line.valueStart = valueStart;
    line.end = end;
    line.isCanonical =
      (!hasSpecials || this.#checkSpecials(start, colon, end)) &&
      valueStart === colon + 1 &&
      (known !== undefined || (isVisible(bytes[start] as number) && isVisible(bytes[colon - 1] as number)));
  }

  /** Checks the escapes, and says whether STOMP 1.2 would write the line in the same way. */
  #checkSpecials(start: number, colon: number, end: number): boolean {
    const { bytes, version } = this.#frame;
    if (version === "1.0") return false;
    let isCanonical = true;
    for (let at = start; at < end; at++) {
      const byte = bytes[at];
      if (byte === CR || (byte === COLON && at > colon) || (byte === BACKSLASH && at < colon)) isCanonical = false;
      if (byte === BACKSLASH && !isEscape(bytes[++at], version)) {
        this.#complain(start, end, `has an escape that STOMP ${version} does not define; a backslash is written twice`);
        return false;
      }
    }
    return isCanonical;
  }

  #complain(start: number, end: number, complaint: string): void {
    this.#fault ??= protocolError(`${quote(this.#frame.bytes.toString("utf8", start, end))} ${complaint}.`);
  }
}

function isVisible(byte: number): boolean {
  return byte > SPACE && byte < 0x7f;
}

function tooLarge(what: string): BrokerError {
  return new BrokerError("LIMIT_EXCEEDED", `The frame has ${what}, which is the limit.`);
}
