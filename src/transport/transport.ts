import type { AddressInfo, Server, Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { Logger, Scheduler } from "../core/api/index.ts";
import { cancelled } from "../core/scheduler.ts";
import { BrokerError } from "../message/errors.ts";
import type { InProcessListener, InProcessStream } from "../message/in-process.ts";
import { ConnectionLimit } from "./connection-limit.ts";
import { inProcessPair } from "./in-process.ts";
import type { Listener } from "./listeners.ts";
import { type ListenAddress, type Peer, peerOf } from "./peer.ts";
import { type Entrance, recognise, type Service } from "./recognise.ts";
import { listenOnTcp } from "./tcp.ts";
import { ListenerTls } from "./tls/listener-tls.ts";
import { refuseTlsClient, startsTls } from "./tls/mismatch.ts";
import { Watchdog } from "./watchdog.ts";

/** How long a client has to show which protocol it speaks, and before that to finish a TLS handshake. */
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
  readonly #tls: ListenerTls;
  #stopping = false;

  constructor(services: readonly Service[], scheduler: Scheduler, logger: Logger) {
    this.#services = services;
    this.#scheduler = scheduler;
    this.#logger = logger;
    this.#tls = new ListenerTls(logger);
  }

  /** Reads and checks every certificate and key, and may throw. The function that it gives switches new connections over. */
  prepare(listeners: readonly Listener[]): Promise<() => void> {
    return this.#tls.prepare(listeners);
  }

  /** Serves the named protocols, or all of them, with the TLS that was prepared for `id`. Returns the address that it got. */
  async listen({ host, port }: ListenAddress, protocols?: readonly string[], id = ""): Promise<ListenAddress> {
    const entrance = this.#entrance(protocols);
    const serves = (name: string): boolean => entrance.protocols.includes(name);
    const services = this.#services.filter(({ name, carries }) => serves(name) || carries?.some(serves));
    const accept = (stream: Duplex, peer: Peer): void => this.#accept(stream, peer, services, entrance);
    const server = await listenOnTcp(host, port, (socket) => {
      if (!this.#limit.admit(socket)) return this.#refuse(socket);
      const peer = peerOf(socket);
      const tls = this.#tls.of(id);
      if (tls === undefined) return accept(socket, peer);
      const greeted = this.#awaitGreeting(socket, peer, "did not finish its TLS handshake");
      tls.secure(socket, peer, (stream, securedPeer) => {
        greeted();
        this.#streams.delete(socket);
        accept(stream, securedPeer);
      });
    });
    server.on("error", (error) => this.#logger.warn("A connection could not be accepted", { error: error.message }));
    this.#servers.push(server);
    const bound = server.address() as AddressInfo;
    return { host: bound.address, port: bound.port, ...(this.#tls.of(id) && { secure: true }) };
  }

  connectInProcess(listener: InProcessListener): InProcessStream {
    if (this.#stopping) throw new BrokerError("CONNECTION_FAILED", "The broker has stopped.");
    const { brokerEnd, clientEnd } = inProcessPair(listener);
    this.#accept(brokerEnd, { address: "in-process", inProcess: true }, this.#services, this.#entrance());
    return clientEnd;
  }

  dropAll(): void {
    for (const stream of this.#streams) stream.destroy();
  }

  /** Stops listening at once, and resolves when every connection is gone. */
  async close(): Promise<void> {
    this.#stopping = true;
    for (const server of this.#servers) server.close();
    for (const stream of this.#unrecognised) stream.destroy();
    for (const service of this.#services) service.hangUp();

    // A timer of its own, so that stopping does not depend on the broker's clock being advanced.
    const deadline = setTimeout(() => this.dropAll(), STOP_DEADLINE_MS);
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
    const greeted = this.#awaitGreeting(stream, peer, "connected and said nothing");
    recognise(stream, services, (service, firstBytes) => {
      greeted();
      if (service) {
        onRecognised?.(service.name);
        service.serve(stream, peer, entrance);
        return;
      }
      if (startsTls(firstBytes)) {
        this.#logger.warn("A client was dropped because it used TLS on a plain listener", { client: peer.address });
        refuseTlsClient(stream);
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

  /** Keeps track of the stream, and drops it unless the function that this gives is called in time. */
  #awaitGreeting(stream: Duplex, peer: Peer, failure: string): () => void {
    let deadline = peer.inProcess ? undefined : this.#greetingDeadline(stream, peer, failure);
    const greeted = (): void => {
      deadline = cancelled(deadline);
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
    return greeted;
  }

  #greetingDeadline(stream: Duplex, peer: Peer, failure: string): Watchdog {
    return new Watchdog(this.#scheduler, GREETING_DEADLINE_MS, () => {
      this.#logger.info(`A client was dropped because it ${failure}`, { client: peer.address });
      stream.destroy();
    });
  }
}
