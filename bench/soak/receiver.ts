import { numberOf } from "./bodies.ts";
import type { Consumer, Destination, Verdict } from "./clients/client.ts";
import type { ClientName, Flow } from "./flows.ts";
import type { Account } from "./ledger.ts";
import { type Run, until } from "./run.ts";
import { pauseBetweenVisits, Visit } from "./visit.ts";

const RETRY_SHARE = 0.05;
/** An acknowledgement from this long before a drop may have been lost with the socket. */
const UNSURE_MS = 2000;

/** One connection of a consumer, which enters what it gets in its account. */
export class Receiver {
  readonly visit: Visit;
  readonly #run: Run;
  readonly #flow: Flow;
  readonly #client: ClientName;
  readonly #account: Account;
  readonly #lately: { number: number; at: number }[] = [];
  #attachedAt = Number.POSITIVE_INFINITY;
  #consumer: Consumer | undefined;
  #isHolding = false;

  constructor(run: Run, flow: Flow, client: ClientName, account: Account) {
    this.#run = run;
    this.#flow = flow;
    this.#client = client;
    this.#account = account;
    this.visit = new Visit(run, `${client} consumer of ${flow.name}`, flow.stays);
  }

  async attach(kind: Destination["kind"] = this.#flow.kind): Promise<Consumer | undefined> {
    const { name, transient, transacted = false } = this.#flow;
    const { port, clients } = this.#run;
    const place = { port, kind, name, persistent: !transient, transacted, ...this.visit.hooks };
    const source = { ...place, subscription: this.#account.name };
    const attached = await this.visit.step("connecting", () => clients[this.#client].consume(source, this.#take));
    this.#attachedAt = performance.now();
    this.#consumer = attached?.value;
    return this.#consumer;
  }

  async leave(drops = this.visit.willDrop): Promise<void> {
    if (drops || this.visit.state !== "open") this.#excuseLatest();
    if (this.#consumer) await this.visit.leave(this.#consumer, drops);
  }

  readonly #take = (body: Buffer): Verdict => {
    if (this.visit.state !== "open" || this.#isHolding) return "leave";
    const number = numberOf(this.#flow.name, body);
    const sentAt = number === undefined ? undefined : this.#account.unseenSince(number);
    if (number !== undefined && sentAt !== undefined) {
      // The wait for a consumer that was away says nothing about the broker.
      if (!this.#flow.untimed && sentAt > this.#attachedAt) this.#run.time("deliveryMicros", sentAt);
      if (this.#flow.retries && Math.random() < RETRY_SHARE) {
        this.#account.retry(number);
        return "retry";
      }
    }
    if (!this.#account.accept(number)) {
      this.#run.fault(`${this.#client} consumer of ${this.#flow.name}`, `unexpected message ${number ?? "(damaged)"}`);
    }
    if (number === undefined) return "accept";
    this.#remember(number);
    // A client that is about to drop has handled its last message, and does not get to acknowledge it.
    this.#isHolding = this.visit.willDrop && this.visit.isDue && this.#run.phase === "sending";
    if (!this.#isHolding) return "accept";
    this.#excuseLatest();
    return "leave";
  };

  get isHolding(): boolean {
    return this.#isHolding;
  }

  #remember(number: number): void {
    const now = performance.now();
    this.#lately.push({ number, at: now });
    while ((this.#lately[0]?.at ?? now) < now - UNSURE_MS) this.#lately.shift();
  }

  #excuseLatest(): void {
    for (const { number } of this.#lately.splice(0)) this.#account.excuse(number, performance.now());
  }
}

/** Comes and goes until the run is over. `onAttached` tells that its queue or subscription is there. */
export async function keepReceiving(
  run: Run,
  flow: Flow,
  client: ClientName,
  account: Account,
  onAttached: () => void,
) {
  const isAway = () => flow.backlog === true && run.isBuildingBacklog;
  const isOver = () => run.phase === "over";
  while (!isOver()) {
    const receiver = new Receiver(run, flow, client, account);
    const { visit } = receiver;
    await receiver.attach();
    onAttached();
    const isDue = () => run.phase === "sending" && visit.isDue && !visit.willDrop;
    await until(() => visit.state !== "open" || receiver.isHolding || isDue() || isAway() || isOver());
    await receiver.leave(receiver.isHolding || (visit.willDrop && !isOver()));
    await pauseBetweenVisits();
    await until(() => !isAway());
  }
}
