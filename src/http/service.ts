import type { Duplex } from "node:stream";
import type { Managed } from "../admin/operation.ts";
import { describeError } from "../system/describe-error.ts";
import type { Peer } from "../transport/peer.ts";
import type { BrokerContext } from "../transport/protocol-service.ts";
import type { Entrance, Service } from "../transport/recognise.ts";
import { CARRIED_PROTOCOLS } from "../transport/websocket/subprotocols.ts";
import type { HttpServer } from "./server.ts";

const OPENINGS = ["GET ", "HEAD ", "POST ", "PUT ", "PATCH ", "DELETE ", "OPTIONS ", "TRACE "];
const LONGEST_OPENING = 8;

/** What the HTTP side knows of the broker's state. */
export interface Availability {
  /** Absent until recovery has finished. */
  managed: Managed | undefined;
  isStandby: boolean;
  isStopping: boolean;
}

/** HTTP and WebSocket, as a listener sees them. Nothing more is loaded until somebody speaks one. */
export class HttpService implements Service {
  readonly name = "http";
  readonly carries = CARRIED_PROTOCOLS;
  readonly #context: BrokerContext;
  readonly #allowedOrigins: readonly string[];
  readonly #availability: Availability = { managed: undefined, isStandby: false, isStopping: false };
  #server: HttpServer | undefined;

  constructor(context: BrokerContext, allowedOrigins: readonly string[] = []) {
    this.#context = context;
    this.#allowedOrigins = allowedOrigins;
  }

  recognises(firstBytes: Uint8Array): boolean | undefined {
    const text = String.fromCharCode(...firstBytes.subarray(0, LONGEST_OPENING));
    if (OPENINGS.some((opening) => text.startsWith(opening))) return true;
    return OPENINGS.some((opening) => opening.startsWith(text)) ? undefined : false;
  }

  serve(stream: Duplex, peer: Peer, entrance: Entrance): void {
    this.#handOver(stream, peer, entrance).catch((error) => {
      this.#context.logger.error("HTTP could not be served", { error: describeError(error) });
      stream.destroy();
    });
  }

  standBy(): void {
    this.#availability.isStandby = true;
  }

  recovered(managed: Managed): void {
    this.#availability.managed = managed;
  }

  hangUp(): void {
    this.#availability.isStopping = true;
    this.#server?.close();
  }

  async #handOver(stream: Duplex, peer: Peer, entrance: Entrance): Promise<void> {
    const { HttpServer } = await import("./server.ts");
    if (this.#availability.isStopping || stream.destroyed) {
      stream.destroy();
      return;
    }
    this.#server ??= new HttpServer(this.#context, this.#availability, this.#allowedOrigins);
    this.#server.take(stream, peer, entrance);
  }
}
