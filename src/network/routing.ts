import type { Destination } from "../message/destination.ts";
import type { Addressed } from "./frames.ts";
import { MAX_MEMBERS } from "./limits.ts";
import type { Link } from "./link.ts";
import type { Neighbour } from "./neighbour.ts";
import type { Addressee } from "./parcel.ts";
import type { Paths } from "./paths.ts";

type Unaddressed<Frame> = Frame extends unknown ? Omit<Frame, "from" | "hops"> : never;

/** Chooses the link by which something leaves for a member. */
export class Routing {
  readonly self: string;
  readonly paths: Paths;
  readonly #neighbours: ReadonlyMap<string, Neighbour>;
  readonly #beforeSending: () => void;

  constructor(self: string, paths: Paths, neighbours: ReadonlyMap<string, Neighbour>, beforeSending: () => void) {
    this.self = self;
    this.paths = paths;
    this.#neighbours = neighbours;
    this.#beforeSending = beforeSending;
  }

  /** The members that can be reached now. */
  get inReach(): string[] {
    return [...this.paths.all].filter(([, { isOpen }]) => isOpen).map(([name]) => name);
  }

  /** The start of a way that is open now, and that lets this destination's messages through. */
  openWayTo(member: string, destination?: Destination): Neighbour | undefined {
    const way = (destination ? this.paths.for(destination) : this.paths.all).get(member);
    return way?.isOpen ? this.#neighbours.get(way.via) : undefined;
  }

  /** Shares them out among the neighbours. Those to whom there is no way, even a closed one, are left out. */
  split(addressees: readonly Addressee[], destination: Destination): [Neighbour, Addressee[]][] {
    const ways = this.paths.for(destination);
    const shares = new Map<Neighbour, Addressee[]>();
    for (const addressee of addressees) {
      const neighbour = this.#neighbours.get(ways.get(addressee.name)?.via ?? "");
      if (neighbour !== undefined) shares.set(neighbour, [...(shares.get(neighbour) ?? []), addressee]);
    }
    return [...shares];
  }

  /** It is lost if a link on the way ends, and then the paths change. Returns whether it has left. */
  send(frame: Unaddressed<Addressed>): boolean {
    return this.passOn({ ...frame, from: this.self, hops: 0 });
  }

  passOn(frame: Addressed): boolean {
    const link: Link | undefined = this.openWayTo(frame.to)?.link;
    if (link === undefined || frame.hops >= MAX_MEMBERS) return false;
    this.#beforeSending();
    link.send({ ...frame, hops: frame.hops + 1 });
    return true;
  }
}
