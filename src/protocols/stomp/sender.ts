import type { Producer, ProducerListener, Scheduler, Session, Transaction } from "../../core/api/index.ts";
import { Deque } from "../../message/deque.ts";
import type { Destination, DestinationKind } from "../../message/destination.ts";
import type { BrokerError } from "../../message/errors.ts";
import { kindOfRoutingType, printAddress, temporaryKind } from "./addresses.ts";
import type { PieceTaker } from "./codec/body-stream.ts";
import type { Frame, HeaderLine } from "./codec/frame.ts";
import { DESTINATION, DESTINATION_TYPE, RECEIPT, REPLY_TO } from "./codec/names.ts";
import { Literal } from "./codec/words.ts";
import { declareIfMissing } from "./declarations.ts";
import { IncomingBody } from "./incoming-body.ts";
import type { Link } from "./link.ts";
import { PendingReceipts } from "./receipts.ts";
import { readSend } from "./send-reader.ts";
import type { Subscriptions } from "./subscriptions.ts";

const REMEMBERED_ROUTES = 64;

interface Route {
  /** The destination header's bytes. */
  readonly spelling: Literal;
  readonly bareKind: DestinationKind;
  readonly destination: Destination;
  readonly alsoTo: readonly Destination[] | undefined;
}

/** A connection's SEND frames, and their receipts. */
export class Sender implements ProducerListener {
  readonly #link: Link;
  readonly #session: Session;
  readonly #scheduler: Scheduler;
  readonly #subscriptions: Subscriptions;
  readonly #producer: Producer;
  readonly #receipts = new PendingReceipts();
  readonly #waiting = new Deque<{ readonly sendNumber: number; readonly task: () => void }>();
  readonly #routes = new Map<string, Route>();
  #lastRoute: Route | undefined = undefined;
  #largeBody: IncomingBody | undefined = undefined;
  #lastSendBytes = 0;
  #confirmed = 0;
  #firstRefused = Number.POSITIVE_INFINITY;

  constructor(link: Link, session: Session, scheduler: Scheduler, subscriptions: Subscriptions) {
    this.#link = link;
    this.#session = session;
    this.#scheduler = scheduler;
    this.#subscriptions = subscriptions;
    this.#producer = session.createProducer(this);
  }

  /** The number of the last send that can still be confirmed. */
  get lastSend(): number {
    return Math.min(this.#producer.sent, this.#firstRefused - 1);
  }

  get isHeldBack(): boolean {
    return this.#producer.heldBytes > 0;
  }

  /** Leaves out the last send, so that one large message does not cut off the acknowledgements behind it. */
  get backlogBytes(): number {
    return Math.max(0, this.#producer.heldBytes - this.#lastSendBytes) + this.#receipts.byteCount;
  }

  get isAheadOfStore(): boolean {
    return this.#largeBody?.isBackedUp === true;
  }

  /** For the SEND that comes next. */
  beginLargeBody(): PieceTaker {
    const body = new IncomingBody(this.#session, () => this.#link.adjustReading());
    this.#largeBody = body;
    return (piece) => body.write(piece);
  }

  abandonLargeBody(): void {
    this.#largeBody?.abandon();
    this.#largeBody = undefined;
  }

  send(frame: Frame, transaction: Transaction | undefined): void {
    const route = this.#route(frame);
    const replyTo = this.#temporaryReplyTo(frame);
    const sendNumber = this.#producer.sent + 1;
    const receipt = frame.find(RECEIPT);
    // Now, since reading the message overwrites the headers.
    if (receipt !== undefined) this.#receipts.add(sendNumber, frame, receipt);
    const message = readSend(frame, route.destination, replyTo, this.#scheduler);
    if (this.#largeBody !== undefined) {
      message.large = this.#largeBody.finish(message.bytes);
      this.#largeBody = undefined;
    }
    this.#lastSendBytes = message.bytes.length;
    this.#producer.send(message, transaction, route.alsoTo);
  }

  /** Runs the task, perhaps at once, when that send and its receipt are through. */
  after(sendNumber: number, task: () => void): void {
    if (sendNumber <= this.#confirmed) task();
    else this.#waiting.push({ sendNumber, task });
  }

  confirmed(through: number): void {
    this.#confirmed = through;
    for (let next = this.#waiting.peek(); next && next.sendNumber <= through; next = this.#waiting.peek()) {
      this.#waiting.shift();
      this.#releaseReceipts(next.sendNumber);
      next.task();
    }
    this.#releaseReceipts(through);
    this.#link.adjustReading();
  }

  refused(sendNumber: number, error: BrokerError): void {
    if (sendNumber > this.#firstRefused) return;
    this.#firstRefused = sendNumber;
    this.#link.fail(error, this.#receipts.idOf(sendNumber));
  }

  unblocked(): void {
    this.#link.adjustReading();
  }

  #releaseReceipts(through: number): void {
    // A receipt speaks for all earlier frames, so none may follow a refusal.
    this.#receipts.releaseThrough(Math.min(through, this.#firstRefused - 1), this.#link.wire);
  }

  #route(frame: Frame): Route {
    const line = frame.require(DESTINATION);
    const routingType = frame.get(DESTINATION_TYPE);
    const bareKind = routingType === undefined ? "queue" : kindOfRoutingType(DESTINATION_TYPE.name, routingType);
    const last = this.#lastRoute;
    if (last?.bareKind === bareKind && last.spelling.equals(frame.view, line.valueStart, line.end)) return last;
    this.#lastRoute = this.#findRoute(frame, line, bareKind);
    return this.#lastRoute;
  }

  #findRoute(frame: Frame, line: HeaderLine, bareKind: DestinationKind): Route {
    const address = frame.value(line);
    const remembered = this.#routes.get(address);
    if (remembered?.bareKind === bareKind) return remembered;
    const [destination, ...others] = this.#subscriptions.resolve(address, bareKind);
    // Only here, so that a destination's later sends pay nothing for it.
    if (destination.kind === "queue") declareIfMissing(this.#session.topology, destination, frame.headers());
    const spelling = new Literal(frame.range(line.valueStart, line.end));
    const route = { spelling, bareKind, destination, alsoTo: others.length > 0 ? others : undefined };
    if (this.#routes.size === REMEMBERED_ROUTES) this.#routes.clear();
    this.#routes.set(address, route);
    return route;
  }

  /** The address by which others can reach a temporary destination that the frame names for replies. */
  #temporaryReplyTo(frame: Frame): string | undefined {
    const address = frame.get(REPLY_TO);
    if (address === undefined || temporaryKind(address) === undefined) return undefined;
    return printAddress(this.#subscriptions.expectReplies(address));
  }
}
