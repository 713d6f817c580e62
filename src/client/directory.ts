import { FAILOVER_SERVERS, NETWORK_MEMBERS } from "../protocols/amqp10/codec/extensions.ts";
import type { Connection } from "./amqp/connection.ts";
import type { Endpoint } from "./transport/endpoint.ts";

/** Where one of the user's addresses leads now. It never rejects. */
export type Lookup = () => Promise<readonly Endpoint[]>;

export interface DirectoryOptions {
  readonly lookups: readonly Lookup[];
  readonly spread: boolean;
  /** The addresses may lead to brokers that each have their own messages. */
  readonly roams: boolean;
  readonly moveAfterMs: number;
  /** Those that a broker has listed under this property of its `open`. */
  listedBy(connection: Connection, property: string): Promise<Endpoint[]>;
}

/** Says which brokers to try, and in what order: from the user's addresses, and from what brokers have said. */
export class Directory {
  readonly #options: DirectoryOptions;

  constructor(options: DirectoryOptions) {
    this.#options = options;
  }

  async given(): Promise<Endpoint[]> {
    const endpoints = (await Promise.all(this.#options.lookups.map((lookUp) => lookUp()))).flat();
    return this.#options.spread ? shuffled(endpoints) : endpoints;
  }

  /** The members of its network that a draw puts ahead of the first broker that answered. */
  async ratherThan(first: Connection): Promise<Endpoint[]> {
    if (!this.#options.spread) return [];
    const drawn = shuffled([first.endpoint, ...(await this.#options.listedBy(first, NETWORK_MEMBERS))]);
    return drawn.slice(0, drawn.indexOf(first.endpoint));
  }

  /** A broker's name stands for its messages: a listed address may have passed to another since. */
  async after(lost: Connection, awayMs: number): Promise<Endpoint[]> {
    const { roams, spread, moveAfterMs, listedBy } = this.#options;
    const ifSameName = (endpoint: Endpoint): Endpoint => ({ ...endpoint, brokerName: lost.remote?.containerId });
    const group = (await listedBy(lost, FAILOVER_SERVERS)).map(ifSameName);
    const given = await this.given();
    if (!roams) {
      // The address that has just failed goes last.
      const index = given.indexOf(lost.endpoint);
      const others = [...given.slice(index + 1), ...given.slice(0, Math.max(index, 0))];
      return [...others, ...without(group, [...given, lost.endpoint]), lost.endpoint];
    }

    // Only the same messages can tell a repeated send from a new one, so it waits for those first.
    const home = [...without(group, [lost.endpoint]), ifSameName(lost.endpoint)];
    if (awayMs < moveAfterMs) return [...home, ...without(given, home).map(ifSameName)];
    const network = spread ? without(await listedBy(lost, NETWORK_MEMBERS), given) : [];
    return [...home, ...(spread ? shuffled([...given, ...network]) : given)];
  }

  haveSameMessages(one: Connection, other: Connection): boolean {
    return !this.#options.roams || one.remote?.containerId === other.remote?.containerId;
  }
}

function without(endpoints: readonly Endpoint[], known: readonly Endpoint[]): Endpoint[] {
  return endpoints.filter((endpoint) => !known.some(({ description }) => description === endpoint.description));
}

/** Each has a chance of coming first that is in proportion to its weight. */
export function shuffled<Item>(items: readonly Item[], weightOf: (item: Item) => number = () => 1): Item[] {
  return items
    .map((item) => ({ item, draw: -Math.log(Math.random()) / weightOf(item) }))
    .sort((one, other) => one.draw - other.draw)
    .map(({ item }) => item);
}
