import type { Delivery } from "../../../core/api/index.ts";
import { bisect } from "../../../message/bisect.ts";
import type { MessageName } from "./ack-reader.ts";

const MIN_GONE_TO_SWEEP = 64;

/** A delivery, by the name that the client has for it. */
export class Dispatched {
  readonly owner: InFlight;
  readonly delivery: Delivery;
  readonly producer: string;
  readonly sequence: number;
  readonly dispatch: number;
  readonly expiresAt: number;
  /** A seen delivery does not count against the prefetch. */
  state: "prefetched" | "seen" | "in transaction" | "gone" = "prefetched";
  /** The application has rolled it back. */
  hasFailed = false;

  constructor(owner: InFlight, delivery: Delivery, name: MessageName, expiresAt: number) {
    this.owner = owner;
    this.delivery = delivery;
    this.producer = name.producer as string;
    this.sequence = name.sequence;
    this.dispatch = name.dispatch;
    this.expiresAt = expiresAt;
  }

  hasName({ producer, sequence }: MessageName): boolean {
    return this.sequence === sequence && this.producer === producer && this.state !== "gone";
  }
}

/** One consumer's deliveries, in the order in which they went out. Indexes hold until the next `tidy`. */
export class InFlight {
  /** How many are in the state `seen`. */
  seen = 0;
  isClosed = false;
  readonly #onChange: () => void;
  #all: Dispatched[] = [];
  /** All before this are gone. */
  #oldest = 0;
  #gone = 0;
  /** None before this is only prefetched. */
  #seenEnd = 0;
  /** Indexes by name, of the first `#namedEnd`. They are needed only for what a client knows from before a reconnection. */
  #byName: Map<string, number> | undefined = undefined;
  #namedEnd = 0;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get oldest(): number {
    return this.#oldest;
  }

  get end(): number {
    return this.#all.length;
  }

  at(index: number): Dispatched {
    return this.#all[index] as Dispatched;
  }

  add(delivery: Delivery, name: MessageName, expiresAt: number): void {
    this.#all.push(new Dispatched(this, delivery, name, expiresAt));
  }

  /** -1 if it is not there. */
  indexOf(name: MessageName): number {
    if (!name.isPresent) return -1;
    const all = this.#all;
    const oldest = all[this.#oldest];
    if (oldest?.dispatch === name.dispatch && oldest.hasName(name)) return this.#oldest;
    const numbered = bisect(all.length, (index) => this.at(index).dispatch < name.dispatch);
    return all[numbered]?.hasName(name) ? numbered : this.#lookUp(name);
  }

  #lookUp(name: MessageName): number {
    this.#byName ??= new Map();
    for (; this.#namedEnd < this.end; this.#namedEnd++) {
      const { producer, sequence, state } = this.at(this.#namedEnd);
      if (state !== "gone") this.#byName.set(`${sequence} ${producer}`, this.#namedEnd);
    }
    const index = this.#byName.get(`${name.sequence} ${name.producer}`) ?? -1;
    return this.#all[index]?.hasName(name) ? index : -1;
  }

  setState(dispatched: Dispatched, state: Dispatched["state"]): void {
    if (dispatched.state === "seen") this.seen--;
    if (state === "seen") this.seen++;
    else if (state === "gone") this.#gone++;
    dispatched.state = state;
  }

  /** The application takes them in order, so all before this one have been seen too. */
  markSeenThrough(index: number): void {
    for (let at = Math.max(this.#oldest, this.#seenEnd); at <= index; at++) {
      if (this.at(at).state === "prefetched") this.setState(this.at(at), "seen");
    }
    this.#seenEnd = Math.max(this.#seenEnd, index + 1);
  }

  /** To be called after states have changed. */
  tidy(): void {
    if (this.isClosed) return;
    while (this.#all[this.#oldest]?.state === "gone") this.#oldest++;
    if (this.#gone >= MIN_GONE_TO_SWEEP && this.#gone * 2 >= this.#all.length) {
      this.#all = this.#all.filter(({ state }) => state !== "gone");
      this.#oldest = 0;
      this.#gone = 0;
      this.#seenEnd = 0;
      this.#byName = undefined;
      this.#namedEnd = 0;
    }
    this.#onChange();
  }

  close(): void {
    this.isClosed = true;
    this.#all = [];
  }
}

/** What a transaction has acknowledged. They stay in flight, since after a rollback the client acknowledges them again. */
export class Enlistment {
  readonly #held: Dispatched[] = [];
  readonly #owners = new Set<InFlight>();

  get isAbandoned(): boolean {
    return [...this.#owners].every((owner) => owner.isClosed);
  }

  add(dispatched: Dispatched): void {
    dispatched.owner.setState(dispatched, "in transaction");
    this.#held.push(dispatched);
    this.#owners.add(dispatched.owner);
  }

  /** For either outcome, once the core has applied it. */
  end(): void {
    for (const dispatched of this.#held) {
      if (dispatched.state !== "in transaction") continue;
      dispatched.hasFailed = !dispatched.delivery.settled;
      dispatched.owner.setState(dispatched, dispatched.hasFailed ? "seen" : "gone");
    }
    for (const owner of this.#owners) owner.tidy();
  }
}
