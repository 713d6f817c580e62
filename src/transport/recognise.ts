import type { Duplex } from "node:stream";
import type { Peer } from "./peer.ts";

const MAX_UNDECIDED_BYTES = 1024;

/** The listener by which a connection came. */
export interface Entrance {
  /** The names of the services that it is meant to serve. */
  readonly protocols: readonly string[];
  /** Takes a stream that came within a connection as a connection of its own, for one of the named services. */
  accept(stream: Duplex, peer: Peer, protocols: readonly string[], onRecognised: (protocol: string) => void): void;
}

/** Something that a listener can hand a connection to: a wire protocol, or a server that wants the stream itself. */
export interface Service {
  /** As written under `protocols:` in a listener's configuration. */
  readonly name: string;
  /** The protocols that can come within it. A listener that serves one of them lets it in, though it is not named. */
  readonly carries?: readonly string[];
  /** Whether a connection that starts with these bytes is for it; `undefined` if it takes more to tell. */
  recognises(firstBytes: Uint8Array): boolean | undefined;
  /** The stream comes paused, with its first bytes put back, and already has a listener for errors. */
  serve(stream: Duplex, peer: Peer, entrance: Entrance): void;
  /** Ends its connections in good order, because the broker is stopping. */
  hangUp(): void;
}

/**
 * Reads until the first bytes show which service the client wants, or that it is none of them.
 * If the client hangs up before that, so do we, and there is no call.
 */
export function recognise(
  stream: Duplex,
  services: readonly Service[],
  done: (service: Service | undefined, firstBytes: Buffer) => void,
): void {
  let firstBytes = Buffer.alloc(0);
  const hangUp = (): void => void stream.destroy();
  const read = (chunk: Buffer): void => {
    firstBytes = Buffer.concat([firstBytes, chunk]);
    const verdicts = services.map((service) => service.recognises(firstBytes));
    const service = services[verdicts.indexOf(true)];
    if (!service && verdicts.includes(undefined) && firstBytes.length < MAX_UNDECIDED_BYTES) return;
    stream.off("data", read).off("end", hangUp).pause();
    stream.unshift(firstBytes);
    done(service, firstBytes);
  };
  stream.on("data", read).on("end", hangUp);
}
