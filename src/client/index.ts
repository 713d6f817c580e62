import type { BrokerAddress, Client, ConnectOptions } from "./api/client.ts";
import { connectWith } from "./connect.ts";
import { listedBy, lookupOf } from "./transport/finding.ts";

export * from "./api/index.ts";

/**
 * Connects to `amqp://user:password@host:port`, the same with `amqps://`, `ws://` or `wss://`, or to a broker that runs
 * in this process. With a list, it takes the first that answers, and fails over along the rest. `amqp+srv://name` finds
 * brokers by DNS.
 */
export function connect(
  broker: BrokerAddress | readonly BrokerAddress[],
  options: ConnectOptions = {},
): Promise<Client> {
  return connectWith({ lookupOf, listedBy }, broker, options);
}
