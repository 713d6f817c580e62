import { quote } from "../../../message/errors.ts";
import { FieldReader } from "../codec/fields.ts";
import { BODY_FRAME, type Frame, HEADER_FRAME } from "../codec/frames.ts";
import { BASIC_CLASS } from "../codec/methods.ts";
import { visitProperties } from "../codec/properties.ts";
import { ReplyError } from "../codec/reply.ts";
import type { Link } from "../link.ts";
import type { Route } from "../routes.ts";
import { IncomingContent } from "./incoming-content.ts";
import { Instructions } from "./instructions.ts";

const MANDATORY = 1;
const IMMEDIATE = 2;
/** The method's id and an unused field. */
const BEFORE_ADDRESS_BYTES = 6;

export interface Publish {
  readonly route: Route;
  readonly isMandatory: boolean;
  readonly instructions: Instructions;
}

/** Reads the frames of a publish: its method, its header, and as many body frames as that calls for. */
export class PublishReader {
  readonly content: IncomingContent;
  readonly #link: Link;
  #publish: Publish | undefined = undefined;
  #expected: typeof HEADER_FRAME | typeof BODY_FRAME | undefined = undefined;

  constructor(link: Link) {
    this.#link = link;
    this.content = new IncomingContent(link);
  }

  get awaitsContent(): boolean {
    return this.#expected !== undefined;
  }

  /** The one that began last. */
  get publish(): Publish {
    return this.#publish as Publish;
  }

  begin({ bytes, start, end }: Frame): void {
    const reader = new FieldReader(bytes, start + BEFORE_ADDRESS_BYTES, end);
    reader.skip(reader.uint8());
    reader.skip(reader.uint8());
    const route = this.#link.routes.find(bytes, start + BEFORE_ADDRESS_BYTES, reader.at);
    const flags = reader.uint8();
    if (flags & IMMEDIATE) throw new ReplyError("NOT_IMPLEMENTED", "The immediate flag is not supported.");
    this.#publish = { route, isMandatory: (flags & MANDATORY) !== 0, instructions: new Instructions() };
    this.#expected = HEADER_FRAME;
  }

  /** Returns the message, in the stored format, once it is whole. */
  takeContent(frame: Frame): Uint8Array | undefined {
    if (frame.type !== this.#expected) throw this.#unexpected(frame);
    const stored = frame.type === HEADER_FRAME ? this.#takeHeader(frame) : this.content.add(frame);
    this.#expected = stored === undefined ? BODY_FRAME : undefined;
    return stored;
  }

  #takeHeader(frame: Frame): Uint8Array | undefined {
    const { route, instructions } = this.publish;
    const { context, agreement, session } = this.#link;
    const reader = new FieldReader(frame.bytes, frame.start, frame.end);
    if (reader.uint32() >>> 16 !== BASIC_CLASS) {
      throw new ReplyError("UNEXPECTED_FRAME", `A content header must be of class ${BASIC_CLASS}.`);
    }
    const bodyBytes = reader.uint64();
    if (bodyBytes > context.maxMessageBytes) {
      const cause = `message size ${bodyBytes} is larger than the limit of ${context.maxMessageBytes} bytes`;
      throw new ReplyError("PRECONDITION_FAILED", `${cause}, which limits.messageSize sets.`);
    }
    const propertiesStart = reader.at;
    visitProperties(reader, instructions);
    // Where the broker writes the user into every message, a client that passes one on must not be refused for it.
    if (instructions.userId !== undefined && instructions.userId !== agreement.user && !session.access.namesSender) {
      const login = agreement.user === undefined ? "anonymous" : quote(agreement.user);
      throw new ReplyError(
        "PRECONDITION_FAILED",
        `user_id is ${quote(instructions.userId)}, but the login was ${login}.`,
      );
    }
    return this.content.begin(route.address, frame, propertiesStart, bodyBytes);
  }

  #unexpected({ type }: Frame): ReplyError {
    const cause = `A ${frameName(type)} frame came where a ${frameName(this.#expected)} frame was due.`;
    return new ReplyError("UNEXPECTED_FRAME", cause);
  }
}

function frameName(type: number | undefined): string {
  if (type === HEADER_FRAME) return "content header";
  return type === BODY_FRAME ? "body" : "method";
}
