export const HOST = "127.0.0.1";

export interface Destination {
  readonly kind: "queue" | "topic" | "temporary";
  readonly name: string;
}

export interface Place extends Destination {
  readonly port: number;
  readonly persistent: boolean;
  readonly transacted: boolean;
  /** Told of every error and of the connection's end, also of one that was asked for. */
  readonly onBreak: (cause: unknown) => void;
  /** Given the means to end the socket with no word to the broker, as soon as there is one. */
  readonly onSocket: (drop: () => void) => void;
}

export interface Source extends Place {
  /** On a topic, the name of the durable subscription and of its client. */
  readonly subscription: string;
}

export interface Connection {
  /** Leaves as the protocol asks, after which the broker has had every acknowledgement. */
  close(): Promise<void>;
}

export interface Producer extends Connection {
  /** Resolves when the broker confirms. */
  send(body: Buffer): Promise<void>;
  /** Resolves when the broker has committed them, or rolled them back. */
  transact?(bodies: readonly Buffer[], end: "commit" | "rollback"): Promise<void>;
}

export interface Consumer extends Connection {
  /** The name that the broker gave a temporary queue. */
  readonly temporaryName?: string;
}

/** `retry` counts a failed attempt. `leave` settles nothing, and is the answer from when the client starts to go. */
export type Verdict = "accept" | "retry" | "leave";

/** One client library. Each producer and consumer has a connection of its own. */
export interface Client {
  produce(place: Place): Promise<Producer>;
  consume(source: Source, take: (body: Buffer) => Verdict): Promise<Consumer>;
}
