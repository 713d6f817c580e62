import type { Session } from "../../core/api/index.ts";
import type { ProtocolContext, Wire } from "../../transport/protocol.ts";
import type { BackPressure } from "./back-pressure.ts";
import type { ChannelOutput } from "./channel-output.ts";
import type { ReplyError } from "./codec/reply.ts";
import type { Agreement } from "./handshake.ts";
import type { Routes } from "./routes.ts";

/** What the channels of an open connection share. */
export interface Link {
  readonly wire: Wire;
  readonly context: ProtocolContext;
  readonly session: Session;
  readonly agreement: Agreement;
  readonly pressure: BackPressure;
  readonly routes: Routes;
  /** The outputs that wait to hear that the wire has room. */
  readonly stalled: Set<ChannelOutput>;
  readonly usage: { consumers: number; unfinishedBodyBytes: number };
  /** Closes the connection. `causeId` is that of the method that is to blame, or 0. */
  fail(error: ReplyError, causeId: number): void;
}

/** What the parts of a channel share. */
export interface ChannelLink {
  readonly link: Link;
  readonly output: ChannelOutput;
  /**
   * Makes the channel's later frames wait. The result is to be called once, later, with the work that ends the wait;
   * that is left out if the channel has closed meanwhile.
   */
  suspend(): (finish: () => void) => void;
  /** Writes at once, or behind the answer that the channel is waiting to give. */
  afterAnswer(write: () => void): void;
  /** Closes the channel, or the connection if the error calls for that. */
  fail(error: ReplyError, causeId: number): void;
}
