import { assembleBroker } from "./broker.ts";
import type { BrokerConfig } from "./config/public-types.ts";
import type { Broker } from "./running-broker.ts";

export type { Plan } from "./config/public-types.ts";
export { BrokerError, type ErrorCode } from "./message/errors.ts";
export type { PropertyValue } from "./message/js-values.ts";
export type * from "./security/plugin.ts";
export type { ListenAddress } from "./transport/peer.ts";
export type { Broker, BrokerConfig };

/** Resolves once the stored messages are recovered and every listener is open. */
export function startBroker(config: BrokerConfig = {}): Promise<Broker> {
  return assembleBroker(config, {});
}
