import type { TlsOptions } from "../api/client.ts";

/** A byte stream to a broker, whatever carries it. No method calls the listener before it returns. */
export interface Transport {
  /** The bytes become the transport's. It may be called before the stream has opened. */
  write(bytes: Uint8Array): void;
  /** Lets go of the stream without waiting for the other end. */
  close(): void;
}

export interface TransportListener {
  /** The bytes are the listener's to keep. */
  data(bytes: Uint8Array): void;
  /** The stream has ended, or could not be opened. The cause's message completes "…, because". */
  closed(cause?: Error): void;
}

export type OpenTransport = (listener: TransportListener) => Transport;

export interface Place {
  readonly host: string;
  readonly port: number;
  readonly secure: boolean;
  /** For `ws://` and `wss://`. */
  readonly webSocketUrl: string | undefined;
}

export type Dialler = (place: Place, tls: TlsOptions | undefined) => Promise<OpenTransport>;
