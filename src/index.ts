export { type Broker, startBroker } from "./broker.ts";
export type { Plan } from "./config/live/plan.ts";
export type { BrokerConfig } from "./config/schema.ts";
export { BrokerError, type ErrorCode } from "./message/errors.ts";
export type * from "./security/plugin.ts";
