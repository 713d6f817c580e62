import { bisect } from "../../message/bisect.ts";

/** The index of the last of the ascending `starts` that is not beyond `offset`, or -1 if all are. */
export function indexHolding(starts: readonly number[], offset: number): number {
  return bisect(starts.length, (index) => (starts[index] as number) <= offset) - 1;
}
