import type { Blobs } from "./blobs.ts";

/** The room that a batch leaves at its start for the log, which puts its own framing there. */
export const BATCH_HEADER_BYTES = 32;

export type Visit = (batch: Uint8Array, offset: number, startsSegment: boolean) => void;

/** What a standby was shown no longer leads on to what the log has. It must forget it, and open the log again. */
export class FellBehind extends Error {}

/**
 * An append-only sequence of batches, each of which counts whole or not at all.
 *
 * Offsets count the bytes of all batches ever appended, headers included, so a batch lies at the `end` that the log
 * had before it. Batches are grouped into segments, the unit in which space is given back.
 */
export interface Log {
  /** Whether its batches count against the broker's memory limit. */
  readonly holdsMemory?: boolean;
  /** Where the next batch will lie. It moves on within the call to `append`, as does `segmentStarts`. */
  readonly end: number;
  /** The offset at which each segment starts, oldest first. A new log has none: its first batch starts one. */
  readonly segmentStarts: readonly number[];
  /** Whether a write has met a full disk, and `freeBytes` has found no room since. Appends now use up the reserve. */
  readonly isDiskFull?: boolean;
  /** Usable while the log is open. At other times its calls fail with `CLOSED`, or do nothing if they cannot fail. */
  readonly blobs: Blobs;

  /**
   * Takes sole ownership, and shows every batch in order; a batch is valid only during its call. A torn tail is cut,
   * and what is kept is durable by the time this resolves. A log that follows another owner until it can take over
   * tells `forgetBefore` of the segments that were dropped meanwhile, or rejects with `FellBehind`.
   */
  open(visit: Visit, forgetBefore?: (offset: number) => void): Promise<void>;

  /**
   * Fills in the batch's header and makes it durable, as the first of a new segment if so asked. One append is under
   * way at a time, and `done` never comes within the call. After an error, every later append fails too.
   * A full disk is no error: the append goes to reserved space or, when that is used up, waits for room.
   * A batch with nothing but its header is a seal: it proves that the one before it was written whole.
   */
  append(batch: Uint8Array, startSegment: boolean, done: (error?: Error) => void): void;

  /** Fills `into` with whole, durable batches of one segment, and checks them: damage rejects with `STORE_DAMAGED`. */
  read(offset: number, into: Uint8Array): Promise<void>;

  /**
   * Declares that nothing before this segment start is needed. The next append makes that durable, and only then do
   * the older segments go; they leave `segmentStarts` at once. Reads that are under way still finish.
   */
  dropBefore(offset: number): void;

  /** What the volume can still take, with the log's own spare space. Never rejects. */
  freeBytes(): Promise<number>;

  /** From now on an append fails rather than wait for room: for an owner who waits for its appends before `close`. */
  stopWaitingForRoom?(): void;

  /** Stops waiting for room, waits for what is under way, on blobs too, and gives up ownership. */
  close(): Promise<void>;
}
