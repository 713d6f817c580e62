import type { Consumer, ConsumerOptions, Delivery, Session } from "../core/api/index.ts";
import type { BrokerError } from "../message/errors.ts";
import type { LargeBody } from "../message/large-body.ts";
import type { Message } from "../message/message.ts";
import type { Holder, Lease, Leases } from "./leases.ts";
import type { Call } from "./operation.ts";

/** The session of one request that receives. It outlasts the request for as long as that has leases out. */
export class Reader implements Holder {
  readonly user: string | undefined;
  readonly leases = new Set<Lease>();
  /** Rejects when the caller has gone, or the broker has ended the reading. */
  readonly interrupted: Promise<never>;
  readonly #registry: Leases;
  #interrupt: (cause: unknown) => void = () => {};
  #session: Session | undefined;
  #consumer: Consumer | undefined;
  #hasLeft = false;

  /** Once `read` has ended, deliveries that have no lease go back as if they had not been made. */
  static async during<Result>(call: Call, read: (reader: Reader, session: Session) => Promise<Result>) {
    const reader = new Reader(call);
    call.leases.admitReader(reader.user);
    try {
      reader.#session = await call.openSession({ closed: (cause) => reader.#evicted(cause) });
      call.signal.throwIfAborted();
      return await read(reader, reader.#session);
    } finally {
      reader.#leave();
    }
  }

  private constructor({ access, leases, signal }: Call) {
    this.user = access.principal?.name;
    this.#registry = leases;
    this.interrupted = new Promise((_resolve, reject) => {
      this.#interrupt = reject;
    });
    // Nobody may be waiting any more.
    this.interrupted.catch(() => {});
    signal.addEventListener("abort", () => {
      this.#consumer?.setPaused(true);
      this.#interrupt(signal.reason);
    });
  }

  consume(options: ConsumerOptions, deliver: (message: Message, delivery: Delivery) => void): Consumer {
    const closed = (cause: BrokerError): void => this.#evicted(cause);
    this.#consumer = (this.#session as Session).createConsumer(options, { deliver, closed });
    return this.#consumer;
  }

  lease(delivery: Delivery, large: LargeBody | undefined, durationMs: number): Lease {
    return this.#registry.grant(this, delivery, large, durationMs);
  }

  leaseEnded(): void {
    if (this.#hasLeft && this.leases.size === 0) this.#session?.close("unseen");
  }

  #leave(): void {
    this.#hasLeft = true;
    this.#registry.readerLeft(this.user);
    if (this.leases.size > 0) this.#consumer?.detach();
    this.leaseEnded();
  }

  /** The core has taken the deliveries back. */
  #evicted(cause: BrokerError): void {
    this.#interrupt(cause);
    for (const lease of this.leases) this.#registry.end(lease);
  }
}
