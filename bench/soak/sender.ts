import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { makeBody } from "./bodies.ts";
import type { Producer } from "./clients/client.ts";
import type { Flow } from "./flows.ts";
import type { Account } from "./ledger.ts";
import type { Run } from "./run.ts";
import { pauseBetweenVisits, Visit } from "./visit.ts";

const TRANSACTION_SIZE = 5;
const ROLLBACK_SHARE = 0.1;
const MOST_UNCONFIRMED = 100;
const LONGEST_SLEEP_MS = 500;

/** A flow's producer, through all its connections. It never sends a message twice. */
export class Sender {
  readonly #run: Run;
  readonly #flow: Flow;
  readonly #accounts: readonly Account[];
  #sent = 0;

  constructor(run: Run, flow: Flow, accounts: readonly Account[]) {
    this.#run = run;
    this.#flow = flow;
    this.#accounts = accounts;
  }

  async keepSending(): Promise<void> {
    const { name, kind, from, transient, transacted = false, stays } = this.#flow;
    while (this.#run.phase === "sending") {
      const visit = new Visit(this.#run, `${from} producer of ${name}`, stays);
      const place = { port: this.#run.port, kind, name, persistent: !transient, transacted, ...visit.hooks };
      const producer = await visit.step("connecting", () => this.#run.clients[from].produce(place));
      if (producer) await this.#sendDuring(visit, producer.value);
      await pauseBetweenVisits();
    }
  }

  /** Sends one message or transaction, and enters what became of it. */
  async send(visit: Visit, producer: Producer): Promise<void> {
    const { name, sizes, transacted, untimed } = this.#flow;
    const { counts } = this.#run;
    const numbers = Array.from({ length: transacted ? TRANSACTION_SIZE : 1 }, () => this.#sent++);
    const bodies = numbers.map((number) => makeBody(name, number, sizes[randomInt(sizes.length)] ?? 0));
    const transact = transacted ? producer.transact : undefined;

    if (transact && Math.random() < ROLLBACK_SHARE) {
      // They are entered in no account, so one that arrives is unexpected.
      await visit.step("rolling back", () => transact(bodies, "rollback"));
      counts.rolledBack += numbers.length;
      return;
    }

    const sentAt = performance.now();
    this.#enter(numbers, (account, number) => account.send(number, sentAt));
    const confirm = await visit.step<unknown>("sending", () =>
      transact ? transact(bodies, "commit") : Promise.all(bodies.map(producer.send)),
    );
    this.#enter(numbers, (account, number) => account.settle(number, confirm ? "owed" : "doubtful"));
    counts[confirm ? "confirmed" : "doubtful"] += numbers.length;
    if (!confirm) return;
    counts.bytes += bodies.reduce((sum, body) => sum + body.length, 0);
    if (!untimed) this.#run.time("confirmMicros", sentAt);
  }

  async #sendDuring(visit: Visit, producer: Producer): Promise<void> {
    const unconfirmed = new Set<Promise<void>>();
    while (this.#run.phase === "sending" && visit.state === "open") {
      const earlyMs = (this.#sent * 1000) / this.#flow.perSecond - this.#run.elapsedMs;
      if (earlyMs > 0) {
        await sleep(Math.min(earlyMs + 1, LONGEST_SLEEP_MS));
        continue;
      }
      const sending = this.send(visit, producer).then(() => void unconfirmed.delete(sending));
      unconfirmed.add(sending);
      if (visit.isDue) break;
      if (unconfirmed.size >= MOST_UNCONFIRMED) await Promise.race(unconfirmed);
    }
    // A drop comes while the last send is under way.
    await (visit.willDrop ? sleep(0) : Promise.all(unconfirmed));
    await visit.leave(producer, visit.willDrop);
    await Promise.all(unconfirmed);
  }

  #enter(numbers: readonly number[], change: (account: Account, number: number) => void): void {
    for (const account of this.#accounts) {
      for (const number of numbers) change(account, number);
    }
  }
}
