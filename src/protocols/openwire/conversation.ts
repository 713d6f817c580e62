import type { Departure, Session } from "../../core/api/index.ts";
import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { WAITING_FRAME_BYTES } from "../../transport/frame-wire.ts";
import { required } from "./codec/fields.ts";
import { keyOf } from "./codec/ids.ts";
import type { Structure } from "./codec/layouts.ts";
import { Consumers } from "./consuming/consumers.ts";
import { fromWire } from "./format/destinations.ts";
import { BACKLOG_BYTES, CONSUMER_BACKLOG_BYTES } from "./limits.ts";
import type { Link, RequestId } from "./link.ts";
import type { Identity } from "./login.ts";
import { Sender } from "./sending/sender.ts";
import { Transactions } from "./transactions.ts";

/** All that a client does between logging in and out. */
export class Conversation {
  readonly identity: Identity;
  readonly sender: Sender;
  readonly consumers: Consumers;
  readonly #link: Link;
  readonly #session: Session;
  readonly #transactions: Transactions;

  constructor(link: Link, session: Session, identity: Identity) {
    this.identity = identity;
    this.#link = link;
    this.#session = session;
    this.#transactions = new Transactions(link, session, identity, () => this.consumers.haveYetToAcknowledge);
    this.sender = new Sender(link, session, this.#transactions, identity);
    this.consumers = new Consumers(link, session, this.#transactions);
  }

  get user(): string | undefined {
    return this.#session.access.principal?.name ?? this.identity.login.user;
  }

  get isBackedUp(): boolean {
    const limit = this.consumers.isEmpty ? BACKLOG_BYTES : CONSUMER_BACKLOG_BYTES;
    return this.sender.backlogBytes >= limit || this.#link.wire.waitingBytes >= WAITING_FRAME_BYTES;
  }

  /** A command that fails costs only itself. */
  handle(command: Structure, request: RequestId): void {
    try {
      if (command.kind === "TransactionInfo") this.#transactions.handle(command, request);
      else if (this.#carryOut(command) === "stored") this.#session.afterSync(() => this.#link.answer(request));
      else this.#link.answer(request);
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      this.#link.refuse(request, error);
    }
  }

  drained(): void {
    this.#transactions.recoveries.answerNext();
    this.consumers.drained();
  }

  /** Calls back once all that the client has done is durable. */
  windDown(lastDelivered: number, done: () => void): void {
    this.consumers.removeAll(lastDelivered);
    this.sender.removeAll();
    this.#session.afterSync(done);
  }

  close(departure: Departure): void {
    this.sender.close();
    this.#session.close(departure);
    this.consumers.close();
    this.#transactions.close();
  }

  #carryOut(command: Structure): "stored" | undefined {
    switch (command.kind) {
      case "SessionInfo":
        return undefined;
      case "ProducerInfo":
        this.sender.addProducer(command);
        return undefined;
      case "ConsumerInfo":
        this.consumers.add(command);
        return command.subscription === null ? undefined : "stored";
      case "ConsumerControl":
        this.consumers.find(command.consumerId)?.setPrefetch(command.prefetch);
        return undefined;
      case "MessagePull":
        this.consumers.find(command.consumerId)?.pull(command.timeout);
        return undefined;
      case "RemoveInfo":
        this.#remove(command);
        return undefined;
      case "DestinationInfo":
        return this.#changeDestination(command);
      case "RemoveSubscriptionInfo":
        this.#session.unsubscribe({ name: command.subscription ?? "", global: false });
        return "stored";
      default:
        throw new BrokerError("PROTOCOL_ERROR", `A client does not send ${command.kind}.`);
    }
  }

  #remove({ objectId, lastDelivered }: Structure<"RemoveInfo">): void {
    const id = required(objectId, "id to remove");
    if (id.kind === "ConsumerId") {
      this.consumers.remove(keyOf(id), lastDelivered);
    } else if (id.kind === "ProducerId") {
      this.sender.removeProducer(keyOf(id));
    } else if (id.kind === "SessionId" && id.value !== undefined) {
      this.consumers.removeAll(lastDelivered, id.value);
      this.sender.removeSession(id.value);
    }
  }

  #changeDestination({ destination, removes }: Structure<"DestinationInfo">): "stored" | undefined {
    const session = this.#session;
    const members = fromWire(destination);
    for (const member of members) {
      if (member.isTemporary && removes) session.deleteTemporary(member);
      else if (member.isTemporary) this.#claimTemporary(member);
      else if (!removes) this.sender.checkTargets([member]);
      else if (member.kind === "queue") session.topology.deleteQueue(member, { ifUnused: true, ifEmpty: false });
    }
    return members.every((member) => member.isTemporary) ? undefined : "stored";
  }

  /** A client names them `<connection id>:<number>`, so anyone could foresee a name, and take it first. */
  #claimTemporary(destination: Destination): void {
    const name = String(destination.levels.at(-1));
    const maker = name.slice(0, name.lastIndexOf(":"));
    if (maker !== this.identity.connectionId && this.#link.shared.holders.has(maker)) {
      throw new BrokerError("INVALID_DESTINATION", `The name ${quote(name)} is for another connection to give.`);
    }
    this.#session.claimTemporary(destination);
  }
}
