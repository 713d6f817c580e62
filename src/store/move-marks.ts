import { BrokerError } from "../message/errors.ts";
import type { KeyValues } from "./key-values.ts";

/** Each mark stands under the id of its move, so that those of earlier moves, copied with the data, cannot undo it. */
export const MOVE_SPACE = "move";

/** What keeps a broker from starting on the source of a move, or on a target that is not whole yet. */
export type MoveMark = {
  readonly role: "source" | "target";
  readonly brokerId: string;
  /** The store at the other end, in words. */
  readonly other: string;
};

export function moveMarkOf(values: KeyValues): (MoveMark & { readonly move: string }) | undefined {
  const marks = [...values.values(MOVE_SPACE)].map(([move, mark]) => ({ ...(mark as MoveMark), move }));
  return marks.find(({ role }) => role === "target") ?? marks[0];
}

export function isBeingFilled(values: KeyValues): boolean {
  return moveMarkOf(values)?.role === "target";
}

export function assertNotMoved(values: KeyValues): void {
  const mark = moveMarkOf(values);
  if (mark === undefined) return;
  throw new BrokerError(
    "STORE_MOVED",
    mark.role === "source"
      ? `This store was moved to ${mark.other}. Start the broker there; what is left here is an old copy.`
      : `A "posthorn store move" from ${mark.other} into this store was interrupted. Run that command again.`,
  );
}
