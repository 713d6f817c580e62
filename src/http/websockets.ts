import { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Logger } from "../core/api/index.ts";
import { BrokerError } from "../message/errors.ts";
import { describeError } from "../system/describe-error.ts";
import type { UpgradeRequest } from "../transport/websocket/upgrade.ts";
import { answerProblem } from "./answers.ts";
import { checkWebSocketOrigin } from "./origin.ts";

/**
 * Node takes every request with an `Upgrade` header away from the ordinary handler, and Java's HTTP client sends
 * `Upgrade: h2c` with ordinary requests. This one counts only an upgrade to WebSocket.
 */
export class Request extends IncomingMessage {
  declare wantsUpgrade: boolean;

  get upgrade(): boolean {
    return this.wantsUpgrade && (this.method === "CONNECT" || this.headers.upgrade?.toLowerCase() === "websocket");
  }

  set upgrade(wanted: boolean) {
    this.wantsUpgrade = wanted;
  }
}

export async function openWebSocket(asked: UpgradeRequest, allowedOrigins: readonly string[], logger: Logger) {
  const { request, socket, peer } = asked;
  try {
    checkWebSocketOrigin(request, allowedOrigins);
    const { upgrade } = await import("../transport/websocket/upgrade.ts");
    if (socket.destroyed || socket.readableEnded) socket.destroy();
    else upgrade(asked, logger);
  } catch (error) {
    if (error instanceof BrokerError) {
      // A browser does not show a page why, so this line is where its author finds out.
      logger.warn("A WebSocket was refused", { client: peer.address, reason: error.message });
      refuse(asked, error);
    } else {
      logger.error("A WebSocket could not be served", { error: describeError(error) });
      socket.destroy();
    }
  }
}

function refuse({ request, socket }: UpgradeRequest, error: BrokerError): void {
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.once("finish", () => socket.destroy());
  try {
    response.assignSocket(socket as Socket);
  } catch {
    // The answer to an earlier request on this connection is still being written.
    socket.destroy();
    return;
  }
  answerProblem(response, error);
}
