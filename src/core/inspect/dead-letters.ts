import { DEFAULT_EXCHANGE, exchangeDestination } from "../../message/exchange-address.ts";
import type { Message } from "../../message/message.ts";
import { type Entry, WAITING } from "../entries/entry.ts";
import { Exchange } from "../exchanges/exchange.ts";
import { fillTemplate } from "../policy.ts";
import type { Queue } from "../queue/queue.ts";
import type { VirtualHost } from "../virtual-host.ts";
import { type DeathRecord, deathOf } from "./death-record.ts";
import { type Selection, type Step, visitSelected } from "./selection.ts";
import type { Slices } from "./slices.ts";

/** Letters in one queue that died in the same place for the same reason. */
export interface DeathGroup {
  /** Orders a queue's groups. */
  readonly key: string;
  /** That of the last letter. */
  death: DeathRecord;
  count: number;
  firstAt: number | undefined;
}

/**
 * Those that are not empty, by name. They are the queues that a setting names, and those behind a dead-letter exchange
 * that have none themselves: one that has is part of somebody's loop of retries, and its messages are not dead.
 */
export async function deadLetterQueues(host: VirtualHost, slices: Slices): Promise<Queue[]> {
  const found = new Set<Queue>();
  const exchanges = new Set<Exchange>();
  const reached = (target: Queue | Exchange | undefined): void => {
    if (target instanceof Exchange) exchanges.add(target);
    else if (target !== undefined && target.rules?.deadLetters === undefined) found.add(target);
  };
  await slices.each(host.queues.all(), (queue) => {
    if (host.context.policies.holdsDeadLetters(queue.destination)) reached(queue);
    const own = host.context.policies.ownOf(queue.destination)?.deadLetter;
    const ownTarget = own === undefined || own === "discard" ? undefined : fillTemplate(own, queue.destination);
    if (ownTarget?.kind === "queue") reached(host.queues.find(ownTarget));
    const { exchange, key } = queue.rules?.deadLetters ?? {};
    if (exchange === undefined) return;
    if (exchange !== DEFAULT_EXCHANGE) reached(host.exchanges.find(exchange));
    else if (key !== undefined) reached(host.queues.find(exchangeDestination(exchange, key)));
  });
  for (const { links, alternate } of exchanges) {
    if (alternate) reached(host.exchanges.find(alternate));
    await slices.each(links.values(), ({ target }) => reached(target));
  }
  return [...found]
    .filter(({ table }) => table.size > 0)
    .sort((a, b) => (a.destination.name < b.destination.name ? -1 : 1));
}

export interface GroupQuery extends Pick<Selection, "selector" | "only"> {
  /** Only groups with a later key. */
  readonly after: string;
  readonly limit: number;
}

/** The first groups by key. Memory follows `limit`, however many different things the letters say. */
export async function groupDeaths(host: VirtualHost, queue: Queue, slices: Slices, query: GroupQuery) {
  let groups = new Map<string, DeathGroup>();
  let cutOff: string | undefined;
  const first = () => [...groups.values()].sort((a, b) => (a.key < b.key ? -1 : 1)).slice(0, query.limit);

  const visit = (_entry: Entry, message: Message): Step => {
    const death = deathOf(message, host);
    if (death === undefined) return "next";
    const key = JSON.stringify([death.origin.key, death.subscription ?? "", death.reason]);
    if (key <= query.after || (cutOff !== undefined && key > cutOff)) return "next";
    const group = groups.get(key) ?? { key, death, count: 0, firstAt: death.at };
    group.death = death;
    group.count++;
    if (groups.set(key, group).size >= 2 * query.limit) {
      groups = new Map(first().map((kept) => [kept.key, kept]));
      cutOff = [...groups.keys()].at(-1);
    }
    return "next";
  };
  await visitSelected(queue, slices, { ...query, states: WAITING }, { visit });
  return first();
}
