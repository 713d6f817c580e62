import type { Duplex } from "node:stream";
import type { Access, Principal, Scheduler, Session, SessionListener } from "../core/api/index.ts";
import { cancelled } from "../core/scheduler.ts";
import { usableBy } from "./addresses.ts";
import type { OutputPool } from "./output-pool.ts";
import type { Peer } from "./peer.ts";
import type { Login, Protocol, ProtocolContext } from "./protocol.ts";
import type { Service } from "./recognise.ts";
import { StreamWire } from "./stream-wire.ts";
import { Watchdog } from "./watchdog.ts";

/** How long a client has, once its protocol is known, to log in. */
export const LOGIN_DEADLINE_MS = 30_000;

type OfOneClient =
  "openSession" | "checkLogin" | "renewLogin" | "certificateIsLogin" | "groupAddresses" | "networkAddresses";

/** What all connections share. Each gets a `ProtocolContext` of its own, which knows who the client is. */
export interface BrokerContext extends Omit<ProtocolContext, OfOneClient> {
  groupUrls?(): readonly string[];
  networkUrls?(vhost: string): readonly string[];
  takesCertificateLogins(): boolean;
  /** For heartbeats, where a test advances the clock of `scheduler` and its clients know nothing of that. */
  readonly realTime?: Scheduler;
  /** `hasLeft` says whether the client has gone, so that its password is not worth checking. */
  logIn(login: Login, peer: Peer, hasLeft: () => boolean): Promise<Visitor>;
}

/** A client that has been let in, perhaps as anonymous. */
export interface Visitor {
  accessTo(vhost: string | undefined): Access;
  openSession(login: Login, listener: SessionListener): Promise<Session>;
  renew(session: Session, secret: string): Promise<void>;
}

/** Serves a wire protocol: gives each of its connections a wire, and a deadline for logging in. */
export class ProtocolService implements Service {
  readonly #protocol: Protocol;
  readonly #broker: BrokerContext;
  readonly #pool: OutputPool;
  readonly #wires = new Set<StreamWire>();

  constructor(protocol: Protocol, broker: BrokerContext, pool: OutputPool) {
    this.#protocol = protocol;
    this.#broker = broker;
    this.#pool = pool;
  }

  get name(): string {
    return this.#protocol.name;
  }

  recognises(firstBytes: Uint8Array): boolean | undefined {
    return this.#protocol.recognises(firstBytes);
  }

  serve(stream: Duplex, peer: Peer): void {
    const { scheduler, realTime, logger } = this.#broker;
    const wire = new StreamWire(stream, peer, { scheduler, realTime, logger, pool: this.#pool });
    let deadline = peer.inProcess ? undefined : this.#loginDeadline(wire);
    const endDeadline = (): void => {
      deadline = cancelled(deadline);
    };
    this.#wires.add(wire);
    stream.once("close", () => {
      endDeadline();
      this.#wires.delete(wire);
    });

    const hasLeft = (): boolean => stream.destroyed || stream.writableEnded;
    // A connection is one user's: its first login counts for every session that it opens.
    let loggingIn: Promise<Visitor> | undefined;
    const logIn = (login: Login): Promise<Visitor> => {
      loggingIn ??= this.#broker.logIn(login, peer, hasLeft);
      return loggingIn;
    };
    const checkLogin = async (login: Login): Promise<Principal | undefined> => {
      const visitor = await logIn(login);
      endDeadline();
      return visitor.accessTo(login.vhost).principal;
    };
    const openSession = async (login: Login, listener: SessionListener): Promise<Session> => {
      const session = await (await logIn(login)).openSession(login, listener);
      endDeadline();
      return session;
    };
    const renewLogin = async (session: Session, secret: string) => (await loggingIn)?.renew(session, secret);
    // Written out, since spreading the broker's context into it gives each connection a hidden class of its own.
    const context: ProtocolContext = {
      scheduler,
      logger,
      brokerName: this.#broker.brokerName,
      version: this.#broker.version,
      maxMessageBytes: this.#broker.maxMessageBytes,
      hasVirtualHost: this.#broker.hasVirtualHost,
      certificateIsLogin: peer.certificate !== undefined && this.#broker.takesCertificateLogins(),
      groupAddresses: () => usableBy(peer, stream, this.#broker.groupUrls?.() ?? []),
      networkAddresses: (vhost) => usableBy(peer, stream, this.#broker.networkUrls?.(vhost) ?? []),
      checkLogin,
      openSession,
      renewLogin,
    };
    wire.start(() => this.#protocol.accept(wire, context));
  }

  hangUp(): void {
    for (const wire of this.#wires) wire.close();
  }

  #loginDeadline(wire: StreamWire): Watchdog {
    const { scheduler, logger } = this.#broker;
    return new Watchdog(scheduler, LOGIN_DEADLINE_MS, () => {
      logger.warn("A client was dropped because it did not log in", {
        client: wire.remoteAddress,
        protocol: this.name,
      });
      wire.close();
    });
  }
}
