import { BrokerError, quote } from "../../message/errors.ts";
import { MAX_PRIORITY, type Message, type SchemaCheck } from "../../message/message.ts";
import { DELAYED, type Entry, WAITING } from "../entries/entry.ts";
import type { Queue } from "../queue/queue.ts";
import type { Route } from "../routing/router.ts";
import type { OperatorEvent } from "../trace/events.ts";
import type { VirtualHost } from "../virtual-host.ts";
import { type Selection, type Step, visitSelected } from "./selection.ts";
import type { Slices } from "./slices.ts";

/** What a consumer or a transaction holds is theirs to settle. */
export const TRANSFERABLE = WAITING | (1 << DELAYED);
/** A paced transfer makes up for a timer that was this late, and for no longer a wait. */
const CATCH_UP_MS = 50;

/** What becomes of one message. */
export type Fate =
  | "delete"
  /** It stays where it is. */
  | "skip"
  /** The route is made only when it is needed, so that a dry run creates no queue. */
  | ((message: Message) => Route | "skip");

export interface TransferPlan {
  /** What the trace says of each message, and who did it. */
  readonly event: OperatorEvent;
  readonly user: string | undefined;
  readonly dryRun: boolean;
  /** Messages a second. */
  readonly rate: number | undefined;
  /** May throw, to end the transfer. */
  fateOf(message: Message, source: Queue): Fate;
  /** Hears why a message stays where it is. */
  skipped(cause: string): void;
}

/** Takes messages out of queues, or copies them, each in one atomic change. What it has done stays done. */
export class Transfer {
  /** How many it has dealt with, or in a dry run would have. */
  count = 0;
  readonly #host: VirtualHost;
  readonly #slices: Slices;
  readonly #plan: TransferPlan;
  #nextAt: number;
  /** Of the entry in hand, which is routed anew after each wait. */
  #checks: { source: Queue; position: number; bySchema: Map<string, SchemaCheck> } | undefined = undefined;

  constructor(host: VirtualHost, slices: Slices, plan: TransferPlan) {
    this.#host = host;
    this.#slices = slices;
    this.#plan = plan;
    this.#nextAt = host.context.scheduler.now();
  }

  /** Messages that come meanwhile are left alone, so one that is sent back and dies again does not go round. */
  async run(sources: readonly Queue[], selection: Selection): Promise<void> {
    const parts = sources.map((source) => ({ source, end: selection.end ?? source.table.nextPosition }));
    for (const source of sources) this.#slices.expect(source, selection.states);
    for (const { source, end } of parts) {
      const visit = (entry: Entry, message: Message): Step => this.#dealWith(source, entry, message);
      await visitSelected(source, this.#slices, { ...selection, end }, { visit });
    }
  }

  #dealWith(source: Queue, entry: Entry, message: Message): Step {
    const { dryRun, rate, event, user } = this.#plan;
    const now = this.#host.context.scheduler.now();
    // The wall clock may have been set back.
    this.#nextAt = Math.min(this.#nextAt, now + 1000);
    if (this.#nextAt > now && rate !== undefined) return this.#slices.sleep(Math.ceil(this.#nextAt - now));
    const fate = this.#plan.fateOf(message, source);
    if (fate === "skip") return "next";
    if (dryRun) {
      this.count++;
      return "next";
    }

    const { trace } = source;
    if (fate === "delete") {
      trace.intervened(event, source, entry.position, { messageId: message.id, user });
      source.remove(entry);
    } else {
      const isCopy = event === "copied";
      const route = fate(this.#sentAnew(source, entry, message, isCopy));
      if (route === "skip") return "next";
      const obstacle = this.#schemasOf(route) ?? this.#roomFor(route);
      if (obstacle !== undefined) return obstacle;
      trace.intervened(event, source, entry.position, { messageId: message.id, user, to: route.message.destination });
      if (isCopy) trace.derived(route.message, message.id);
      this.#host.context.store.atomically(() => {
        // First, since making room for the newcomer may drop any entry of the same queue.
        if (!isCopy) source.remove(entry);
        this.#host.router.post(route, entry.journalled);
      });
    }
    this.count++;
    this.#slices.progress.changed++;
    if (rate !== undefined) this.#nextAt = Math.max(this.#nextAt, now - CATCH_UP_MS) + 1000 / rate;
    return "next";
  }

  /** It keeps its schedule, but nothing by which it could be taken for a repeat, nor the wait for a retry. */
  #sentAnew(source: Queue, entry: Entry, original: Message, isCopy: boolean): Message {
    const message = original.withBytes(original.bytes);
    if (isCopy) message.id = this.#host.context.store.nextId();
    message.deliverAt = entry.state === DELAYED && entry.attempts === 0 ? entry.dueAt : 0;
    message.priority = Math.min(message.priority, MAX_PRIORITY);
    message.dedupId = undefined;
    message.sequence = undefined;
    message.publisher = undefined;
    message.label = undefined;
    message.diedIn = undefined;
    if (this.#checks?.source !== source || this.#checks.position !== entry.position) {
      this.#checks = { source, position: entry.position, bySchema: new Map() };
    }
    message.schemaChecks = this.#checks.bySchema;
    return message;
  }

  /** Gives nothing once the message has passed them all. */
  #schemasOf({ message }: Route): Step | undefined {
    let resume = (): void => {};
    try {
      if (this.#host.router.hasPassedSchemas(message, () => resume())) return undefined;
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      this.#plan.skipped(error.message);
      return "next";
    }
    return new Promise<void>((resolve) => {
      resume = resolve;
    });
  }

  /** Throws if the route is refused, and gives something to wait for if there is no room for it yet. */
  #roomFor(route: Route): Promise<void> | undefined {
    const { router, context } = this.#host;
    const { id, sizeBytes } = route.message;
    if (sizeBytes > context.settings.maxMessageBytes) {
      const limit = `the limit is ${context.settings.maxMessageBytes} (limits.messageSize)`;
      throw new BrokerError("MESSAGE_TOO_LARGE", `Message ${id} would have ${sizeBytes} bytes, and ${limit}.`);
    }
    let resume = (): void => {};
    const retry = (): void => resume();
    if (!router.waitsForRoom([route], retry)) return undefined;
    const { progress } = this.#slices;
    if (router.lacksRoom([route])) progress.waitingFor = `room in ${quote(route.message.destination.key)}`;
    const waited = this.#slices.waitFor((done) => {
      resume = done;
      return () => router.stopWaiting(retry);
    });
    return waited.finally(() => {
      progress.waitingFor = undefined;
    });
  }
}

/** Whether any queue would have the message, other than as a dead letter. */
export function reachesSomewhere({ postings }: Route): boolean {
  return postings.some(({ queues, keptUnder, isDeadLetter }) => !isDeadLetter && (queues.length > 0 || keptUnder));
}
