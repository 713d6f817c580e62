import { randomUUID } from "node:crypto";
import type { Delivery, Scheduler, Timer } from "../core/api/index.ts";
import { BrokerError } from "../message/errors.ts";
import type { LargeBody } from "../message/large-body.ts";

/** For each user, so that none can shut the others out. Clients with no login count as one. */
export const MAX_LEASES = 10_000;
const MAX_READERS = 1000;

/** The request or stream that took a lease. */
export interface Holder {
  readonly user: string | undefined;
  readonly leases: Set<Lease>;
  leaseEnded(): void;
}

/** A delivery that is settled by a later request. */
export interface Lease {
  readonly id: string;
  readonly holder: Holder;
  readonly delivery: Delivery;
  /** The delivery keeps it from being deleted. */
  readonly large: LargeBody | undefined;
  expiresAt: number;
  timer: Timer | undefined;
}

interface Usage {
  leases: number;
  readers: number;
}

/** What HTTP's receivers hold and wait for, over all virtual hosts. */
export class Leases {
  readonly #scheduler: Scheduler;
  readonly #byId = new Map<string, Lease>();
  readonly #usage = new Map<string | undefined, Usage>();

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
  }

  /** For a request that waits, or a stream. `readerLeft` must follow. */
  admitReader(user: string | undefined): void {
    const { leases = 0, readers = 0 } = this.#usage.get(user) ?? {};
    if (leases >= MAX_LEASES) {
      throw new BrokerError("LIMIT_EXCEEDED", `One user may hold ${MAX_LEASES} leases. Settle some first.`);
    }
    if (readers >= MAX_READERS) {
      throw new BrokerError("LIMIT_EXCEEDED", `One user may have ${MAX_READERS} streams and waiting receives at once.`);
    }
    this.#count(user, "readers", 1);
  }

  readerLeft(user: string | undefined): void {
    this.#count(user, "readers", -1);
  }

  grant(holder: Holder, delivery: Delivery, large: LargeBody | undefined, durationMs: number): Lease {
    const lease: Lease = { id: randomUUID(), holder, delivery, large, expiresAt: 0, timer: undefined };
    this.#byId.set(lease.id, lease);
    this.#count(holder.user, "leases", 1);
    holder.leases.add(lease);
    this.extend(lease, durationMs);
    return lease;
  }

  /** Another user's lease is as one that is not there. */
  find(id: string, user: string | undefined): Lease {
    const lease = this.#byId.get(id);
    if (lease !== undefined && lease.holder.user === user) return lease;
    const cause = "There is no such lease. It may have been settled, or have run out";
    throw new BrokerError("NOT_FOUND", `${cause}, and then its message is delivered again.`);
  }

  /** It then ends this long from now. */
  extend(lease: Lease, durationMs: number): void {
    lease.timer?.cancel();
    lease.expiresAt = this.#scheduler.now() + durationMs;
    lease.timer = this.#scheduler.after(durationMs, () => this.end(lease, (delivery) => delivery.fail()));
  }

  end(lease: Lease, settle?: (delivery: Delivery) => void): void {
    const { id, holder, delivery, timer } = lease;
    if (!this.#byId.delete(id)) return;
    timer?.cancel();
    this.#count(holder.user, "leases", -1);
    holder.leases.delete(lease);
    settle?.(delivery);
    holder.leaseEnded();
  }

  #count(user: string | undefined, what: keyof Usage, change: number): void {
    const usage = this.#usage.get(user) ?? { leases: 0, readers: 0 };
    usage[what] += change;
    if (usage.leases + usage.readers === 0) this.#usage.delete(user);
    else this.#usage.set(user, usage);
  }
}
