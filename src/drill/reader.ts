import type { Consumer, ConsumerOptions, Delivery } from "../core/api/index.ts";
import type { Message } from "../message/message.ts";
import type { Client, Unit } from "./client.ts";
import { contentOf } from "./inventory.ts";
import { checkLargeBody } from "./large-body.ts";
import type { Copy } from "./ledger/copy.ts";
import type { Place } from "./ledger/place.ts";
import type { Stage } from "./stage.ts";

const MAX_CREDIT = 6;

export interface Taken {
  readonly copy: Copy;
  readonly delivery: Delivery;
}

/** A place's only consumer. Each delivery is checked against the ledger as it comes. */
export class Reader {
  isOpen = true;
  readonly #stage: Stage;
  readonly #client: Client;
  readonly #place: Place;
  readonly #consumer: Consumer;
  readonly #inHand: Taken[] = [];

  constructor(stage: Stage, client: Client, place: Place) {
    this.#stage = stage;
    this.#client = client;
    this.#place = place;
    const { consumer, inbox } = place.options;
    this.#consumer = client.session.createConsumer(
      { ...(consumer as ConsumerOptions), inbox: inbox === undefined ? undefined : client.inbox(inbox), credit: 0 },
      { deliver: (message, delivery) => this.#deliver(message, delivery), closed: () => this.#closed(true) },
    );
  }

  /** Asks for more, and picks any one of the deliveries in hand, which the caller has to settle. */
  pick(): Taken | undefined {
    const { random } = this.#stage;
    if (this.#consumer.credit === 0) this.#consumer.setCredit(1 + random.below(MAX_CREDIT));
    if (this.#inHand.length === 0) return undefined;
    return this.#inHand.splice(random.below(this.#inHand.length), 1)[0];
  }

  /** A turn of an ordinary consumer: it acknowledges in any order, and sometimes gives one back or goes away. */
  work(): void {
    const { random } = this.#stage;
    for (let taken = this.pick(); taken; taken = random.oneIn(4) ? undefined : this.pick()) {
      if (random.oneIn(10)) this.#release(taken);
      else this.acknowledge(taken);
    }
    if (random.oneIn(20)) this.close(random.oneIn(2));
  }

  acknowledgeAll(): void {
    for (let taken = this.pick(); taken; taken = this.pick()) this.acknowledge(taken);
  }

  acknowledge({ copy, delivery }: Taken, within?: Partial<Unit>): void {
    copy.leftHand(true);
    copy.removeBy(within?.change ?? this.#client.change("An acknowledgement"));
    delivery.ack(within?.transaction);
  }

  close(wereSeen: boolean): void {
    this.#consumer.close(wereSeen ? "interrupted" : "unseen");
    this.#closed(wereSeen);
  }

  #release({ copy, delivery }: Taken): void {
    copy.leftHand(false);
    delivery.release();
  }

  #deliver(message: Message, delivery: Delivery): void {
    try {
      const copy = this.#place.delivered(contentOf(message), delivery.deliveryCount, this.#stage.clock.now());
      this.#inHand.push({ copy, delivery });
      if (message.large !== undefined) checkLargeBody(message).catch(this.#stage.fail);
    } catch (error) {
      this.#stage.fail(error);
    }
  }

  #closed(wereSeen: boolean): void {
    this.isOpen = false;
    for (const { copy } of this.#inHand.splice(0)) copy.leftHand(wereSeen);
  }
}
