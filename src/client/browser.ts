// What `posthorn/client` is in a browser: the same, with nothing of Node's in it.
import { BrokerError } from "../message/errors.ts";
import type { BrokerAddress, Client, ConnectOptions } from "./api/client.ts";
import { connectWith, type Finder } from "./connect.ts";
import { findEndpoint } from "./transport/endpoint.ts";
import type { Dialler } from "./transport/transport.ts";
import { carryByWebSocket, SUBPROTOCOL } from "./transport/websocket.ts";

export * from "./api/index.ts";

// A browser does not tell a page why.
const explain = () => new Error("the WebSocket failed: the address may be wrong, or this page not in allowedOrigins");

const dialFromBrowser: Dialler = async ({ webSocketUrl }) => {
  if (webSocketUrl === undefined) {
    throw new BrokerError("INVALID_ARGUMENT", "A browser can reach a broker only by ws:// or wss://.");
  }
  return (listener) => carryByWebSocket(new WebSocket(webSocketUrl, SUBPROTOCOL), listener, explain);
};

const finder: Finder = {
  async lookupOf(target, { tls }) {
    const endpoint = await findEndpoint(dialFromBrowser, target, tls);
    return async () => [endpoint];
  },
  // Brokers list no addresses for WebSocket.
  listedBy: async () => [],
};

export function connect(
  broker: BrokerAddress | readonly BrokerAddress[],
  options: ConnectOptions = {},
): Promise<Client> {
  return connectWith(finder, broker, options);
}
