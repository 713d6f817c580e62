import { Heap } from "../../core/heap.ts";
import type { Destination } from "../../message/destination.ts";
import type { Message } from "../../message/message.ts";
import { Arrivals } from "../arrivals.ts";
import { asKey, asWhole } from "../computations.ts";
import { ownLastValueKey } from "../content.ts";
import {
  type Computation,
  type Flow,
  type Gatherer,
  MAX_HELD_BYTES,
  MAX_HELD_MESSAGES,
  type Run,
  type Services,
} from "../flow.ts";
import type { Site } from "../plan.ts";
import { sendingToGather } from "./gathering.ts";
import type { SettingsOf } from "./settings.ts";

/** Those that have been quiet for longest are forgotten first, and start afresh. */
const MAX_SEQUENCES = 100_000;

interface Rules {
  readonly by: Computation<unknown>;
  readonly key: Computation<unknown> | undefined;
  readonly start: number;
  readonly timeoutMs: number;
  readonly ownName: string;
  readonly done: Destination;
}

interface Held {
  readonly key: string;
  readonly number: number;
  readonly message: Message;
  readonly deliveries: Run["deliveries"];
}

export function resequence(
  { by, key, start, timeout }: SettingsOf<"resequence">,
  { plan, path, label, next }: Site,
): Flow {
  const rules: Rules = {
    by: plan.computations.expression(by),
    key: key === undefined ? undefined : plan.computations.expression(key),
    start,
    timeoutMs: timeout,
    ownName: plan.ownNameAt(path),
    done: plan.queueAt(path, "done"),
  };
  const queue = plan.queueAt(path);
  plan.stages.push(
    { queue, step: label, gatherer: (services) => new Resequencer(rules, services) },
    { queue: rules.done, step: label, flow: next },
  );
  return sendingToGather(queue);
}

/** Each sequence's next number is stored in the change that lets messages go. One that comes late goes on at once. */
class Resequencer implements Gatherer {
  readonly isSync = false;
  readonly #rules: Rules;
  /** By key. */
  readonly #next = new Arrivals<string, number>();
  readonly #waiting = new Map<string, Heap<Held>>();
  readonly #held = new Arrivals<Held, undefined>();
  #heldBytes = 0;

  constructor(rules: Rules, services: Services) {
    this.#rules = rules;
    for (const [key, next] of services.stateOf(rules.ownName).entries()) this.#next.set(key, next as number);
  }

  get isHolding(): boolean {
    return this.#held.size > 0;
  }

  get dueAt(): number | undefined {
    const oldest = this.#held.oldest?.key;
    return oldest && oldest.message.receivedAt + this.#rules.timeoutMs;
  }

  async of(message: Message, run: Run): Promise<void> {
    const rules = this.#rules;
    const number = asWhole(await rules.by.of(message, run), "by", 0);
    const key = rules.key === undefined ? "" : asKey(await rules.key.of(message, run), "key");
    const held = { key, number, message, deliveries: run.deliveries.splice(0) };
    const waiting = this.#waiting.get(key) ?? new Heap<Held>((each) => each.number);
    this.#waiting.set(key, waiting);
    waiting.push(held);
    this.#held.set(held, undefined);
    this.#heldBytes += message.bytes.length;
    this.#release(key, -1, run);
    while (this.#held.size > MAX_HELD_MESSAGES || this.#heldBytes > MAX_HELD_BYTES) this.releaseDue(run);
  }

  releaseDue(run: Run): void {
    const oldest = this.#held.oldest?.key;
    if (oldest !== undefined) this.#release(oldest.key, oldest.number, run);
  }

  /** Or they would pass for late ones, and go on in the order in which they come back. */
  undo({ services, stateChanges = [] }: Run): void {
    const stored = services.stateOf(this.#rules.ownName);
    for (const { key } of stateChanges) {
      const next = stored.get(key);
      if (typeof next === "number") this.#next.set(key, next);
      else this.#next.delete(key);
    }
  }

  /** Gaps are given up as far as `through`. */
  #release(key: string, through: number, run: Run): void {
    const waiting = this.#waiting.get(key) as Heap<Held>;
    const before = this.#next.get(key) ?? this.#rules.start;
    let next = before;
    for (let first = waiting.peek(); first && first.number <= Math.max(next, through); first = waiting.peek()) {
      waiting.pop();
      this.#held.delete(first);
      this.#heldBytes -= first.message.bytes.length;
      next = Math.max(next, first.number + 1);
      run.deliveries.push(...first.deliveries);
      run.send(
        first.message,
        this.#rules.done,
        first.deliveries.map(({ messageId }) => messageId),
      ).lastValueKey = ownLastValueKey(first.message);
    }
    if (waiting.size === 0) this.#waiting.delete(key);
    if (next !== before) this.#remember(key, next, run);
  }

  #remember(key: string, next: number, run: Run): void {
    const { ownName } = this.#rules;
    this.#next.set(key, next);
    run.store({ ownName, key, value: next });
    if (this.#next.size <= MAX_SEQUENCES) return;
    const quietest = this.#next.oldest?.key as string;
    this.#next.delete(quietest);
    run.store({ ownName, key: quietest, value: undefined });
  }
}
