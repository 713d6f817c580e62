// All that a protocol may use of the core.
export type { LogFields, Logger } from "../logger.ts";
export type { Scheduler, Timer } from "../scheduler.ts";
export type { Json } from "../store.ts";
export type * from "./access.ts";
export type * from "./branches.ts";
export type * from "./consumer.ts";
export type * from "./inbox.ts";
export type * from "./large-body-writer.ts";
export type * from "./producer.ts";
export type * from "./session.ts";
export type * from "./topology.ts";
export type * from "./transaction.ts";
export * from "./tunnel.ts";
