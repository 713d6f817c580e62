// What the client is to its users, in Node and in a browser alike.
export { BrokerError, type ErrorCode } from "../../message/errors.ts";
export type { Duration } from "../../message/units.ts";
export type { Admin, AdminOptions } from "./admin.ts";
export type * from "./client.ts";
export type * from "./destinations.ts";
export type { Message, PropertyValue, SendOptions } from "./message.ts";
export type { Operations } from "./operations.ts";
export type * from "./space.ts";
