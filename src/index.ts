import { assembleBroker } from "./broker.ts";
import type { BrokerConfig } from "./config/public-types.ts";
import type { Broker, StartOptions } from "./running-broker.ts";

export type * from "./config/public-types.ts";
export { BrokerError, type ErrorCode } from "./message/errors.ts";
export type { PropertyValue } from "./message/js-values.ts";
export type * from "./routes/api.ts";
export * from "./routes/builder.ts";
export type * from "./security/plugin.ts";
export type { ListenAddress } from "./transport/peer.ts";
export type { Broker, StartOptions };

/** Resolves once the stored messages are recovered and every listener is open; for a standby, once it has taken over. */
export function startBroker(config: BrokerConfig = {}, { signal }: StartOptions = {}): Promise<Broker> {
  return assembleBroker(config, { signal });
}
