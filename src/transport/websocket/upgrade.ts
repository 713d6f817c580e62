import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { WebSocketServer } from "ws";
import type { Logger } from "../../core/api/index.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import type { Peer } from "../peer.ts";
import type { Entrance } from "../recognise.ts";
import { CuttingSocket } from "./cutting-socket.ts";
import { MAX_PIECE_BYTES } from "./frame-cutter.ts";
import { CARRIED_PROTOCOLS, chooseSubprotocol, SUBPROTOCOLS } from "./subprotocols.ts";
import { WebSocketStream } from "./websocket-stream.ts";

export interface UpgradeRequest {
  readonly request: IncomingMessage;
  readonly socket: Duplex;
  /** What came behind the request. */
  readonly head: Buffer;
  readonly peer: Peer;
  readonly entrance: Entrance;
}

/** Opens the WebSocket, and hands what it carries back to the listener. Throws if it serves nothing that is offered. */
export function upgrade({ request, socket, head, peer, entrance }: UpgradeRequest, logger: Logger): void {
  const served = CARRIED_PROTOCOLS.filter((name) => entrance.protocols.includes(name));
  const subprotocol = negotiate(request.headers["sec-websocket-protocol"], served);
  const protocols = served.filter((name) => SUBPROTOCOLS.get(subprotocol ?? "")?.includes(name) ?? true);

  const server = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    autoPong: false,
    maxPayload: MAX_PIECE_BYTES,
    handleProtocols: () => subprotocol ?? false,
  });
  const cutting = new CuttingSocket(socket, head);
  server.handleUpgrade(request, cutting, Buffer.alloc(0), (webSocket) => {
    webSocket.on("error", ({ message }) => {
      logger.warn("Closing a WebSocket after an error", { client: peer.address, reason: message });
    });
    const stream = new WebSocketStream(webSocket, cutting);
    entrance.accept(stream, peer, protocols, (protocol) => stream.carry(protocol));
  });
}

function negotiate(offer: string | undefined, served: readonly string[]): string | undefined {
  if (served.length === 0) {
    throw new BrokerError("INVALID_ARGUMENT", "This listener serves none of the protocols that WebSocket carries.");
  }
  if (offer === undefined) return undefined;
  const chosen = chooseSubprotocol(new Set(offer.split(",").map((name) => name.trim())), served);
  if (chosen !== undefined) return chosen;
  const problem = `The subprotocols ${quote(offer)} name none of this listener's protocols: ${served.join(", ")}.`;
  throw new BrokerError("INVALID_ARGUMENT", problem);
}
