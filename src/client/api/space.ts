import type { Duration } from "../../message/units.ts";
import type { WaitOptions } from "./client.ts";
import type { Subscription } from "./destinations.ts";

/** The fields that a tuple must have, with these values. One that is left out, or `undefined`, may be anything. */
export type Template<Tuple> = Tuple extends object ? { readonly [Key in keyof Tuple]?: Template<Tuple[Key]> } : Tuple;

export interface MatchOptions extends WaitOptions {
  /** How long to wait for a match. The default is not to wait; `Infinity` waits for ever. */
  readonly timeout?: Duration;
}

/** Durable JSON objects or arrays, which are found by what they hold. */
export interface SpaceInTransaction<Tuple = Record<string, unknown>> {
  /** With a lease, the tuple vanishes when that runs out. */
  write(tuple: Tuple, options?: WaitOptions & { readonly lease?: Duration }): Promise<Lease>;
  /** The oldest match, which stays. One that a transaction has taken or written is not seen until that ends. */
  read(template?: Template<Tuple>, options?: MatchOptions): Promise<Tuple | undefined>;
  /** The oldest match, which nobody else gets. */
  take(template?: Template<Tuple>, options?: MatchOptions): Promise<Tuple | undefined>;
}

export interface Space<Tuple = Record<string, unknown>> extends SpaceInTransaction<Tuple> {
  /** Resolves with a subscription to the matches that are written from then on. */
  notify(template?: Template<Tuple>, options?: WaitOptions): Promise<Subscription<Tuple>>;
}

/** Each resolves with `false` if the tuple has been taken, or has vanished. */
export interface Lease {
  /** For this long from now; by default, as long as at first. */
  renew(lease?: Duration, options?: WaitOptions): Promise<boolean>;
  cancel(options?: WaitOptions): Promise<boolean>;
}
