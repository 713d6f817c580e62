import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { USER_PROPERTY } from "../../message/content.ts";
import type { Destination } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import { decodeText } from "../../message/text.ts";
import { Arrivals } from "../arrivals.ts";
import { asKey, asWhole } from "../computations.ts";
import { type Content, contentOf, JSON_TYPE, valueIn, WITHOUT_KEYS, withNewId } from "../content.ts";
import { type Computation, type Flow, type Gatherer, MAX_HELD_BYTES, MAX_HELD_MESSAGES, type Run } from "../flow.ts";
import type { Site } from "../plan.ts";
import { sendingToGather } from "./gathering.ts";
import type { SettingsOf } from "./settings.ts";
import { SPLIT_ID, SPLIT_INDEX, SPLIT_SIZE } from "./shaping.ts";

/** So that the result can be read by a step, and stored as one message. */
const MAX_GROUP_BYTES = 32 * 2 ** 20;

type Reason = "count" | "until" | "timeout" | "limit";

interface Group {
  readonly key: string;
  readonly first: Message;
  /** Each as JSON. */
  readonly bodies: string[];
  readonly deliveries: Run["deliveries"];
  /** The properties of the first that not all have alike. */
  readonly differing: Set<string>;
  isDurable: boolean;
  sizeBytes: number;
}

interface Rules {
  readonly key: Computation<unknown>;
  readonly count: Computation<unknown> | undefined;
  readonly until: Computation<unknown> | undefined;
  readonly untilReadsAll: boolean;
  readonly timeoutMs: number | undefined;
  readonly maxBytes: number;
  readonly done: Destination;
}

export function aggregate(
  { key, count, until, timeout }: SettingsOf<"aggregate">,
  { plan, path, label, next }: Site,
): Flow {
  const { computations } = plan;
  const size = count ?? (key === undefined && until === undefined ? { property: SPLIT_SIZE } : undefined);
  const rules: Rules = {
    key: computations.expression(key ?? { property: SPLIT_ID }),
    count:
      typeof size === "number"
        ? computations.value(size)
        : size === undefined
          ? undefined
          : computations.expression(size),
    until: until === undefined ? undefined : computations.condition(until),
    untilReadsAll: typeof until === "object" && until.jsonata !== undefined,
    timeoutMs: timeout,
    maxBytes: MAX_GROUP_BYTES,
    done: plan.queueAt(path, "done"),
  };
  const queue = plan.queueAt(path);
  plan.stages.push(
    { queue, step: label, gatherer: () => new Aggregator(rules) },
    { queue: rules.done, step: label, flow: next },
  );
  return sendingToGather(queue);
}

class Aggregator implements Gatherer {
  readonly isSync = false;
  readonly #rules: Rules;
  readonly #groups = new Arrivals<string, Group>();
  #heldMessages = 0;
  #heldBytes = 0;

  constructor(rules: Rules) {
    this.#rules = rules;
  }

  get isHolding(): boolean {
    return this.#groups.size > 0;
  }

  get dueAt(): number | undefined {
    const oldest = this.#groups.oldest?.value;
    const { timeoutMs } = this.#rules;
    return oldest === undefined || timeoutMs === undefined ? undefined : oldest.first.receivedAt + timeoutMs;
  }

  async of(message: Message, run: Run): Promise<void> {
    const rules = this.#rules;
    // All that can fail comes before anything changes.
    const key = asKey(await rules.key.of(message, run), "key");
    const count = rules.count && asWhole(await rules.count.of(message, run), "count", 1);
    const body = asJson(await contentOf(message));
    const known = this.#groups.get(key);
    const closing = known && this.#reasonToClose(known, message, body);
    const isLast = await this.#meetsUntil(message, body, closing ? undefined : known, run);

    const deliveries = run.deliveries.splice(0);
    if (known && closing) this.#release(known, closing, run);
    const group = this.#add(key, message, body, deliveries);
    if (isLast) this.#release(group, "until", run);
    else if (count !== undefined && group.bodies.length >= count) this.#release(group, "count", run);
    while (this.#heldMessages > MAX_HELD_MESSAGES || this.#heldBytes > MAX_HELD_BYTES) {
      this.#release(this.#groups.oldest?.value as Group, "limit", run);
    }
  }

  releaseDue(run: Run): void {
    const oldest = this.#groups.oldest?.value;
    if (oldest !== undefined) this.#release(oldest, "timeout", run);
  }

  /** The times are those of arrival in the queue, so a backlog or a restart makes the same groups. */
  #reasonToClose(group: Group, { receivedAt }: Message, body: string): Reason | undefined {
    const { timeoutMs = Number.POSITIVE_INFINITY, maxBytes } = this.#rules;
    if (receivedAt >= group.first.receivedAt + timeoutMs) return "timeout";
    return group.sizeBytes + Buffer.byteLength(body) > maxBytes ? "limit" : undefined;
  }

  #meetsUntil(message: Message, body: string, group: Group | undefined, run: Run): unknown {
    const { until, untilReadsAll } = this.#rules;
    if (!untilReadsAll) return until?.of(message, run);
    return until?.of(run.services.composer.change(message, { content: listOf([...(group?.bodies ?? []), body]) }), run);
  }

  #add(key: string, message: Message, body: string, deliveries: Run["deliveries"]): Group {
    let group = this.#groups.get(key);
    if (group === undefined) {
      group = {
        key,
        first: message,
        bodies: [],
        deliveries: [],
        differing: new Set(),
        isDurable: false,
        sizeBytes: message.bytes.length,
      };
      this.#groups.set(key, group);
      this.#heldBytes += group.sizeBytes;
    }
    for (const [name, value] of group.first.headers.properties) {
      if (!isDeepStrictEqual(message.headers.properties.get(name), value)) group.differing.add(name);
    }
    if (message.group !== group.first.group) group.differing.add("JMSXGroupID");
    if (message.headers.userId !== group.first.headers.userId) group.differing.add(USER_PROPERTY);
    const bodyBytes = Buffer.byteLength(body);
    group.bodies.push(body);
    group.deliveries.push(...deliveries);
    group.isDurable ||= message.durable;
    group.sizeBytes += bodyBytes;
    this.#heldMessages++;
    this.#heldBytes += bodyBytes;
    return group;
  }

  #release(group: Group, reason: Reason, run: Run): void {
    const { key, first, bodies, deliveries, differing } = group;
    this.#groups.delete(key);
    this.#heldMessages -= bodies.length;
    this.#heldBytes -= group.sizeBytes;
    const properties = {
      ...WITHOUT_KEYS,
      ...Object.fromEntries([...differing, SPLIT_ID, SPLIT_INDEX, SPLIT_SIZE].map((name) => [name, undefined])),
      "x-aggregate-key": key,
      "x-aggregate-size": bodies.length,
      "x-aggregate-reason": reason,
    };
    const envelope = first.withBytes(first.bytes);
    // One part's lifetime is not the others'.
    Object.assign(envelope, { durable: group.isDurable, expiresAt: 0 });
    const userId = differing.has(USER_PROPERTY) ? undefined : first.headers.userId;
    const headers = { ...withNewId(first, `ID:${randomUUID()}`), userId };
    const changes = { content: listOf(bodies), properties, headers };
    for (const delivery of deliveries) run.deliveries.push(delivery);
    run.send(
      run.services.composer.change(envelope, changes),
      this.#rules.done,
      deliveries.map(({ messageId }) => messageId),
    );
  }
}

/** JSON stays as it was written, so that long numbers keep their digits. Bytes become base64. */
function asJson(content: Content): string {
  const value = valueIn(content);
  if (value instanceof Uint8Array) return JSON.stringify(Buffer.from(value).toString("base64"));
  if (typeof value === "string") return JSON.stringify(value);
  return (typeof content.body === "string" ? content.body : decodeText(content.body)).trim();
}

function listOf(bodies: readonly string[]): Content {
  return { body: `[${bodies.join(",")}]`, contentType: JSON_TYPE };
}
