import type { Timer } from "../core/api/index.ts";
import { READY } from "../core/entries/entry.ts";
import type { Queue } from "../core/queue/queue.ts";
import type { QueueConsumer } from "../core/session/consumer.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { Destination } from "../message/destination.ts";
import type { Branches } from "./branches.ts";
import { canCross } from "./filter.ts";
import { Lead } from "./lead.ts";
import { MAX_CREDIT, MAX_EXCEPTIONS, POLL_MS } from "./limits.ts";
import type { NoticeOf } from "./notices.ts";
import type { OwnNotices } from "./own-notices.ts";
import type { Routing } from "./routing.ts";

/** The consumers here of one queue, pattern or durable subscription, with one selector. */
interface Demand {
  readonly text: string;
  /** Absent for a subscription. */
  readonly source: Destination | undefined;
  readonly isSelective: boolean;
  readonly consumers: Set<QueueConsumer>;
  /** By member. */
  readonly rounds: Map<string, Round>;
  readonly lead: Lead;
  /** While it lasts, one message is kept ready for a consumer that polls. */
  polling: Timer | undefined;
  /** Since the last poll. */
  hasFetched: boolean;
  queue(): Queue | undefined;
  retract(): void;
}

/** The credit that one member has been given since the paths last changed. Both counts only rise. */
interface Round {
  readonly number: number;
  readonly demand: Demand;
  granted: number;
  arrived: number;
  /** By key: the destinations that a link on the way has refused. */
  except?: Set<string>;
}

/** Asks the other brokers for as many messages as the consumers here have room for, and a lead if they are fast. */
export class Demands {
  readonly #host: VirtualHost;
  readonly #routing: Routing;
  readonly #notices: OwnNotices;
  readonly #branches: Branches;
  readonly #byText = new Map<string, Demand>();
  readonly #rounds = new Map<number, Round>();
  readonly #stirred = new Set<Demand>();
  /** When each is no longer polled. */
  readonly #polledUntil = new WeakMap<Queue, number>();
  #unsynced: { round: number; count: number; batch: number } | undefined = undefined;

  constructor(host: VirtualHost, routing: Routing, notices: OwnNotices, branches: Branches) {
    this.#host = host;
    this.#routing = routing;
    this.#notices = notices;
    this.#branches = branches;
  }

  add(consumer: QueueConsumer): void {
    const { sources, subscription } = consumer.options;
    if (consumer.browses) return;
    const selector = consumer.options.selector?.trim() || undefined;
    const demands = sources
      .filter((source) => source.kind === "queue" && canCross(source))
      .map((source) =>
        this.#open({ kind: "demand", queue: source.key, selector }, source, () => this.#host.queues.find(source)),
      );
    for (const queue of subscription?.durable ? consumer.queues : []) {
      const home = this.#branches.homeOf(queue);
      if (home !== undefined) demands.push(this.#open({ kind: "demand", home }, undefined, () => queue));
    }
    if (demands.length === 0) return;
    consumer.onStir = () => {
      for (const demand of demands) this.#stir(demand);
    };
    const notePoll = (): void => {
      const until = this.#host.context.scheduler.now() + POLL_MS;
      for (const queue of consumer.queues) this.#polledUntil.set(queue, until);
      for (const demand of demands) this.#expectPoll(demand);
    };
    consumer.onDrainedEmpty = notePoll;
    if (consumer.options.polls) notePoll();
    for (const demand of demands) this.#join(demand, consumer);
  }

  isPolled(queue: Queue): boolean {
    return (this.#polledUntil.get(queue) ?? 0) > this.#host.context.scheduler.lastKnownTime;
  }

  /** The credit is given again, for other destinations. */
  refused(roundNumber: number, destination: string): void {
    const round = this.#rounds.get(roundNumber);
    if (round === undefined) return;
    round.except ??= new Set();
    if (round.except.size < MAX_EXCEPTIONS) round.except.add(destination);
    if (!round.except.has(destination)) return;
    round.arrived++;
    this.#stir(round.demand);
  }

  /** Credit and messages may have been lost on the way, so the counting starts afresh. */
  pathsChanged(): void {
    this.#rounds.clear();
    for (const demand of this.#byText.values()) {
      demand.rounds.clear();
      this.#stir(demand);
    }
  }

  /** A message counts once it is deliverable, since only then does it show in the consumers' room. */
  arrived(roundNumber: number): void {
    const { store } = this.#host.context;
    if (this.#unsynced?.round === roundNumber && this.#unsynced.batch === store.batchNumber) {
      this.#unsynced.count++;
      return;
    }
    const run = { round: roundNumber, count: 1, batch: store.batchNumber };
    this.#unsynced = run;
    store.afterSync(() => {
      if (this.#unsynced === run) this.#unsynced = undefined;
      const round = this.#rounds.get(roundNumber);
      if (round === undefined) return;
      round.arrived += run.count;
      round.demand.hasFetched = true;
      this.#stir(round.demand);
    });
  }

  #open(notice: NoticeOf<"demand">, source: Destination | undefined, queue: Demand["queue"]): Demand {
    const text = JSON.stringify(notice);
    const demand = this.#byText.get(text) ?? {
      text,
      source,
      isSelective: notice.selector !== undefined,
      consumers: new Set(),
      rounds: new Map(),
      lead: new Lead(),
      polling: undefined,
      hasFetched: false,
      queue,
      retract: this.#notices.post(notice),
    };
    this.#byText.set(text, demand);
    return demand;
  }

  #join(demand: Demand, consumer: QueueConsumer): void {
    demand.consumers.add(consumer);
    this.#stir(demand);
    consumer.onDetach(() => {
      demand.consumers.delete(consumer);
      this.#review(demand);
    });
  }

  #expectPoll(demand: Demand): void {
    demand.hasFetched = false;
    this.#stir(demand);
    demand.polling?.cancel();
    demand.polling = this.#host.context.scheduler.after(POLL_MS, () => {
      demand.polling = undefined;
      this.#review(demand);
    });
  }

  #review(demand: Demand): void {
    if (demand.consumers.size > 0 || demand.polling !== undefined) {
      this.#stir(demand);
    } else if (this.#byText.get(demand.text) === demand) {
      this.#byText.delete(demand.text);
      this.#stirred.delete(demand);
      for (const { number } of demand.rounds.values()) this.#rounds.delete(number);
      demand.retract();
    }
  }

  #stir(demand: Demand): void {
    // After the turn's deliveries, which use up the room that messages here can fill.
    if (this.#stirred.size === 0) this.#host.context.scheduler.deferWrite(this.#grantAll);
    this.#stirred.add(demand);
  }

  readonly #grantAll = (): void => {
    const members = this.#stirred.size === 0 ? [] : this.#routing.inReach;
    const now = this.#host.context.scheduler.lastKnownTime;
    for (const demand of this.#stirred) {
      const room = this.#byText.get(demand.text) === demand ? roomOf(demand, now) : 0;
      for (const member of room > 0 ? members : []) this.#grant(demand, member, room);
    }
    this.#stirred.clear();
  };

  #grant(demand: Demand, member: string, room: number): void {
    const { source } = demand;
    const way = this.#routing.openWayTo(member, source?.isPattern ? undefined : source);
    if (way === undefined || (source?.isPattern === false && !way.link?.lets("send", source))) return;
    let round = demand.rounds.get(member);
    if (round === undefined) {
      round = { number: this.#host.context.store.nextId(), demand, granted: 0, arrived: 0 };
      demand.rounds.set(member, round);
      this.#rounds.set(round.number, round);
    }
    // Topping up by less than a quarter would cost a frame for every few messages.
    if (4 * (round.granted - round.arrived) > 3 * room || round.granted >= round.arrived + room) return;
    round.granted = round.arrived + room;
    const { number, granted: upTo, except } = round;
    const credit = { type: "credit", demand: demand.text, round: number, upTo } as const;
    this.#routing.send({ ...credit, to: member, except: except && [...except] });
  }
}

function roomOf({ consumers, polling, hasFetched, isSelective, lead, queue: find }: Demand, now: number): number {
  const queue = find();
  if (queue?.isPaused) return 0;
  // With a selector, what is ready may be what they have passed over. Then each poll fetches one.
  const ready = isSelective ? 0 : (queue?.table.count(READY) ?? 0);
  const isAwaited = polling !== undefined && !(isSelective && hasFetched);
  // A lead is only for where what waits can be counted, or it would be fetched again and again.
  let room = queue === undefined || isSelective ? 0 : lead.of(consumers, now);
  for (const consumer of consumers) {
    const tap = queue && consumer.tapOf(queue);
    if (consumer.hasRoom && (tap === undefined || tap.queue.dispatcher.mayServe(tap))) room += consumer.room;
    if (room >= MAX_CREDIT) break;
  }
  return Math.min(Math.max(room, Number(isAwaited)), MAX_CREDIT) - ready;
}
