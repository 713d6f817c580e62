import type { Delivery } from "../../core/api/index.ts";
import { RisingMap } from "../../message/rising-map.ts";

/** A subscription's deliveries that await acknowledgement, by message id. */
export class Unsettled {
  readonly #oldest = new RisingMap<Delivery>();
  // A subscription to several queues can hold one message more than once.
  readonly #later = new Map<number, Delivery[]>();

  add(delivery: Delivery): void {
    const id = delivery.messageId;
    if (!this.#oldest.has(id)) this.#oldest.add(id, delivery);
    else if (this.#later.has(id)) this.#later.get(id)?.push(delivery);
    else this.#later.set(id, [delivery]);
  }

  find(messageId: number): Delivery | undefined {
    return this.#oldest.get(messageId);
  }

  remove(delivery: Delivery): void {
    const id = delivery.messageId;
    const later = this.#later.size === 0 ? undefined : this.#later.get(id);
    if (later === undefined) {
      this.#oldest.delete(id);
      return;
    }
    if (this.#oldest.get(id) === delivery) {
      this.#oldest.delete(id);
      this.#oldest.add(id, later.shift() as Delivery);
    } else {
      later.splice(later.indexOf(delivery), 1);
    }
    if (later.length === 0) this.#later.delete(id);
  }
}
