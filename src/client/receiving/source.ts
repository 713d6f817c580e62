import { parseReplayStart } from "../../message/replay-start.ts";
import type { Value } from "../../message/value.ts";
import { GROUPS_ONE_AT_A_TIME } from "../../protocols/amqp10/codec/extensions.ts";
import { capabilityOf, filtersFor } from "../../protocols/amqp10/codec/index.ts";
import type { Address } from "../address.ts";
import type { LinkRequest } from "../amqp/link.ts";
import type { Session } from "../amqp/session.ts";
import type { StandardSchema, SubscribeOptions } from "../api/destinations.ts";
import { optionalText, wrongArgument } from "../arguments.ts";

/** As JMS has a shared subscription without a client id, so that a Java consumer can use the same name. */
const SHARED_BY_ALL = ["shared", "global"];

/** What the client itself asks for, beyond a user's options. */
export interface SourceOptions {
  readonly schema?: StandardSchema | undefined;
  readonly browse?: boolean;
  /** A queue that the broker names, and that ends with the link. */
  readonly temporary?: boolean;
  readonly groupsOneAtATime?: boolean;
}

/** Which messages a receiver gets. */
export interface Source extends SourceOptions {
  readonly address: Address;
  readonly selector: string | undefined;
  readonly durable: string | undefined;
  readonly shared: string | undefined;
  /** As `parseReplayStart` reads it. */
  readonly from: string | undefined;
  readonly stream: boolean;
}

export function toSource(address: Address, options: SubscribeOptions & SourceOptions): Source {
  const { selector, durable, shared, from, stream, schema, browse, temporary, groupsOneAtATime } = options;
  for (const [option, name] of Object.entries({ durable, shared })) {
    if (optionalText(option, name) === "" || name?.includes("|")) {
      throw wrongArgument(`The name of a ${option} subscription`, 'text that has no "|" in it', name);
    }
  }
  if (durable !== undefined && shared !== undefined) {
    throw wrongArgument("The option shared", "left out, since a durable subscription is shared already", shared);
  }
  const condition = optionalText("selector", selector)?.trim() || undefined;
  const reading = { stream: Boolean(stream), schema, browse, temporary, groupsOneAtATime };
  return { address, selector: condition, durable, shared, from: writeReplayStart(from), ...reading };
}

/** A duration stays one, so that the two clocks need not agree. */
function writeReplayStart(from: SubscribeOptions["from"]): string | undefined {
  if (from === undefined) return undefined;
  const written = from instanceof Date ? String(from.toJSON() ?? from) : String(from);
  parseReplayStart(written, Date.now());
  return written;
}

export function linkRequest(session: Session, wanted: Source): Omit<LinkRequest, "role"> {
  const { address, selector, durable, shared, from, browse, temporary, groupsOneAtATime } = wanted;
  const capabilities = [capabilityOf(address.destination)];
  const where = temporary ? { dynamic: true } : { address: address.text, filter: filtersFor(selector, false) };
  const source = { kind: "source", ...where, capabilities, distributionMode: browse ? "copy" : undefined } as const;
  const properties = new Map<string, Value>();
  if (from !== undefined) properties.set("from", from);
  if (groupsOneAtATime) properties.set(GROUPS_ONE_AT_A_TIME, true);
  const acknowledged = { sndSettleMode: "unsettled", rcvSettleMode: "second" } as const;

  const name = durable ?? shared;
  if (name === undefined) {
    // What ends with its link, or stays in its queue, would gain nothing from being acknowledged.
    const isSettled = browse || temporary || address.destination.kind === "topic";
    const modes = isSettled ? ({ sndSettleMode: "settled" } as const) : acknowledged;
    return { name: session.nameLink("receiver-"), source, properties, ...modes };
  }
  const lasting = durable === undefined ? {} : ({ durable: "unsettled-state", expiryPolicy: "never" } as const);
  return {
    name: session.nameLink(`${name}|global`),
    source: { ...source, ...lasting, distributionMode: "copy", capabilities: [...capabilities, ...SHARED_BY_ALL] },
    properties,
    ...acknowledged,
  };
}

/** A link with no source finds a subscription by its name, and closing that link deletes it. */
export function lookupRequest(session: Session, durable: string): LinkRequest {
  const name = session.nameLink(`${durable}|global`);
  return { name, role: "receiver", target: { kind: "target" }, desiredCapabilities: SHARED_BY_ALL };
}
