import { X509Certificate } from "node:crypto";
import type { Socket } from "node:net";
import { createServer, type Server, type TLSSocket, type TlsOptions } from "node:tls";
import type { TlsSettings } from "../../config/tls-schema.ts";
import type { Logger } from "../../core/api/index.ts";
import { type PemFile, readCertificates, readKeyPair, unusable } from "../../system/pem-files.ts";
import { type Peer, peerOf } from "../peer.ts";
import { refusePlainClient, startsTls } from "./mismatch.ts";

type Secured = (stream: TLSSocket, peer: Peer) => void;
type OpenSslError = Error & { readonly reason?: string; readonly code?: string };

/**
 * Does the TLS handshakes of one listener, with one reading of its files. Each has its own keys for session tickets,
 * so a session from before a reload cannot be resumed, and its certificate is checked afresh.
 */
export class TlsTerminator {
  readonly #server: Server;
  readonly #logger: Logger;
  readonly #requiresCertificate: boolean;
  /** By both ends' addresses, which is all that Node promises to show of the socket under a TLS one. */
  readonly #underWay = new Map<string, { readonly peer: Peer; readonly secured: Secured }>();

  /** Throws `INVALID_CONFIG`. `setting` is where the settings stand, as in `listen[0].tls`. */
  static async load(settings: TlsSettings, setting: string, logger: Logger): Promise<TlsTerminator> {
    const file = (name: string, path: string): PemFile => ({ path, namedBy: `The setting ${setting}.${name}` });
    const certFile = file("cert", settings.cert);
    const pair = await readKeyPair(certFile, file("key", settings.key), settings.passphrase);
    const ca = settings.ca === undefined ? undefined : await readCertificates(file("ca", settings.ca));
    const own = new X509Certificate(pair.cert);
    if (hasExpired(own)) logger.warn("A listener's certificate has expired", { file: settings.cert, on: own.validTo });

    const options = { ...pair, ca, requestCert: ca !== undefined, minVersion: settings.minVersion };
    try {
      return new TlsTerminator(options, settings.clientCertificates === "required", logger);
    } catch (error) {
      throw unusable(certFile, `OpenSSL will not use it: ${reasonOf(error as OpenSslError)}`);
    }
  }

  private constructor(options: TlsOptions, requiresCertificate: boolean, logger: Logger) {
    this.#logger = logger;
    this.#requiresCertificate = requiresCertificate;
    // It never listens: it is handed sockets that the limit on connections has already counted.
    this.#server = createServer({ ...options, rejectUnauthorized: requiresCertificate });
    this.#server.on("secureConnection", (stream) => this.#finish(stream));
    this.#server.on("tlsClientError", (error, stream) => this.#fail(error, stream));
  }

  /** If the handshake fails, the socket is closed and there is no call. The deadline is the caller's to keep. */
  secure(socket: Socket, peer: Peer, secured: Secured): void {
    const ends = endsOf(socket);
    const handshake = { peer, secured };
    // A client that hangs up before the handshake is over is owed nothing.
    socket.allowHalfOpen = false;
    socket.once("close", () => this.#underWay.get(ends) === handshake && this.#underWay.delete(ends));
    socket.once("data", (firstBytes: Buffer) => {
      if (startsTls(firstBytes)) {
        socket.pause().unshift(firstBytes);
        this.#underWay.set(ends, handshake);
        this.#server.emit("connection", socket);
      } else {
        this.#logger.warn("A client was dropped because it did not use TLS on a TLS listener", {
          client: peer.address,
        });
        refusePlainClient(socket, firstBytes);
      }
    });
  }

  #finish(stream: TLSSocket): void {
    const ends = endsOf(stream);
    const handshake = this.#underWay.get(ends);
    this.#underWay.delete(ends);
    const certificate = handshake && this.#verifiedCertificate(stream, handshake.peer);
    if (handshake === undefined || (this.#requiresCertificate && certificate === undefined)) {
      stream.destroy();
      return;
    }
    stream.allowHalfOpen = true;
    // Renegotiating could change the certificate after the login, and costs us far more than the client.
    stream.disableRenegotiation();
    // Node leaves a socket open after a fault in TLS, though nothing more can pass.
    stream.on("error", () => stream.destroy());
    handshake.secured(stream, { ...handshake.peer, certificate });
  }

  #verifiedCertificate(stream: TLSSocket, peer: Peer): X509Certificate | undefined {
    const certificate = stream.getPeerX509Certificate();
    if (certificate === undefined) return undefined;
    // A resumed session keeps its first verdict, so the date is looked at again.
    if (stream.authorized && !hasExpired(certificate)) return certificate;
    const reason = String(stream.authorizationError ?? "CERT_HAS_EXPIRED");
    this.#logger.warn("A client's certificate is not trusted", { client: peer.address, reason });
    return undefined;
  }

  #fail(error: OpenSslError, stream: TLSSocket): void {
    const reason = stream.authorizationError ? String(stream.authorizationError) : reasonOf(error);
    // A stream that Node has closed has lost its address, which the socket under it still has.
    const socket = (stream as { _parent?: Socket })._parent ?? stream;
    this.#logger.warn("A TLS handshake failed", { client: peerOf(socket).address, reason });
    stream.destroy();
  }
}

function endsOf({ localAddress, remoteAddress, remotePort }: Socket): string {
  return `${localAddress} ${remoteAddress} ${remotePort}`;
}

function hasExpired({ validTo }: X509Certificate): boolean {
  return Date.parse(validTo) < Date.now();
}

function reasonOf({ reason, message }: OpenSslError): string {
  return reason ?? message;
}
