import type { CoreContext } from "../context.ts";
import { figuresOf } from "../inspect/queues.ts";
import type { Queue } from "../queue/queue.ts";
import { Series, type SeriesShape } from "./series.ts";

export const RATES = ["enqueued", "delivered", "acknowledged"] as const;
export const COUNTS = [...RATES, "expired", "deadLettered", "dropped"] as const;
export const DEPTHS = ["ready", "unacknowledged", "scheduled"] as const;
const HOST_LEVELS = [...DEPTHS, "connections", "memoryBytes"] as const;

export type Rates = Record<(typeof RATES)[number], number>;
type Count = (typeof COUNTS)[number];
type Figures = Record<Count | (typeof DEPTHS)[number], number>;

const RATE_SHAPE = { stepSeconds: 1, points: 5, levels: [], counts: RATES } as const;
const QUEUE_SHAPE = { stepSeconds: 5, points: 60, levels: ["depth"], counts: ["enqueued", "acknowledged"] } as const;
export const SPANS = {
  hour: { stepSeconds: 1, points: 3600, levels: HOST_LEVELS, counts: COUNTS },
  day: { stepSeconds: 60, points: 1440, levels: HOST_LEVELS, counts: COUNTS },
} as const;
const MAX_QUEUE_SERIES = 2000;
const QUIET_SECONDS = QUEUE_SHAPE.stepSeconds * QUEUE_SHAPE.points;

type SeriesOf<Shape extends SeriesShape<string, string>> = Series<Shape["levels"][number], Shape["counts"][number]>;

/** What is kept of a queue until it has been quiet for a while. */
interface Recent {
  second: number;
  readonly rates: SeriesOf<typeof RATE_SHAPE>;
  series: SeriesOf<typeof QUEUE_SHAPE> | undefined;
}

/**
 * A virtual host's rates and history. A queue reports itself the first time that it changes in a second, and only
 * those are sampled. The timer runs only then, so an idle broker does no work and keeps no process alive.
 */
export class Activity {
  /** The queues and subscriptions that have messages or consumers, or have had them lately. */
  readonly inUse = new Set<Queue>();
  /** As of the last sample. The counts include those of queues that have been deleted. */
  readonly totals = noFigures();
  connections = 0;
  readonly #context: CoreContext;
  readonly #startedIn: number;
  readonly #sampled = new WeakMap<Queue, Figures>();
  /** The longest quiet first. */
  readonly #recent = new Map<Queue, Recent>();
  #history: Record<keyof typeof SPANS, SeriesOf<typeof SPANS.hour>> | undefined = undefined;
  #changed: Queue[] = [];
  #seriesCount = 0;
  #isSampleDue = false;

  constructor(context: CoreContext) {
    this.#context = context;
    this.#startedIn = this.#second;
  }

  /** The queue does not call again until it has been sampled. */
  changed(queue: Queue): void {
    if (!this.#context.keepsHistory || queue.role !== undefined) return;
    this.#changed.push(queue);
    this.inUse.add(queue);
    this.#sampleSoon();
  }

  countConnection(change: 1 | -1): void {
    this.connections += change;
    if (this.#context.keepsHistory) this.#sampleSoon();
  }

  /** Over the last five whole seconds. */
  ratesOf(queue: Queue): Rates {
    const rates = this.#recent.get(queue)?.rates;
    if (rates === undefined) return { enqueued: 0, delivered: 0, acknowledged: 0 };
    const second = this.#second;
    return {
      enqueued: rates.average(second, "enqueued"),
      delivered: rates.average(second, "delivered"),
      acknowledged: rates.average(second, "acknowledged"),
    };
  }

  /** Whether a message has been consumed in those seconds, or since. */
  isBeingConsumed(queue: Queue): boolean {
    const sampled = this.#sampled.get(queue)?.acknowledged ?? 0;
    return queue.counters.acknowledged > sampled || this.ratesOf(queue).acknowledged > 0;
  }

  seriesOf(queue: Queue) {
    const recent = this.#recent.get(queue);
    return recent && !this.#isQuiet(recent) ? recent.series?.read(this.#second) : undefined;
  }

  history(span: keyof typeof SPANS, maxPoints?: number) {
    return this.#hostSeries[span].read(this.#second, maxPoints);
  }

  get #second(): number {
    return Math.floor(this.#context.scheduler.now() / 1000);
  }

  get #hostSeries() {
    this.#history ??= { hour: new Series(SPANS.hour, this.#startedIn), day: new Series(SPANS.day, this.#startedIn) };
    return this.#history;
  }

  #sampleSoon(): void {
    if (this.#isSampleDue) return;
    this.#isSampleDue = true;
    const { scheduler } = this.#context;
    const now = scheduler.now();
    scheduler.after(1000 - (now % 1000), () => this.#sample(Math.floor(now / 1000)));
  }

  #sample(second: number): void {
    const changed = this.#changed;
    this.#changed = [];
    this.#isSampleDue = false;
    this.#forgetQuiet();
    const before = { ...this.totals };
    for (const queue of changed) this.#sampleQueue(queue, second);
    const levels = {
      ...this.totals,
      connections: this.connections,
      memoryBytes: this.#context.store.usage.memoryBytes,
    };
    const counts = difference(this.totals, before);
    for (const series of Object.values(this.#hostSeries)) series.record(second, levels, counts);
  }

  #sampleQueue(queue: Queue, second: number): void {
    queue.hasChanged = false;
    const before = this.#sampled.get(queue) ?? noFigures();
    const figures = currentFigures(queue);
    const change = difference(figures, before);
    for (const name of FIGURES) this.totals[name] += change[name];
    this.#sampled.set(queue, figures);
    if (queue.isDeleted) {
      this.#forget(queue);
      return;
    }
    const recent = this.#recent.get(queue) ?? { second, rates: new Series(RATE_SHAPE, second), series: undefined };
    this.#recent.delete(queue);
    this.#recent.set(queue, recent);
    this.inUse.add(queue);
    recent.second = second;
    recent.rates.record(second, change, change);
    if (recent.series === undefined && change.enqueued + change.delivered > 0 && this.#seriesCount < MAX_QUEUE_SERIES) {
      recent.series = new Series(QUEUE_SHAPE, second);
      this.#seriesCount++;
    }
    recent.series?.record(second, { depth: figures.ready + figures.unacknowledged + figures.scheduled }, change);
  }

  #forgetQuiet(): void {
    for (const [queue, recent] of this.#recent) {
      if (!this.#isQuiet(recent)) return;
      this.#forget(queue);
    }
  }

  #isQuiet({ second }: Recent): boolean {
    return this.#second - second > QUIET_SECONDS;
  }

  #forget(queue: Queue): void {
    if (this.#recent.get(queue)?.series !== undefined) this.#seriesCount--;
    this.#recent.delete(queue);
    if (queue.isDeleted || queue.table.size + queue.dispatcher.taps.size === 0) this.inUse.delete(queue);
  }
}

const FIGURES = [...DEPTHS, ...COUNTS];

function noFigures(): Figures {
  return {
    ready: 0,
    unacknowledged: 0,
    scheduled: 0,
    enqueued: 0,
    delivered: 0,
    acknowledged: 0,
    expired: 0,
    deadLettered: 0,
    dropped: 0,
  };
}

function currentFigures(queue: Queue): Figures {
  const figures = noFigures();
  const depths = figuresOf(queue);
  for (const name of COUNTS) figures[name] = queue.counters[name];
  for (const name of DEPTHS) figures[name] = queue.isDeleted ? 0 : depths[name];
  return figures;
}

function difference(now: Figures, before: Figures): Figures {
  const change = noFigures();
  for (const name of FIGURES) change[name] = now[name] - before[name];
  return change;
}
