import type { BrokerAddress, Client, ConnectOptions } from "./api/client.ts";
import { connectWith } from "./connect.ts";
import { dialFromNode } from "./transport/tcp.ts";

export * from "./api/index.ts";

/**
 * Connects to `amqp://user:password@host:port`, the same with `amqps://`, `ws://` or `wss://`, or to a broker that runs
 * in this process. With a list, it takes the first that answers, and fails over along the rest.
 */
export function connect(
  broker: BrokerAddress | readonly BrokerAddress[],
  options: ConnectOptions = {},
): Promise<Client> {
  return connectWith(dialFromNode, broker, options);
}
