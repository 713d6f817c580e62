import type { Delivery } from "../../core/api/index.ts";
import { RisingMap } from "../../message/rising-map.ts";
import { writeAck, writeNack } from "./codec/answers.ts";
import { PUBREL, type Qos } from "./codec/packet.ts";
import { REASON } from "./codec/reasons.ts";
import type { Link } from "./link.ts";

// A stored session depends on the first range, so it never changes. Those above it are for groups' messages.
const OWN_IDS = 0xc000;
const LAST_ID = 0xffff;

/** The deliveries at QoS 1 and 2 that a client has yet to finish with, by packet identifier. */
export class InFlight {
  readonly #link: Link;
  readonly #onFreed: () => void;
  #awaitingPuback: RisingMap<Delivery> | undefined = undefined;
  #awaitingPubrec: RisingMap<Delivery> | undefined = undefined;
  /** Completed, but a crash could still bring back their PUBREL, which would then release a newer message. */
  #completing: Set<number> | undefined = undefined;
  #lastGroupId = LAST_ID;
  #lastTurn = 0;

  constructor(link: Link, onFreed: () => void) {
    this.#link = link;
    this.#onFreed = onFreed;
    for (const [packetId, turn] of [...link.state.released.entries].sort(([, one], [, other]) => one - other)) {
      writeAck(link.wire.output(), PUBREL, packetId); // [MQTT-4.4.0-1] [MQTT-4.6.0-4]
      this.#lastTurn = turn;
    }
  }

  /** What counts against the client's Receive Maximum [MQTT-4.9.0-2]. */
  get count(): number {
    const unanswered = (this.#awaitingPuback?.size ?? 0) + (this.#awaitingPubrec?.size ?? 0);
    return unanswered + this.#link.state.released.entries.size;
  }

  /** It follows from the position, so a resend has the same one [MQTT-4.4.0-1] with nothing stored. */
  ownId(delivery: Delivery): number {
    return 1 + (delivery.position % OWN_IDS);
  }

  /** There is always one, since the range is wider than any window. */
  freeGroupId(): number {
    do this.#lastGroupId = this.#lastGroupId === LAST_ID ? OWN_IDS + 1 : this.#lastGroupId + 1;
    while (this.#awaitingPuback?.has(this.#lastGroupId));
    return this.#lastGroupId;
  }

  /** [MQTT-2.2.1-4] */
  isInUse(packetId: number): boolean {
    return (
      this.#awaitingPuback?.has(packetId) ||
      this.#awaitingPubrec?.has(packetId) ||
      this.#link.state.released.entries.has(packetId) ||
      this.#completing?.has(packetId) === true
    );
  }

  add(packetId: number, qos: Qos, delivery: Delivery): void {
    if (qos === 1) this.#awaitingPuback ??= new RisingMap();
    else this.#awaitingPubrec ??= new RisingMap();
    this.#awaiting(qos)?.add(packetId, delivery);
  }

  /** Before the subscriptions change: what was begun is finished at the same QoS [MQTT-3.10.4-3]. */
  keepQos(): void {
    const { sentAt, isStored } = this.#link.state;
    if (!isStored) return;
    for (const qos of [1, 2] as const) {
      for (const [packetId, { position }] of this.#awaiting(qos)?.entries() ?? []) {
        if (packetId <= OWN_IDS && !sentAt.entries.has(position)) sentAt.set(position, qos);
      }
    }
  }

  /** One that reports a failure ends the delivery too [MQTT-4.4.0-2] [MQTT-4.8.2-6]. */
  puback(packetId: number): void {
    if (this.#settle(this.#awaitingPuback, packetId)) this.#onFreed();
  }

  pubrec(packetId: number, reason: number): void {
    const { state, wire, terms } = this.#link;
    if (reason >= REASON.unspecified) {
      if (this.#settle(this.#awaitingPubrec, packetId)) this.#onFreed();
      return;
    }
    // From PUBREL on the message is never sent again [MQTT-4.3.3-6], so PUBREL waits for the sync.
    state.inboxes.atomically(() => {
      if (this.#settle(this.#awaitingPubrec, packetId)) state.released.set(packetId, ++this.#lastTurn);
    });
    const isKnown = state.released.entries.has(packetId);
    this.#link.whenStored(() => {
      if (isKnown)
        writeAck(wire.output(), PUBREL, packetId); // [MQTT-4.3.3-4]
      else writeNack(wire.output(), terms, PUBREL, packetId, { reason: REASON.packetIdNotFound });
    });
  }

  pubcomp(packetId: number): void {
    if (!this.#link.state.released.delete(packetId)) return;
    this.#completing ??= new Set();
    this.#completing.add(packetId);
    this.#link.whenStored(() => {
      this.#completing?.delete(packetId);
      this.#onFreed();
    });
    this.#onFreed();
  }

  #awaiting(qos: Qos): RisingMap<Delivery> | undefined {
    return qos === 1 ? this.#awaitingPuback : this.#awaitingPubrec;
  }

  #settle(deliveries: RisingMap<Delivery> | undefined, packetId: number): boolean {
    const delivery = deliveries?.get(packetId);
    if (delivery === undefined) return false;
    deliveries?.delete(packetId);
    const { position } = delivery;
    delivery.ack();
    if (packetId <= OWN_IDS && this.#link.state.isStored) this.#link.state.sentAt.delete(position);
    return true;
  }
}
