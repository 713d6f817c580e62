// What a program that embeds the broker sees of its routes.
import type { PropertyValue } from "../message/js-values.ts";

/** A message, as a function in a route is given it. */
export interface RouteMessage<Body = unknown> {
  /** Parsed if it is JSON; otherwise text or bytes. */
  readonly body: Body;
  readonly properties: Readonly<Record<string, PropertyValue>>;
  /** The sender's own. */
  readonly messageId: string | undefined;
  readonly correlationId: string | undefined;
  readonly contentType: string | undefined;
  readonly type: string | undefined;
  /** Where it was sent, as in `queue:orders`. After a step that has a queue of its own, it is that queue. */
  readonly destination: string;
  readonly priority: number;
  readonly group: string | undefined;
}

// A method's parameter is bivariant, so a function may say what body it expects.
export type RouteFunction = { call(message: RouteMessage): unknown }["call"];
