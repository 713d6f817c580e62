import type { Consumer, ConsumerListener, Delivery } from "../../core/api/index.ts";
import { BrokerError } from "../../message/errors.ts";
import type { LargeBody } from "../../message/large-body.ts";
import type { Message } from "../../message/message.ts";
import { describeError } from "../../system/describe-error.ts";
import { DUP_FLAG, lowerQos, type Qos, qosOf, RETAIN_FLAG } from "./codec/packet.ts";
import { InFlight } from "./in-flight.ts";
import type { Link } from "./link.ts";
import { PublishWriter, storedBytes } from "./publish-writer.ts";
import type { Grant } from "./sessions/grants.ts";

/** For a message that may have been sent under a subscription that has since ended. */
const AS_PUBLISHED: Grant = { qos: 2, retain: "clear", identifiers: [] };

/** What goes to a client, from its session's inbox and from its groups', as fast as it takes it. */
export class Deliveries implements ConsumerListener {
  readonly inFlight: InFlight;
  readonly #link: Link;
  readonly #writer: PublishWriter;
  readonly #own: Consumer;
  #groups: Map<string, Consumer> | undefined = undefined;
  /** The consumers of groups that it has left, which may still have deliveries in flight. */
  #leavers: Set<Consumer> | undefined = undefined;
  #holds = 0;
  /** The packet identifier that the next message needs, while an older one has it. */
  #awaitedId = 0;
  /** Messages on their way from a group to the session's inbox. */
  #moving = 0;
  #isOwnPaused = false;
  #areGroupsPaused = false;

  constructor(link: Link) {
    this.#link = link;
    this.#writer = new PublishWriter(link);
    this.inFlight = new InFlight(link, () => this.adjustFlow());
    this.#own = link.core.createConsumer({ sources: [], inbox: link.state.inbox }, this);
    this.adjustFlow();
    for (const name of link.state.shares.entries.keys()) this.readGroup(name);
  }

  readGroup(name: string): void {
    this.#groups ??= new Map();
    if (this.#groups.has(name)) return;
    const { core, state } = this.#link;
    const consumer = core.createConsumer(
      { sources: [], inbox: state.groups.open(name) },
      {
        deliver: (message, delivery) => this.#deliverShared(message, delivery, state.shares.entries.get(name) as Grant),
        closed: (cause) => {
          // A group ends when its last member leaves it.
          if (this.#groups?.get(name) === consumer) this.closed(cause);
        },
      },
    );
    consumer.setPaused(this.#areGroupsPaused);
    this.#groups.set(name, consumer);
  }

  /** What is in flight can still be acknowledged, and goes back to the group if the connection ends first. */
  leaveGroup(name: string): void {
    const consumer = this.#groups?.get(name);
    if (consumer === undefined) return;
    this.#groups?.delete(name);
    consumer.detach();
    this.#leavers ??= new Set();
    for (const leaver of this.#leavers.add(consumer)) {
      if (leaver.oldestUnsettled !== undefined) continue;
      leaver.close("unseen");
      this.#leavers.delete(leaver);
    }
  }

  /** Keeps messages back until `letGo`, so that a SUBACK can go first. */
  hold(): void {
    this.#holds++;
    this.adjustFlow();
  }

  letGo(): void {
    this.#holds--;
    this.adjustFlow();
  }

  adjustFlow(): void {
    const { wire, terms } = this.#link;
    if (this.#awaitedId > 0 && !this.inFlight.isInUse(this.#awaitedId)) this.#awaitedId = 0;
    const room = this.#holds > 0 || wire.congested ? 0 : terms.window - this.inFlight.count;
    const isOwnPaused = room <= 0 || this.#awaitedId > 0;
    const areGroupsPaused = room <= this.#moving;
    if (isOwnPaused !== this.#isOwnPaused) this.#own.setPaused(isOwnPaused);
    if (areGroupsPaused !== this.#areGroupsPaused) {
      for (const consumer of this.#groups?.values() ?? []) consumer.setPaused(areGroupsPaused);
    }
    this.#isOwnPaused = isOwnPaused;
    this.#areGroupsPaused = areGroupsPaused;
  }

  deliver(message: Message, delivery: Delivery): void {
    const { state } = this.#link;
    const isResend = delivery.deliveryCount > 0;
    const grant = this.#grantFor(message) ?? (isResend ? AS_PUBLISHED : undefined);
    if (grant === undefined) {
      delivery.ack(); // [MQTT-3.10.4-2]
      return;
    }
    const stored = storedBytes(message);
    const earlierQos = isResend ? state.sentAt.entries.get(delivery.position) : undefined;
    const qos = earlierQos ?? lowerQos(qosOf(stored[0] as number), grant.qos); // [MQTT-3.8.4-8]
    const packetId = qos > 0 ? this.inFlight.ownId(delivery) : 0;
    if (qos > 0 && this.inFlight.isInUse(packetId)) {
      this.#awaitedId = packetId;
      this.adjustFlow();
      delivery.release();
    } else {
      this.#send(message, delivery, stored, grant, qos, packetId, isResend && qos > 0); // [MQTT-3.3.1-1 to 3]
    }
  }

  deliverAtOnce(message: Message): boolean {
    const grant = this.#grantFor(message);
    if (grant === undefined) return false;
    const stored = storedBytes(message);
    if (lowerQos(qosOf(stored[0] as number), grant.qos) > 0) return false;
    const flags = retainFlag(stored, grant);
    if (this.#writer.write({ message, stored, flags, packetId: 0, identifiers: grant.identifiers })) return false;
    if (this.#link.wire.congested) this.adjustFlow();
    return true;
  }

  closed(cause: BrokerError): void {
    this.#link.fail(cause);
  }

  #grantFor(message: Message): Grant | undefined {
    if (message.label !== undefined) return JSON.parse(message.label) as Grant;
    const { inbox, grants } = this.#link.state;
    return inbox.isLocal(message) ? grants.matchLocal(message.destination) : grants.match(message.destination);
  }

  #deliverShared(message: Message, delivery: Delivery, grant: Grant): void {
    const stored = storedBytes(message);
    const qos = lowerQos(qosOf(stored[0] as number), grant.qos); // [MQTT-4.8.2-3]
    if (qos === 2) this.#moveToSession(message, delivery, grant);
    else this.#send(message, delivery, stored, grant, qos, qos > 0 ? this.inFlight.freeGroupId() : 0, false);
  }

  /** Once begun, a QoS 2 delivery is this client's alone [MQTT-4.8.2-4] [MQTT-4.8.2-5]. */
  #moveToSession(message: Message, delivery: Delivery, grant: Grant): void {
    const { inboxes, inbox } = this.#link.state;
    inboxes.atomically(() => {
      inbox.add(message, JSON.stringify(grant));
      delivery.ack();
    });
    this.#moving++;
    this.#own.drain(() => {
      this.#moving--;
      this.adjustFlow();
    });
    this.adjustFlow();
  }

  #send(
    message: Message,
    delivery: Delivery,
    stored: Uint8Array,
    grant: Grant,
    qos: Qos,
    packetId: number,
    isDup: boolean,
  ) {
    const flags = (isDup ? DUP_FLAG : 0) | (qos << 1) | retainFlag(stored, grant);
    const { identifiers } = grant;
    const problem = this.#writer.write({ message, stored, flags, packetId, identifiers });
    if (problem !== undefined) {
      delivery.reject(problem);
      return;
    }
    if (message.large !== undefined) this.#sendPayload(message.large, delivery);
    if (qos === 0) delivery.ack();
    else this.inFlight.add(packetId, qos, delivery);
    if (qos > 0 || this.#link.wire.congested) this.adjustFlow();
  }

  #sendPayload(payload: LargeBody, delivery: Delivery): void {
    const link = this.#link;
    const onSent = (): void => {
      this.adjustFlow();
      link.adjustReading();
    };
    link.wire.sendPayload(payload, onSent, (error) => {
      link.context.logger.error("A large MQTT payload could not be read", { error: describeError(error) });
      const problem = "A large payload could not be read.";
      // Or it would be the first that the session is sent, each time that it comes back.
      if (error instanceof BrokerError && error.code === "STORE_DAMAGED") delivery.reject(problem);
      link.fail(new BrokerError("STORE_DAMAGED", problem));
    });
  }
}

function retainFlag(stored: Uint8Array, { retain }: Grant): number {
  if (retain === "keep") return (stored[0] as number) & RETAIN_FLAG;
  return retain === "set" ? RETAIN_FLAG : 0;
}
