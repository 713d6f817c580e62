// What two linked brokers say to each other. docs/network.md describes it.
import * as z from "zod";
import { MAX_TUNNEL_PIECE_BYTES, type TunnelEnd } from "../core/api/index.ts";
import { ByteWriter } from "../message/byte-writer.ts";
import { BrokerError } from "../message/errors.ts";
import { decodeText, encodeText } from "../message/text.ts";
import { MAX_FRAME_BYTES } from "./limits.ts";

export const LINK_VERSION = 1;

// A piece starts with its frame's kind, and this bit if more of the frame follows.
export const CONTROL = 1;
export const PARCELS = 2;
export const BODY_PIECE = 3;
const HAS_MORE = 0x80;

const name = z.string().min(1);
const identity = z.object({ name, id: z.string() });
const addressed = { from: name, to: name, hops: z.int() };

const control = z.discriminatedUnion("type", [
  identity.extend({
    type: z.literal("hello"),
    version: z.int(),
    run: z.string(),
    /** Beyond every position that an earlier run on its store has sent. */
    firstId: z.number(),
    reaches: z.array(identity),
  }),
  z.object({ type: z.literal("welcome") }),
  z.object({ type: z.literal("ping") }),
  z.object({ type: z.literal("stored"), bytes: z.number(), through: z.number() }),
  identity.extend({
    type: z.literal("notices"),
    version: z.number(),
    /** The version that these change. Without it, they are all that the member has. */
    since: z.number().optional(),
    added: z.array(z.string()),
    removed: z.array(z.string()),
  }),
  z.object({
    ...addressed,
    type: z.literal("credit"),
    demand: z.string(),
    round: z.number(),
    upTo: z.number(),
    except: z.array(z.string()).optional(),
  }),
  /** A message that used this credit will not come, nor would another for that destination. */
  z.object({ ...addressed, type: z.literal("refused"), round: z.number(), destination: z.string() }),
  z.object({ ...addressed, type: z.literal("question"), number: z.number(), body: z.unknown() }),
  z.object({ ...addressed, type: z.literal("answer"), number: z.number(), body: z.unknown() }),
]);

export type Control = z.output<typeof control>;
export type ControlOf<Type extends Control["type"]> = Extract<Control, { type: Type }>;
/** Those that are passed from link to link until they reach one member. */
export type Addressed = ControlOf<"credit" | "refused" | "question" | "answer">;
export type Identity = z.output<typeof identity>;

export function violation(what: string): BrokerError {
  return new BrokerError("PROTOCOL_ERROR", `The linked broker sent ${what}.`);
}

export function parseJson<Schema extends z.ZodType>(schema: Schema, text: string, what: string): z.output<Schema> {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw violation(`${what} that makes no sense`);
  }
}

export function readControl(bytes: Uint8Array): Control {
  return parseJson(control, decodeText(bytes), "a control frame");
}

export function writeControl(tunnel: TunnelEnd, frame: Control): void {
  writeFrame(tunnel, CONTROL, encodeText(JSON.stringify(frame)));
}

/** A tunnel copies what it takes, so all can share this. */
let piece: Uint8Array | undefined;

export function writeFrame(tunnel: TunnelEnd, kind: number, bytes: Uint8Array): void {
  piece ??= new Uint8Array(MAX_TUNNEL_PIECE_BYTES);
  const room = piece.length - 1;
  for (let at = 0; at === 0 || at < bytes.length; at += room) {
    const part = bytes.subarray(at, at + room);
    piece[0] = at + room < bytes.length ? kind | HAS_MORE : kind;
    piece.set(part, 1);
    tunnel.take(piece.subarray(0, part.length + 1));
  }
}

export class FrameJoiner {
  readonly #parts = new ByteWriter();

  /** A frame's bytes are valid for as long as its last piece is. */
  add(piece: Uint8Array): { kind: number; bytes: Uint8Array } | undefined {
    const kind = piece[0] ?? 0;
    const part = piece.subarray(1);
    if (!(kind & HAS_MORE) && this.#parts.length === 0) return { kind, bytes: part };
    if (this.#parts.length + part.length > MAX_FRAME_BYTES) throw violation(`a frame of over ${MAX_FRAME_BYTES} bytes`);
    this.#parts.bytes(part);
    if (kind & HAS_MORE) return undefined;
    const bytes = this.#parts.written();
    this.#parts.reset();
    return { kind, bytes };
  }
}
