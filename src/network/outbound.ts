import type { ConsumerListener, Delivery } from "../core/api/index.ts";
import type { HostContext } from "../core/routing/host-context.ts";
import type { QueueConsumer } from "../core/session/consumer.ts";
import { BodyPump } from "../message/body-pump.ts";
import { BrokerError } from "../message/errors.ts";
import type { LargeBody } from "../message/large-body.ts";
import type { Message } from "../message/message.ts";
import { BODY_PIECE, type ControlOf, PARCELS } from "./frames.ts";
import { BATCH_BYTES, WINDOW_BYTES } from "./limits.ts";
import type { Link } from "./link.ts";
import type { Neighbour } from "./neighbour.ts";
import { ParcelWriter } from "./parcel-codec.ts";
import type { PostOffice } from "./post-office.ts";
import { readOutbox } from "./stand-in.ts";

/** Sends an outbox over one connection, and empties it as the neighbour reports what it has stored. */
export class Outbound implements ConsumerListener {
  readonly #context: HostContext;
  readonly #link: Link;
  readonly #neighbour: Neighbour;
  readonly #postOffice: PostOffice;
  readonly #consumer: QueueConsumer;
  readonly #writer = new ParcelWriter();
  #sentBytes = 0;
  #storedBytes = 0;
  #pump: BodyPump | undefined = undefined;

  constructor(context: HostContext, link: Link, neighbour: Neighbour, postOffice: PostOffice) {
    this.#context = context;
    this.#link = link;
    this.#neighbour = neighbour;
    this.#postOffice = postOffice;
    const { run } = link.peer;
    if (neighbour.sentTo.run !== run)
      neighbour.doubtfulThrough = Math.max(neighbour.doubtfulThrough, neighbour.sentTo.position);
    neighbour.sentTo.run = run;
    this.#consumer = readOutbox(context, neighbour, this);
  }

  get congested(): boolean {
    return this.#sentBytes - this.#storedBytes > WINDOW_BYTES;
  }

  deliver(parcel: Message, delivery: Delivery): void {
    const { position } = delivery;
    if (!parcel.durable && position <= this.#neighbour.doubtfulThrough) delivery.reject();
    else if (!this.#link.lets("receive", parcel.destination)) this.#postOffice.turnBack(parcel, delivery);
    else if (parcel.large !== undefined) this.#stream(parcel.copy(), parcel.large, delivery);
    else this.#add(parcel, position);
  }

  closed(cause: BrokerError): void {
    this.#link.close(cause);
  }

  stored({ bytes, through }: ControlOf<"stored">): void {
    const consumer = this.#consumer;
    for (let next = consumer.oldestUnsettled; next && next.position <= through; next = consumer.oldestUnsettled) {
      next.ack();
      this.#neighbour.counts.sent++;
    }
    this.#storedBytes = bytes;
    this.#neighbour.outboxShrank();
    this.#pump?.resume();
    this.#regulate();
  }

  stop(): void {
    this.#pump?.stop();
    this.#consumer.close("unseen");
  }

  #add(parcel: Message, position: number): void {
    if (this.#writer.length === 0) this.#context.scheduler.deferWrite(this.#flush);
    this.#writer.add(position, parcel);
    this.#neighbour.sentTo.position = position;
    if (this.#writer.length >= BATCH_BYTES) this.#flush();
  }

  readonly #flush = (): void => {
    if (this.#writer.length > 0) this.#send(PARCELS, this.#writer.finish(2 * BATCH_BYTES));
  };

  #send(kind: number, bytes: Uint8Array): undefined {
    this.#sentBytes += bytes.length;
    this.#link.sendFrame(kind, bytes);
    this.#regulate();
  }

  #regulate(): void {
    this.#consumer.setPaused(this.congested || this.#pump !== undefined);
  }

  #stream(parcel: Message, large: LargeBody, delivery: Delivery): void {
    this.#flush();
    const isCongested = () => this.congested;
    this.#pump = new BodyPump(large.open(), {
      get congested() {
        return isCongested();
      },
      write: (piece) => this.#send(BODY_PIECE, piece),
      end: () => {
        this.#pump = undefined;
        this.#add(parcel, delivery.position);
        this.#flush();
      },
      // The next connection finds the message set aside, if it is damaged.
      fail: (error) =>
        this.#link.close(error instanceof BrokerError ? error : new BrokerError("STORE_FAILED", String(error))),
    });
    this.#regulate();
    this.#pump.resume();
  }
}
