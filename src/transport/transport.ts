import type { AddressInfo, Server, Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { Logger, Scheduler } from "../core/api/index.ts";
import { BrokerError } from "../message/errors.ts";
import type { InProcessListener, InProcessStream } from "../message/in-process.ts";
import { ConnectionLimit } from "./connection-limit.ts";
import { inProcessPair } from "./in-process.ts";
import { formatAddress, type ListenAddress, type Peer } from "./peer.ts";
import { type Entrance, recognise, type Service } from "./recognise.ts";
import { listenOnTcp } from "./tcp.ts";
import { Watchdog } from "./watchdog.ts";

/** How long a client has to show which protocol it speaks. */
export const GREETING_DEADLINE_MS = 10_000;
/** How long a broker that is stopping waits for its clients to hang up. */
const STOP_DEADLINE_MS = 1000;
const LOGGED_BYTES = 16;

/** Takes connections, and hands each to the service that recognises its first bytes. */
export class Transport {
  readonly #services: readonly Service[];
  readonly #scheduler: Scheduler;
  readonly #logger: Logger;
  readonly #servers: Server[] = [];
  readonly #streams = new Set<Duplex>();
  readonly #unrecognised = new Set<Duplex>();
  readonly #limit = new ConnectionLimit();
  #stopping = false;

  constructor(services: readonly Service[], scheduler: Scheduler, logger: Logger) {
    this.#services = services;
    this.#scheduler = scheduler;
    this.#logger = logger;
  }

  /** Serves the named protocols, or all of them, and returns the address that it got. */
  async listen({ host, port }: ListenAddress, protocols?: readonly string[]): Promise<ListenAddress> {
    const entrance = this.#entrance(protocols);
    const serves = (name: string): boolean => entrance.protocols.includes(name);
    const services = this.#services.filter(({ name, carries }) => serves(name) || carries?.some(serves));
    const server = await listenOnTcp(host, port, (socket) => {
      if (this.#limit.admit(socket)) this.#accept(socket, peerOf(socket), services, entrance);
      else this.#refuse(socket);
    });
    server.on("error", (error) => this.#logger.warn("A connection could not be accepted", { error: error.message }));
    this.#servers.push(server);
    const bound = server.address() as AddressInfo;
    return { host: bound.address, port: bound.port };
  }

  connectInProcess(listener: InProcessListener): InProcessStream {
    if (this.#stopping) throw new BrokerError("CONNECTION_FAILED", "The broker has stopped.");
    const { brokerEnd, clientEnd } = inProcessPair(listener);
    this.#accept(brokerEnd, { address: "in-process", inProcess: true }, this.#services, this.#entrance());
    return clientEnd;
  }

  /** Stops listening at once, and resolves when every connection is gone. */
  async close(): Promise<void> {
    this.#stopping = true;
    for (const server of this.#servers) server.close();
    for (const stream of this.#unrecognised) stream.destroy();
    for (const service of this.#services) service.hangUp();

    // A timer of its own, so that stopping does not depend on the broker's clock being advanced.
    const deadline = setTimeout(() => {
      for (const stream of this.#streams) stream.destroy();
    }, STOP_DEADLINE_MS);
    await Promise.all([...this.#streams].map((stream) => new Promise((gone) => stream.once("close", gone))));
    clearTimeout(deadline);
  }

  #named(protocols: readonly string[] | undefined): Service[] {
    return this.#services.filter(({ name }) => protocols?.includes(name) ?? true);
  }

  #entrance(protocols?: readonly string[]): Entrance {
    const entrance: Entrance = {
      protocols: this.#named(protocols).map(({ name }) => name),
      accept: (stream, peer, carried, onRecognised) => {
        if (this.#stopping) stream.destroy();
        else this.#accept(stream, peer, this.#named(carried), entrance, onRecognised);
      },
    };
    return entrance;
  }

  #refuse(socket: Socket): void {
    this.#logger.warn("A connection was refused because the limit on open files is reached; raise it with ulimit -n", {
      client: peerOf(socket).address,
      maxConnections: this.#limit.max,
    });
    socket.destroy();
  }

  #accept(
    stream: Duplex,
    peer: Peer,
    services: readonly Service[],
    entrance: Entrance,
    onRecognised?: (protocol: string) => void,
  ): void {
    const deadline = peer.inProcess ? undefined : this.#greetingDeadline(stream, peer);
    const greeted = (): void => {
      deadline?.cancel();
      this.#unrecognised.delete(stream);
    };
    this.#streams.add(stream);
    this.#unrecognised.add(stream);
    // A reset is just one way of hanging up, and "close" follows it.
    stream.on("error", () => {});
    stream.once("close", () => {
      greeted();
      this.#streams.delete(stream);
    });

    recognise(stream, services, (service, firstBytes) => {
      greeted();
      if (service) {
        onRecognised?.(service.name);
        service.serve(stream, peer, entrance);
        return;
      }
      this.#logger.warn("A client was dropped because it speaks none of the listener's protocols", {
        client: peer.address,
        firstBytes: firstBytes.toString("latin1", 0, LOGGED_BYTES),
        protocols: services
          .map(({ name }) => name)
          .filter((name) => entrance.protocols.includes(name))
          .join(", "),
      });
      stream.destroy();
    });
  }

  #greetingDeadline(stream: Duplex, peer: Peer): Watchdog {
    return new Watchdog(this.#scheduler, GREETING_DEADLINE_MS, () => {
      this.#logger.info("A client was dropped because it connected and said nothing", { client: peer.address });
      stream.destroy();
    });
  }
}

function peerOf({ remoteAddress = "unknown", remotePort = 0 }: Socket): Peer {
  return { address: formatAddress(remoteAddress, remotePort), inProcess: false };
}
