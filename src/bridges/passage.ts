// What becomes of a message as it crosses: its new name, its marks, and what is left behind.
import { createHash } from "node:crypto";
import { type Body, USER_PROPERTY } from "../message/content.ts";
import { applyControl, REMOVED_ON_DELIVERY } from "../message/controls.ts";
import type { Destination } from "../message/destination.ts";
import { BrokerError, quote } from "../message/errors.ts";
import { GatheredBody } from "../message/gathered-body.ts";
import { hashIdText, NO_ID } from "../message/id-hash.ts";
import { correlationIdToString } from "../message/ids.ts";
import type { LargeBody } from "../message/large-body.ts";
import type { Message } from "../message/message.ts";
import { decodeText } from "../message/text.ts";
import type { Value } from "../message/value.ts";
import { MAX_BODY_BYTES, type Plan } from "./plan.ts";
import { rename } from "./renaming.ts";

/** A mark for each place that a bridge has taken the message from. It is text, which every protocol carries. */
const PLACES_PROPERTY = "x-bridged-from";
const MAX_CROSSINGS = 16;
const MAX_DESCRIPTION_LENGTH = 1024;

type Changes = Map<string, Value | undefined>;

export class Passage {
  readonly #plan: Plan;
  readonly #sourceSide: string;
  readonly #targetSide: string;

  constructor(plan: Plan, brokerId: string) {
    const { vhost, direction } = plan.settings;
    const here = JSON.stringify([brokerId, vhost]);
    const addresses = plan.urls.map((url) => `${url.host}:${url.port}/${url.vhost ?? "/"}`);
    const there = JSON.stringify([brokerId, addresses.sort()]);
    this.#plan = plan;
    [this.#sourceSide, this.#targetSide] = direction === "in" ? [there, here] : [here, there];
  }

  /** The message for the target, or `undefined` if it is not to cross. Throws if it cannot. */
  prepare(message: Message, id: string | undefined, now: number): Message | undefined {
    const { source, selector, settings } = this.#plan;
    if (source.kind === "topic" && selector?.test(message, 0) === false) return undefined;
    const target = this.#targetOf(message);
    const places = this.#placesAfter(message, target);
    if (places === undefined) return undefined;
    if ((message.large?.sizeBytes ?? 0) > MAX_BODY_BYTES) throw tooLarge();

    const onward = atOnce(message, target, now);
    const changes = leftBehind(message).set(PLACES_PROPERTY, places);
    if (settings.direction === "in") {
      this.#readEnvelope(onward, message, id);
    } else {
      // The sender's own could also be that of another message, which goes to the same target from another source.
      onward.dedupId = id;
      changes.set("x-dedup-id", id);
    }
    return onward.annotated(changes);
  }

  /** It is labelled so that a retry of the dead letters sends it on its way again. */
  asDeadLetter(message: Message, cause: BrokerError, attempts: number, now: number): Message {
    const { name, source, target, deadLetter, settings } = this.#plan;
    const isIn = settings.direction === "in";
    const origin = isIn ? (rename(message.destination, source, target) ?? target) : message.destination;
    const letter = atOnce(message, deadLetter, now);
    letter.expiresAt = 0;
    letter.lastValueKey = undefined;
    const changes = leftBehind(message)
      .set("x-dead-reason", isIn && origin.kind === "topic" ? "unroutable" : "rejected")
      .set("x-dead-queue", origin.kind === "queue" ? origin.name : origin.key)
      .set("x-dead-subscription", !isIn && source.kind === "topic" ? source.key : undefined)
      .set("x-dead-subscription-id", undefined)
      .set("x-dead-time", { type: "long", value: BigInt(Math.round(now)) })
      .set("x-dead-attempts", { type: "int", value: attempts })
      .set("x-dead-description", `Bridge ${quote(name)}: ${cause.message}`.slice(0, MAX_DESCRIPTION_LENGTH));
    return letter.amended(changes);
  }

  #targetOf({ destination }: Message): Destination {
    const { source, target, settings } = this.#plan;
    const renamed = rename(destination, source, target);
    if (renamed === undefined) {
      const problem = `The message is from ${quote(destination.key)}, which gives no name for ${quote(target.key)}.`;
      throw new BrokerError("INVALID_DESTINATION", problem);
    }
    // The bridge may do anything here, so the other broker must not be able to choose a place such as `$admin`.
    const isChosenThere = settings.direction === "in" && typeof target.levels[0] !== "string";
    if (isChosenThere && renamed.name.startsWith("$")) {
      throw new BrokerError(
        "INVALID_DESTINATION",
        `A wildcard cannot stand for the reserved name ${quote(renamed.key)}.`,
      );
    }
    return renamed;
  }

  /** `undefined` for an echo: a topic's subscribers have had what has been there before. */
  #placesAfter({ destination, headers }: Message, target: Destination): string | undefined {
    const written = headers.properties.get(PLACES_PROPERTY);
    const places = typeof written === "string" ? written.split(",", MAX_CROSSINGS) : [];
    const here = markOf(this.#sourceSide, destination);
    if (places.length === 0) return here;
    if (destination.kind === "topic" && places.includes(here)) return undefined;
    if (target.kind === "topic" && places.includes(markOf(this.#targetSide, target))) return undefined;
    if (places.length < MAX_CROSSINGS) return [...places, here].join();
    throw new BrokerError("INVALID_MESSAGE", `The message has crossed ${MAX_CROSSINGS} bridges, so they form a loop.`);
  }

  #readEnvelope(onward: Message, { headers }: Message, sourcesId: string | undefined): void {
    for (const [name, value] of headers.properties) {
      if (!REMOVED_ON_DELIVERY.has(name)) applyControl(onward, name, value, onward.receivedAt);
    }
    const [messageId, correlationId] = [headers.messageId, headers.correlationId].map(correlationIdToString);
    onward.idHash = messageId === undefined ? NO_ID : hashIdText(messageId);
    onward.correlationHash = correlationId === undefined ? NO_ID : hashIdText(correlationId);
    const id = this.#plan.settings.dedupByMessageId ? (messageId ?? sourcesId) : undefined;
    if (id) onward.dedupId ??= createHash("sha256").update(`${this.#plan.name} ${id}`).digest("base64url");
  }
}

export function tooLarge(): BrokerError {
  const limit = `${MAX_BODY_BYTES / 2 ** 20} MiB`;
  return new BrokerError("MESSAGE_TOO_LARGE", `The message is larger than the ${limit} that a bridge carries.`);
}

/** The same message with its large body in its bytes. */
export async function madeWhole(message: Message, large: LargeBody): Promise<Message> {
  const gathered = new GatheredBody(large.sizeBytes);
  const reader = large.open();
  try {
    for (let piece = await reader.read(); piece !== undefined; piece = await reader.read()) gathered.add(piece);
  } finally {
    reader.close();
  }
  const bytes = gathered.bytes as Uint8Array;
  const body: Body = large.kind === "text" ? { kind: "text", text: decodeText(bytes) } : { kind: "bytes", bytes };
  const whole = message.withBytes(message.format.write(message, message.headers, body));
  whole.large = undefined;
  return whole;
}

function markOf(side: string, { key }: Destination): string {
  return createHash("sha256").update(side).update(key).digest("base64url").slice(0, 12);
}

/** Its source has served whatever schedule it had. */
function atOnce(message: Message, destination: Destination, now: number): Message {
  const other = message.withBytes(message.bytes);
  other.destination = destination;
  other.receivedAt = now;
  other.deliverAt = 0;
  other.routesAtOnce = false;
  other.recurrence = undefined;
  other.sequence = undefined;
  other.dedupId = undefined;
  other.label = undefined;
  if (destination.kind === "queue") other.retain = undefined;
  return other;
}

/** One broker's users mean nothing to another, and RabbitMQ refuses a message that names any but the one logged in. */
function leftBehind({ headers }: Message): Changes {
  const names = [...headers.properties.keys()].filter((name) => REMOVED_ON_DELIVERY.has(name));
  if (headers.userId !== undefined || headers.properties.has(USER_PROPERTY)) names.push(USER_PROPERTY);
  return new Map(names.map((name) => [name, undefined]));
}
