import type { Scheduler } from "../../core/api/index.ts";
import { applyControl, CONTROL_NAMES, MAX_TIME, REMOVED_ON_DELIVERY } from "../../message/controls.ts";
import type { Destination } from "../../message/destination.ts";
import { MAX_PRIORITY, Message } from "../../message/message.ts";
import { destinationType, REPLY_TO_TYPE } from "./codec/annotations.ts";
import { namedEntriesOf } from "./codec/field-types.ts";
import { amqp10Format, changeEntries, replyDestination } from "./codec/format.ts";
import { NameSet } from "./codec/name-set.ts";
import { type Outline, textAt } from "./codec/outline.ts";
import { Sections } from "./codec/sections.ts";

/** The application properties that `outlineMessage` is to look out for. */
export const CONTROLS = new NameSet(CONTROL_NAMES);

/** Fills in the envelope. The bytes stay as they came, unless they hold something that no consumer should see. */
export function toMessage(
  bytes: Uint8Array,
  outline: Outline,
  destination: Destination,
  clock: Pick<Scheduler, "now">,
): Message {
  const message = new Message(amqp10Format, forPassingOn(bytes, outline, destination), destination);
  message.durable = outline.durable;
  message.priority = Math.min(outline.priority, MAX_PRIORITY);
  message.idHash = outline.idHash;
  message.correlationHash = outline.correlationHash;
  message.deliverAt = outline.deliveryTime;
  message.routesAtOnce = outline.deliveryTime > 0;
  if (outline.absoluteExpiryTime !== 0) message.expiresAt = Math.min(Math.max(outline.absoluteExpiryTime, 1), MAX_TIME);
  else if (outline.ttl > 0) message.expiresAt = clock.now() + outline.ttl;

  const hasControls = outline.hasWatchedProperty || outline.deliveryDelay > 0;
  const controlled = hasControls ? withControls(message, outline, clock.now()) : message;
  const group = textAt(bytes, outline.groupIdAt);
  if (group !== undefined) applyControl(controlled, "JMSXGroupID", group, 0);
  return controlled;
}

function withControls(message: Message, outline: Outline, now: number): Message {
  const removed = new Map<string, undefined>();
  for (const [name, value] of namedEntriesOf(new Sections(message.bytes).get("application-properties"))) {
    applyControl(message, name, value, now);
    if (REMOVED_ON_DELIVERY.has(name)) removed.set(name, undefined);
  }
  if (outline.deliveryDelay > 0) {
    message.deliverAt = Math.max(message.deliverAt, Math.min(now + outline.deliveryDelay, MAX_TIME));
  } else if (removed.size === 0) return message;
  message.receivedAt = now;
  return message.amended(removed);
}

/** Doing this once on the way in lets a first delivery be a plain copy. */
function forPassingOn(bytes: Uint8Array, outline: Outline, destination: Destination): Uint8Array {
  const isOfLastHop = outline.hasDeliveryAnnotations || outline.deliveryCount > 0 || outline.firstAcquirer;
  // Qpid JMS takes an unmarked reply-to to be of its consumer's kind, while its sender meant a queue.
  const misleads = outline.hasReplyTo && !outline.hasReplyToType && destination.kind === "topic";
  if (!isOfLastHop && !misleads) return bytes;

  const sections = new Sections(bytes);
  if (isOfLastHop) {
    sections.set("delivery-annotations", undefined);
    sections.header = { ...sections.header, firstAcquirer: undefined, deliveryCount: undefined };
  }
  const replyTo = misleads ? replyDestination(sections.properties.replyTo ?? "", sections) : undefined;
  if (replyTo) changeEntries(sections, "message-annotations", new Map([[REPLY_TO_TYPE, destinationType(replyTo)]]));
  return sections.toBytes();
}
