// Follows a message across links. Each broker has an id of its own for it, and records the last one's when it arrives.
import * as z from "zod";
import { Slices } from "../core/inspect/slices.ts";
import { MAX_MESSAGES, type Wanted } from "../core/trace/search.ts";
import type { VirtualHost } from "../core/virtual-host.ts";
import type { Destination } from "../message/destination.ts";
import { destinationFromKey } from "../message/parse-destination.ts";
import { QUESTION_MS } from "../network/limits.ts";
import type { Membership } from "../network/membership.ts";
import { type TraceAnswer, traceAnswer, traceHere } from "./trace-answer.ts";

const MAX_HOPS = 32;

const numbers = z.array(z.number()).max(MAX_MESSAGES * MAX_HOPS);
const question = z.object({
  trace: z.object({
    ids: numbers,
    idsAt: z.array(z.tuple([z.string(), numbers])),
    idHashes: numbers,
    correlationHashes: numbers,
  }),
});

type MaySee = (destination: Destination) => boolean;

/** What one broker is asked for. It only grows. */
interface Leads extends Wanted {
  readonly ids: Set<number>;
  readonly idsAt: Map<string, Set<number>>;
}

export async function answerQuestion(host: VirtualHost, asked: unknown, maySee: MaySee): Promise<TraceAnswer> {
  const { ids, idsAt, idHashes, correlationHashes } = question.parse(asked).trace;
  const wanted = {
    ids: new Set(ids),
    idsAt: new Map(idsAt.map(([name, there]) => [name, new Set(there)])),
    idHashes: new Set(idHashes),
    correlationHashes: new Set(correlationHashes),
  };
  return traceHere(host, wanted, maySee, new Slices(host.context, AbortSignal.timeout(QUESTION_MS)));
}

export class NetworkTrace {
  readonly #membership: Membership;
  readonly #here: (wanted: Wanted) => Promise<TraceAnswer>;
  readonly #maySee: MaySee;
  /** By broker. */
  readonly #leads = new Map<string, Leads>();
  readonly #answers = new Map<string, TraceAnswer | undefined>();
  readonly #toAsk = new Set<string>();
  /** Those that the message is known to have reached, or been sent toward. */
  readonly #visited = new Set<string>();

  constructor(membership: Membership, here: (wanted: Wanted) => Promise<TraceAnswer>, maySee: MaySee) {
    this.#membership = membership;
    this.#here = here;
    this.#maySee = maySee;
  }

  async run({ ids, ...hashes }: Wanted): Promise<TraceAnswer> {
    const { self, inReach } = this.#membership.routing;
    // A broker's id means something only here; a sender's may have been sent anywhere.
    for (const name of ids === undefined ? [self, ...inReach] : [self]) {
      this.#leads.set(name, { ...hashes, ids: new Set(ids), idsAt: new Map() });
      this.#toAsk.add(name);
    }
    for (let hops = 0; hops < MAX_HOPS && this.#toAsk.size > 0; hops++) {
      const names = [...this.#toAsk];
      this.#toAsk.clear();
      await Promise.all(names.map(async (name) => this.#answers.set(name, await this.#ask(name))));
      for (const name of names) this.#follow(name);
    }
    return this.#merge();
  }

  async #ask(name: string): Promise<TraceAnswer | undefined> {
    const { routing, questions } = this.#membership;
    const leads = this.#leadsFor(name);
    if (name === routing.self) return this.#here(leads);
    const { ids, idsAt, idHashes = [], correlationHashes = [] } = leads;
    const trace = {
      ids: [...ids],
      idsAt: [...idsAt].map(([neighbour, there]) => [neighbour, [...there]]),
      idHashes: [...idHashes],
      correlationHashes: [...correlationHashes],
    };
    const answer = traceAnswer.safeParse(await questions.ask(name, { trace })).data;
    const isVisible = ({ destination }: { destination: string }) => this.#maySee(destinationFromKey(destination));
    const events = answer?.events.filter(isVisible).map(({ to, ...event }) => ({
      ...event,
      to: to !== undefined && isVisible({ destination: to }) ? to : undefined,
    }));
    return answer && events && { ...answer, events, now: answer.now.filter(isVisible) };
  }

  #follow(name: string): void {
    for (const { event, id, originalId, link } of this.#answers.get(name)?.events ?? []) {
      if (link === undefined) continue;
      if (event !== "forwarding") this.#visited.add(link);
      const { ids, idsAt } = this.#leadsFor(link);
      const known = event === "arrived" ? ids : (idsAt.get(name) ?? new Set());
      if (event !== "arrived") idsAt.set(name, known);
      const lead = Number(event === "arrived" ? originalId : id);
      if (!known.has(lead)) this.#toAsk.add(link);
      known.add(lead);
    }
  }

  #leadsFor(name: string): Leads {
    const leads = this.#leads.get(name) ?? { ids: new Set(), idsAt: new Map() };
    this.#leads.set(name, leads);
    return leads;
  }

  #merge(): TraceAnswer {
    const { self } = this.#membership.routing;
    const own = this.#answers.get(self) as TraceAnswer;
    const parts = [...this.#answers].flatMap(([broker, answer]) =>
      answer?.events.length ? [{ broker, ...answer }] : [],
    );
    const isWhole = [...this.#visited].every((name) => parts.some(({ broker }) => broker === name));
    if (parts.every(({ broker }) => broker === self)) return { ...own, complete: own.complete && isWhole };
    return {
      events: inOrder(parts.map(({ broker, events }) => events.map((event) => ({ broker, ...event })))),
      now: parts.flatMap(({ broker, now }) => now.map((place) => ({ broker, ...place }))),
      complete: isWhole && parts.every(({ complete }) => complete),
      truncated: this.#toAsk.size > 0 || parts.some(({ truncated }) => truncated),
      since: own.since,
    };
  }
}

type Event = TraceAnswer["events"][number];

/** By time; but clocks differ, so no message is shown arriving before it has left. */
function inOrder(lists: Event[][]): Event[] {
  const merged: Event[] = [];
  const isEarly = ({ event, link, broker, originalId }: Event): boolean => {
    const departure = (other: Event) =>
      other.event === "forwarding" && other.link === broker && other.id === originalId;
    const isFromThere = (other: Event) => other.broker === link && departure(other);
    return event === "arrived" && !merged.some(isFromThere) && lists.some((list) => list.some(isFromThere));
  };
  for (;;) {
    const waiting = lists.filter((list) => list.length > 0);
    const byTime = waiting.sort(([one], [other]) => String(one?.at).localeCompare(String(other?.at)));
    const next = (byTime.find(([first]) => !isEarly(first as Event)) ?? byTime[0])?.shift();
    if (next === undefined) return merged;
    merged.push(next);
  }
}
