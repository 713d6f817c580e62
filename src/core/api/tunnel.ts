import type { BrokerError } from "../../message/errors.ts";

/** The address at which another broker opens a link. Whoever does needs `manage` on the queue of this name. */
export const NETWORK_ADDRESS = "$network";

/** The most that one call of `TunnelEnd.take` is given. */
export const MAX_TUNNEL_PIECE_BYTES = 256 * 1024;

/** One end of an ordered stream between two brokers, as the other end's protocol sees it. */
export interface TunnelEnd {
  /** The piece is valid only during the call. */
  take(piece: Uint8Array): void;
  /** Nothing more passes either way. Calling it again does nothing. */
  end(cause?: BrokerError): void;
}
