import type { Destination } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import type { Value } from "../../message/value.ts";
import type { Death } from "../queue/dead-reason.ts";

const MAX_DESCRIPTION_LENGTH = 2048;
/** On a letter whose sender wrote where it died, and may not send there. */
export const UNVERIFIED_PROPERTY = "x-dead-unverified";

export interface PlaceOfDeath {
  readonly origin: Destination;
  readonly subscriptionName?: string | undefined;
  /** Names are not unique, and not every subscription has one. */
  readonly subscriptionId?: number | undefined;
  readonly at: number;
}

/** The message as it goes to the dead letters: the same id and body, saying why, where and when it died. */
export function asDeadLetter(
  message: Message,
  target: Destination,
  death: Death,
  place: PlaceOfDeath,
  moreProperties: Iterable<[string, Value | undefined]> = [],
): Message {
  const { origin, subscriptionId } = place;
  const letter = message.withBytes(message.bytes);
  letter.destination = target;
  // Nothing may make it vanish from the dead letters too.
  letter.expiresAt = 0;
  letter.deliverAt = 0;
  letter.lastValueKey = undefined;
  letter.recurrence = undefined;
  letter.label = undefined;
  return letter.amended(
    new Map<string, Value | undefined>([
      ["x-dead-reason", death.reason],
      ["x-dead-queue", origin.kind === "queue" ? origin.name : origin.key],
      ["x-dead-subscription", place.subscriptionName],
      ["x-dead-subscription-id", subscriptionId === undefined ? undefined : String(subscriptionId)],
      ["x-dead-time", { type: "long", value: BigInt(Math.round(place.at)) }],
      ["x-dead-attempts", { type: "int", value: death.attempts ?? 0 }],
      ["x-dead-description", death.description?.slice(0, MAX_DESCRIPTION_LENGTH)],
      [UNVERIFIED_PROPERTY, undefined],
      ...Object.entries(death.details ?? {}),
      ...moreProperties,
    ]),
  );
}
