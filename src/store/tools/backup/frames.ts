import { BrokerError } from "../../../message/errors.ts";
import { crc32 } from "../../log/crc32.ts";

// The format of a backup, which docs/backup.md describes. None of these numbers may change.
const MAGIC = Buffer.from("POSTBACK");
const VERSION = 1;
const PREAMBLE_BYTES = MAGIC.length + 2;

export const START_FRAME = 1;
export const BATCHES_FRAME = 2;
export const BODY_FRAME = 3;
export const PIECE_FRAME = 4;
export const END_FRAME = 5;
export const FAILURE_FRAME = 6;

const LENGTH_AT = 1;
const CONTENT_CHECKSUM_AT = 5;
const HEADER_CHECKSUM_AT = 9;
const FRAME_HEADER_BYTES = 13;

export interface Frame {
  readonly type: number;
  readonly content: Uint8Array;
}

/** Each header's checksum goes on from the one before, so that frames can be neither left out nor moved. */
export async function* encodeFrames(frames: AsyncIterable<Frame>): AsyncGenerator<Uint8Array> {
  const preamble = Buffer.concat([MAGIC], PREAMBLE_BYTES);
  preamble.writeUInt16BE(VERSION, MAGIC.length);
  let chain = crc32(preamble);
  let opening: Uint8Array[] = [preamble];
  for await (const { type, content } of frames) {
    const header = Buffer.alloc(FRAME_HEADER_BYTES);
    header[0] = type;
    header.writeUInt32BE(content.length, LENGTH_AT);
    header.writeUInt32BE(crc32(content), CONTENT_CHECKSUM_AT);
    chain = crc32(header.subarray(0, HEADER_CHECKSUM_AT), chain);
    header.writeUInt32BE(chain, HEADER_CHECKSUM_AT);
    yield Buffer.concat([...opening, header]);
    yield content;
    opening = [];
  }
}

/** Checks a backup as it comes, and throws unless it ends where it should. */
export async function* decodeFrames(source: AsyncIterable<Uint8Array>, name: string): AsyncGenerator<Frame> {
  await using input = new ExactReader(source);
  const preamble = await input.read(PREAMBLE_BYTES);
  if (preamble === undefined || !MAGIC.equals(preamble.subarray(0, MAGIC.length))) {
    const hint = 'A file from "posthorn store export" is read by "posthorn store import".';
    throw new BrokerError("STORE_DAMAGED", `${name} is not a Posthorn backup. ${hint}`);
  }
  const version = preamble.readUInt16BE(MAGIC.length);
  if (version > VERSION) {
    const cause = `${name} has format version ${version}, which is newer than this Posthorn can read.`;
    throw new BrokerError("STORE_VERSION", `${cause} Run the release that wrote it, or a later one.`);
  }

  let offset = PREAMBLE_BYTES;
  const damaged = (problem: string) =>
    new BrokerError("STORE_DAMAGED", `${name} is damaged at offset ${offset}: ${problem}.`);
  for (let chain = crc32(preamble), type = 0; type !== END_FRAME; ) {
    const header = await input.read(FRAME_HEADER_BYTES);
    if (header === undefined) throw damaged("it is cut short");
    chain = crc32(header.subarray(0, HEADER_CHECKSUM_AT), chain);
    if (chain !== header.readUInt32BE(HEADER_CHECKSUM_AT)) throw damaged("the frame there fails its checksum");
    const content = await input.read(header.readUInt32BE(LENGTH_AT));
    if (content === undefined) throw damaged("it is cut short");
    if (crc32(content) !== header.readUInt32BE(CONTENT_CHECKSUM_AT))
      throw damaged("the frame there fails its checksum");
    type = header[0] as number;
    if (type === FAILURE_FRAME) {
      throw new BrokerError("STORE_FAILED", `The broker could not finish the backup: ${content.toString()}`);
    }
    yield { type, content };
    offset += FRAME_HEADER_BYTES + content.length;
  }
  if (await input.read(1)) throw damaged("more follows its end");
}

class ExactReader implements AsyncDisposable {
  readonly #source: AsyncIterator<Uint8Array>;
  #rest: Uint8Array = new Uint8Array(0);

  constructor(source: AsyncIterable<Uint8Array>) {
    this.#source = source[Symbol.asyncIterator]();
  }

  /** Gives nothing if the source ends first. */
  async read(length: number): Promise<Buffer | undefined> {
    const bytes = Buffer.allocUnsafe(length);
    for (let filled = 0; filled < length; ) {
      if (this.#rest.length === 0) {
        const next = await this.#source.next();
        if (next.done) return undefined;
        this.#rest = next.value;
      }
      const piece = this.#rest.subarray(0, length - filled);
      bytes.set(piece, filled);
      filled += piece.length;
      this.#rest = this.#rest.subarray(piece.length);
    }
    return bytes;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#source.return?.();
  }
}
