import type {
  Inboxes,
  Logger,
  Principal,
  Scheduler,
  Session,
  SessionListener,
  SessionOptions,
} from "../core/api/index.ts";
import type { ByteWriter } from "../message/byte-writer.ts";
import type { ListenAddress } from "./peer.ts";

/** A wire protocol, as a listener sees it. */
export interface Protocol {
  /** As written under `protocols:` in a listener's configuration. */
  readonly name: string;
  /** Whether a connection that starts with these bytes speaks it; `undefined` if it takes more to tell. */
  recognises(firstBytes: Uint8Array): boolean | undefined;
  /** The first bytes then come to the handler like any others. */
  accept(wire: Wire, context: ProtocolContext): WireHandler;
  /** For one with work that outlives connections. It comes after recovery, before the first `accept`. */
  start?(context: StartContext): void;
  /** A virtual host has been added since the start. */
  addHost?(context: StartContext, vhost: string, inboxes: Inboxes): void;
  /** The broker is stopping. It comes before the sessions are closed, while changes can still be stored. */
  stop?(): void;
}

export interface StartContext {
  readonly scheduler: Scheduler;
  readonly logger: Logger;
  /** By virtual host. */
  readonly inboxes: ReadonlyMap<string, Inboxes>;
  /** Unique, and the same for as long as the store lasts, but not in a restored backup. It is stored when first asked for. */
  historyId(): string;
  /** Opens a session in the name of a client that logged in earlier, and may be gone. */
  openSessionFor(client: SessionOptions, principal: Principal | undefined, listener: SessionListener): Promise<Session>;
}

export interface Login extends Omit<SessionOptions, "remoteAddress" | "access"> {
  readonly password?: string;
}

/** Where a broker listens. */
export type Place = ListenAddress;

export interface ProtocolContext {
  readonly scheduler: Scheduler;
  readonly logger: Logger;
  readonly brokerName: string;
  readonly version: string;
  readonly maxMessageBytes: number;
  /** Whether the client has shown a certificate that can be its login, so that SASL `EXTERNAL` is worth offering. */
  readonly certificateIsLogin: boolean;
  /** The members of this broker's group that this client can use, if it has more than one. */
  groupAddresses(): Place[];
  /** The same for the other brokers of its network. */
  networkAddresses(vhost: string): Place[];
  /** Many clients put a host name where the virtual host goes; a protocol uses this to fall back to the default. */
  hasVirtualHost(name: string): boolean;
  /** For a protocol that answers a login before it knows the rest. A connection's first login is the one that counts. */
  checkLogin(login: Login): Promise<Principal | undefined>;
  /**
   * Checks the login and opens a session, or rejects with a `BrokerError`. Until this has succeeded, the connection
   * is on a deadline. If the wire closes meanwhile, the caller still closes the session that it gets.
   */
  openSession(login: Login, listener: SessionListener): Promise<Session>;
  /** Prolongs a session whose login would expire, with a new token for the same user. It rejects as a login does. */
  renewLogin(session: Session, secret: string): Promise<void>;
}

/** One client's byte stream, whatever carries it. */
export interface Wire {
  readonly remoteAddress: string;
  /** True while so much output is waiting that consumers should pause; `WireHandler.drained` says when it is over. */
  readonly congested: boolean;

  /** The buffer to append frames to. It is written once, at the end of the turn. Ask again in each turn. */
  output(): ByteWriter;
  /** A few chunks may still arrive. Silence is not held against the client meanwhile. */
  pauseReading(): void;
  resumeReading(): void;
  keepAlive(options: KeepAlive): void;
  /** Writes what is waiting, then hangs up. No more data is handed on; `WireHandler.closed` follows. */
  close(): void;
}

export interface KeepAlive {
  /** `beat` is sent often enough that the client never hears nothing for this long; 0 for never. */
  readonly sendWithinMs: number;
  readonly beat: Uint8Array;
  /** `onSilence` is called when no byte has come for this long, the broker's own pauses aside; 0 for never. */
  readonly silenceLimitMs: number;
  onSilence(): void;
}

export interface WireHandler {
  /** The chunk may be changed in place, and is valid only during this call. Throwing costs the connection. */
  data(chunk: Buffer): void;
  drained(): void;
  /** Comes exactly once, whoever hung up, and never within a call to the wire. */
  closed(): void;
}
