import type { Scheduler, Session } from "../../core/api/index.ts";
import type { BrokerError } from "../../message/errors.ts";
import { WAITING_FRAME_BYTES } from "../../transport/frame-wire.ts";
import { acknowledge } from "./acknowledge.ts";
import type { PieceTaker } from "./codec/body-stream.ts";
import { type Frame, protocolError } from "./codec/frame.ts";
import { BACKLOG_BYTES, CONSUMER_BACKLOG_BYTES } from "./limits.ts";
import type { Link } from "./link.ts";
import { receiptIdOf, writeReceipt } from "./receipts.ts";
import { Sender } from "./sender.ts";
import type { Subscription } from "./subscription.ts";
import { Subscriptions } from "./subscriptions.ts";
import { Transactions } from "./transactions.ts";

/** What a client does between CONNECTED and the end, carried out on its session. */
export class Conversation {
  readonly #link: Link;
  readonly #session: Session;
  readonly #subscriptions: Subscriptions;
  readonly #transactions: Transactions;
  readonly #sender: Sender;
  #commitsUnderWay = 0;
  #afterCommits: (() => void) | undefined = undefined;

  constructor(link: Link, session: Session, scheduler: Scheduler, hasClientId: boolean) {
    this.#link = link;
    this.#session = session;
    this.#subscriptions = new Subscriptions(link, session, scheduler, hasClientId);
    this.#transactions = new Transactions(session);
    this.#sender = new Sender(link, session, scheduler, this.#subscriptions);
  }

  get isBackedUp(): boolean {
    if (this.#sender.isAheadOfStore || this.#link.wire.waitingBytes > WAITING_FRAME_BYTES) return true;
    return this.#sender.backlogBytes > (this.#subscriptions.count > 0 ? CONSUMER_BACKLOG_BYTES : BACKLOG_BYTES);
  }

  beginLargeBody(): PieceTaker {
    return this.#sender.beginLargeBody();
  }

  handle(frame: Frame): void {
    switch (frame.command) {
      case "SEND":
        this.#sender.send(frame, this.#transactions.of(frame)?.core);
        return;
      case "COMMIT":
        this.#commit(frame);
        return;
      case "SUBSCRIBE":
        this.#receiptAfterSync(frame, this.#subscriptions.subscribe(frame.headers()));
        return;
      case "ACK":
      case "NACK":
        acknowledge(frame, this.#subscriptions, this.#transactions.of(frame));
        break;
      case "UNSUBSCRIBE":
        this.#subscriptions.unsubscribe(frame.headers());
        break;
      case "BEGIN":
        this.#transactions.begin(frame);
        break;
      case "ABORT":
        this.#transactions.abort(frame);
        break;
      default:
        throw protocolError(`${frame.command} came on a connection that is open already.`);
    }
    this.#receiptAfterSync(frame);
  }

  drained(): void {
    for (const subscription of this.#subscriptions.all()) subscription.adjustFlow();
  }

  /**
   * Ends deliveries, and calls back once every frame so far is safe and has had its receipt. A full queue can hold
   * sends and commits back for ever, so only a patient caller waits for those.
   */
  windDown(isPatient: boolean, done: () => void): void {
    this.#sender.abandonLargeBody();
    this.#transactions.abortAll();
    this.#subscriptions.closeAll();
    const sync = () => this.#session.afterSync(done);
    this.#sender.after(isPatient ? this.#sender.lastSend : this.#sendToFollow(), () => {
      if (!isPatient || this.#commitsUnderWay === 0) sync();
      else this.#afterCommits = sync;
    });
  }

  close(): void {
    this.#session.close("lost");
  }

  /** Receipts keep the order of their frames, but none waits behind a send that is held back. */
  #sendToFollow(): number {
    return this.#sender.isHeldBack ? 0 : this.#sender.lastSend;
  }

  #receiptAfterSync(frame: Frame, subscription?: Subscription): void {
    const receiptId = receiptIdOf(frame);
    if (receiptId === undefined) return;
    const earlierSend = this.#sendToFollow();
    const answer = () => {
      writeReceipt(this.#link.wire.output(), receiptId);
      subscription?.withhold(false);
    };
    subscription?.withhold(true);
    this.#session.afterSync(() => this.#sender.after(earlierSend, answer));
  }

  #commit(frame: Frame): void {
    const { core } = this.#transactions.end(frame);
    const receiptId = receiptIdOf(frame);
    const earlierSend = this.#sendToFollow();
    const answer = (error?: BrokerError) => {
      if (error !== undefined) this.#link.fail(error, receiptId);
      else if (receiptId !== undefined) writeReceipt(this.#link.wire.output(), receiptId);
      if (--this.#commitsUnderWay === 0) this.#afterCommits?.();
    };
    this.#commitsUnderWay++;
    core.commit((error) => this.#sender.after(earlierSend, () => answer(error)));
  }
}
