import type { HostContext } from "../core/routing/host-context.ts";
import { isDurable } from "../core/session/large-send.ts";
import type { IncomingBody } from "../core/store.ts";
import type { MessageFormat } from "../message/content.ts";
import { Deque } from "../message/deque.ts";
import type { LargeBody } from "../message/large-body.ts";
import { BODY_PIECE, violation } from "./frames.ts";
import { MAX_FRAME_BYTES, WINDOW_BYTES } from "./limits.ts";
import type { Link } from "./link.ts";
import type { Neighbour } from "./neighbour.ts";
import { type Arrival, ParcelReader } from "./parcel-codec.ts";
import type { PostOffice } from "./post-office.ts";

/** Stores what comes over one connection, once and in order. Frames wait here while the store has no room. */
export class Inbound {
  readonly #context: HostContext;
  readonly #link: Link;
  readonly #neighbour: Neighbour;
  readonly #postOffice: PostOffice;
  readonly #reader: ParcelReader;
  readonly #waiting = new Deque<{ readonly kind: number; readonly bytes: Uint8Array }>();
  #receivedBytes = 0;
  #takenBytes = 0;
  #through = -1;
  #body: IncomingBody | undefined = undefined;
  #large: LargeBody | undefined = undefined;
  #isBlocked = false;

  constructor(
    context: HostContext,
    link: Link,
    neighbour: Neighbour,
    postOffice: PostOffice,
    formats: readonly MessageFormat[],
  ) {
    this.#context = context;
    this.#link = link;
    this.#neighbour = neighbour;
    this.#postOffice = postOffice;
    this.#reader = new ParcelReader(formats);
  }

  /** The bytes are valid only during the call. */
  take(kind: number, bytes: Uint8Array): void {
    this.#receivedBytes += bytes.length;
    if (this.#receivedBytes - this.#takenBytes > WINDOW_BYTES + MAX_FRAME_BYTES) throw violation("more than it may");
    if (this.#isBlocked || !this.#tryToStore(kind, bytes)) this.#waiting.push({ kind, bytes: new Uint8Array(bytes) });
  }

  stop(): void {
    this.#context.store.stopWaiting(this.#resume);
    this.#body?.abandon();
  }

  readonly #resume = (): void => {
    this.#link.guarded(() => {
      this.#isBlocked = false;
      for (let next = this.#waiting.peek(); next && !this.#isBlocked; next = this.#waiting.peek()) {
        if (this.#tryToStore(next.kind, next.bytes)) this.#waiting.shift();
      }
    });
  };

  #tryToStore(kind: number, bytes: Uint8Array): boolean {
    const { store } = this.#context;
    if (store.isFull) {
      this.#isBlocked = true;
      store.whenRoom(this.#resume);
      return false;
    }
    if (kind === BODY_PIECE) {
      this.#body ??= store.beginLargeBody(this.#resume);
      this.#isBlocked = !this.#body.write(bytes);
    } else {
      const arrivals = this.#reader.read(bytes);
      checkOrder(arrivals);
      this.#isBlocked = !this.#hasItsBody(arrivals[0]);
      if (this.#isBlocked) return false;
      this.#store(arrivals);
    }
    this.#takenBytes += bytes.length;
    const report = { type: "stored", bytes: this.#takenBytes, through: this.#through } as const;
    store.afterSync(() => this.#link.send(report));
    return true;
  }

  /** A large message is alone in its frame. */
  #hasItsBody(arrival: Arrival | undefined): boolean {
    if (arrival?.largeKind === undefined) return true;
    this.#body ??= this.#context.store.beginLargeBody(this.#resume);
    this.#large ??= this.#body.finish(arrival.largeKind);
    arrival.parcel.large = this.#large;
    return isDurable(this.#body, this.#resume);
  }

  #store(arrivals: readonly Arrival[]): void {
    const { store, scheduler } = this.#context;
    const { id, run } = this.#link.peer;
    const mark = this.#neighbour.markOf(id);
    const news = arrivals.filter(({ position }) => position > mark);
    this.#through = arrivals.at(-1)?.position ?? this.#through;
    scheduler.now();
    if (news.length > 0) {
      store.atomically(() => {
        this.#neighbour.raiseMark(
          { id, run, position: this.#through },
          news.some(({ parcel }) => parcel.durable),
        );
        this.#postOffice.receive(news, this.#link, this.#neighbour);
      });
    }
    this.#neighbour.counts.received += news.length;
    this.#body?.abandon();
    this.#body = undefined;
    this.#large = undefined;
  }
}

function checkOrder(arrivals: readonly Arrival[]): void {
  let last = -1;
  for (const { position, largeKind } of arrivals) {
    if (position <= last) throw violation("messages that are out of order");
    if (largeKind !== undefined && arrivals.length > 1) throw violation("a large message among others");
    last = position;
  }
}
