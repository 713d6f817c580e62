import type { Dialler } from "./dialler.ts";
import type { Membership } from "./membership.ts";

export const LINK_STATES = ["up", "down", "outside-hours"] as const;

export interface LinkStatus {
  /** The other broker's; or its address, until it has answered. */
  readonly name: string;
  readonly state: (typeof LINK_STATES)[number];
  readonly direction: "out" | "in";
  readonly address: string | undefined;
  readonly since: number;
  readonly waiting: number;
  readonly sent: number;
  readonly received: number;
  /** The members that messages reach by way of it. */
  readonly reaches: readonly string[];
  readonly lastError: string | undefined;
}

export function statusesOf({ neighbours, routing }: Membership, diallers: readonly Dialler[]): LinkStatus[] {
  const stateOf = (dialler: Dialler | undefined) => (dialler?.isInHours === false ? "outside-hours" : "down");
  const known = [...neighbours.byName.values()].map(({ name, link, since, outbox, counts, lastError }): LinkStatus => {
    const dialler = diallers.find(({ peerName }) => peerName === name);
    return {
      name,
      state: link === undefined ? stateOf(dialler) : "up",
      direction: (link?.isDialled ?? dialler !== undefined) ? "out" : "in",
      address: link?.setup.address ?? dialler?.address,
      since,
      waiting: outbox.table.size,
      ...counts,
      reaches: routing.inReach.filter((member) => routing.openWayTo(member)?.name === name).sort(),
      lastError: link === undefined ? (dialler?.lastError ?? lastError) : undefined,
    };
  });
  const unanswered = diallers
    .filter((dialler) => !dialler.isItself && !neighbours.byName.has(dialler.peerName ?? ""))
    .map((dialler): LinkStatus => {
      const { address, since, lastError } = dialler;
      const idle = { waiting: 0, sent: 0, received: 0, reaches: [] };
      return { name: address, state: stateOf(dialler), direction: "out", address, since, ...idle, lastError };
    });
  return [...known, ...unanswered];
}
