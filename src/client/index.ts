export { BrokerError, type ErrorCode } from "../message/errors.ts";
export type { Duration } from "../message/units.ts";
export type { Client, ConnectOptions, TlsOptions, Transaction } from "./api/client.ts";
export type {
  BodyStream,
  ConsumeOptions,
  Queue,
  ReceiveOptions,
  SubscribeOptions,
  Subscription,
  Topic,
} from "./api/destinations.ts";
export type { Message, PropertyValue, SendOptions } from "./api/message.ts";
export { connect } from "./connect.ts";
