import { call, type Input, type Name, type Output } from "./call.ts";
import { type Polled, usePolled } from "./polling.ts";

/** How often to ask again, in milliseconds. */
export const LIVE = 2000;
export const SLOW = 10_000;
export const ONCE = 0;

export function useCall<N extends Name>(name: N, fields: Input<N>, everyMs = LIVE): Polled<Output<N>> {
  return usePolled(JSON.stringify([name, fields]), everyMs, (signal) => call(name, fields, { signal }));
}
