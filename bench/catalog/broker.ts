import { isLibrary, type Protocol } from "./protocols.ts";
import type { LoadRow } from "./rows.ts";

/** A program under test. One process serves all its set-ups. */
export interface Broker {
  readonly id: string;
  readonly title: string;
  /** Runs only when named, or with `--all`. */
  readonly optional?: boolean;
  /** A build of Posthorn, as opposed to a peer. */
  readonly ours?: boolean;
  readonly warmupSeconds: number;
  readonly setups: readonly [Setup, ...Setup[]];
  install(): void;
  /** Writes its settings into the empty `directory`. It may use the ten ports from `basePort`. */
  prepare(directory: string, basePort: number): Launch;
}

export interface Launch {
  readonly version: string;
  /** Stays in the foreground, and is the broker's own process. */
  readonly command: readonly string[];
  /** Where it is installed, with its client library if it has one. */
  readonly home: string;
  /** What it answers once it is up, if not its first protocol's greeting. */
  readonly greeting?: string;
  port(protocol: Protocol): number;
}

/** One way to use a broker, such as a kind of queue. Targets name set-ups. */
export interface Setup {
  readonly id: string;
  readonly title: string;
  /** Whether a persistent message is on the disk before it is confirmed. */
  readonly syncs: boolean;
  readonly routes: readonly [Route, ...Route[]];
  /** The rows that it can run. Default: all. */
  readonly supports?: (row: LoadRow) => boolean;
  /** Of those, the ones that it runs only when its broker is named, or with `--all`. */
  readonly optional?: (row: LoadRow) => boolean;
}

/** How loadgen reaches a destination called `name` on one protocol. */
export interface Route {
  readonly protocol: Protocol;
  readonly options: (name: string, row: LoadRow) => string[];
  /** The rows that loadgen can run on it. Default: all. */
  readonly supports?: (row: LoadRow) => boolean;
  /** Of those, the ones where another route is the faster. It runs them only when its broker is named, or with `--all`. */
  readonly optional?: (row: LoadRow) => boolean;
  /** Where this protocol cannot create the destination, a route that can. */
  readonly declareBy?: Route;
}

/** Whether the program that speaks this route's protocol can send this row's traffic. */
export function carries({ protocol }: Route, row: LoadRow): boolean {
  if (row.jms && protocol !== "openwire") return false;
  return isLibrary(protocol) === !!row.libraries && (protocol === "perftest") === !!row.perfTest;
}
