// What long polls and streams have in common.
import * as z from "zod";
import type { ConsumerOptions, Delivery, Session } from "../core/api/index.ts";
import type { Destination, DestinationKind } from "../message/destination.ts";
import { BrokerError, quote } from "../message/errors.ts";
import { LARGE_BODY_BYTES } from "../message/large-body.ts";
import type { Message } from "../message/message.ts";
import { durationUpTo, nameOf, text, time, timeOf, wholeNumber } from "./fields.ts";
import type { Lease } from "./leases.ts";
import { selector } from "./message-fields.ts";
import { describeMessage, messageView } from "./message-view.ts";

export const MAX_BATCH = 100;
const MAX_LEASE_MS = 12 * 3_600_000;
const DEFAULT_LEASE_MS = 30_000;

export const leaseTime = durationUpTo(MAX_LEASE_MS)
  .refine((ms) => ms > 0, "must be more than 0")
  .prefault(`${DEFAULT_LEASE_MS / 1000}s`);

export const preview = wholeNumber(0, LARGE_BODY_BYTES)
  .default(LARGE_BODY_BYTES)
  .describe("the most bytes of a body to include");

export const receivedMessage = messageView.extend({
  source: z.string().describe("the queue that it comes from, or the topic that it was published to"),
});

export const leaseView = z.object({ lease: z.string().describe("names it when it is settled"), leaseExpiresAt: time });

export function leasingFields(kind: DestinationKind) {
  const subscription = text.max(4096, "is too long").describe("the durable subscription's name; first use makes it");
  return {
    name: nameOf(kind),
    // A queue has no such field, but its handler is the same.
    ...((kind === "topic" && { subscription }) as { subscription: z.ZodType<string | undefined> }),
    selector,
    lease: leaseTime.describe("how long each message may stay unsettled"),
    preview,
  };
}

export function describeDelivery(message: Message, delivery: Delivery, maxBodyBytes: number) {
  return { ...describeMessage(message, delivery.deliveryCount, maxBodyBytes), source: delivery.source.key };
}

export function describeLease({ id, expiresAt }: Lease): z.output<typeof leaseView> {
  return { lease: id, leaseExpiresAt: timeOf(expiresAt) };
}

interface Source {
  readonly name: Destination;
  readonly subscription?: string | undefined;
  readonly selector?: string | undefined;
}

/** A subscription that is there is joined as it is: by JMS's rules, a slip in one request would delete its messages. */
export function consumerOf({ name, subscription, selector }: Source, session: Session): ConsumerOptions {
  if (subscription === undefined) return { sources: [name], selector };
  session.check("receive", name);
  const named = { name: subscription, global: true };
  const known = session.findDurableSubscription(named);
  const isSame = String(known?.topics) === name.key && (selector?.trim() ?? known?.selector) === known?.selector;
  if (known !== undefined && (!isSame || known.noLocal)) {
    throw new BrokerError("DEFINITION_CONFLICT", `Subscription ${quote(subscription)} has another topic or selector.`);
  }
  return {
    sources: [name],
    selector: known?.selector ?? selector,
    subscription: { ...named, durable: true, shared: known?.shared ?? true },
  };
}
