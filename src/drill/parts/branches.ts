import type { Xid } from "../../core/api/index.ts";
import { parseXid, xidToText } from "../../core/xa/xid.ts";
import { BrokerError } from "../../message/errors.ts";
import type { Client } from "../client.ts";
import { factNames } from "../facts.ts";
import { Change, Violation } from "../ledger/change.ts";
import type { Copy } from "../ledger/copy.ts";
import { Fact } from "../ledger/fact.ts";
import type { Place } from "../ledger/place.ts";
import type { Part, Stage } from "../stage.ts";

const MAX_IN_DOUBT = 3;

interface Branch {
  readonly xid: Xid;
  /** Its sends, while it is prepared. */
  readonly place: Place;
  readonly existence: Fact;
  readonly received: Copy[];
}

/** XA branches that stay prepared through crashes: their sends hidden, their receives locked, their outcomes whole. */
export const branches: Part = {
  settings: { queues: { "xa.*": { maxDeliveries: "unlimited" } } },
  prepare(stage) {
    const manager = new Manager(stage);
    stage.beforeWindDown((client) => manager.windDown(client));
    return (client) => manager.move(client);
  },
};

class Manager {
  readonly #stage: Stage;
  readonly #source: Place;
  readonly #target: Place;
  #branches: Branch[] = [];
  #count = 0;
  #isWindingDown = false;

  constructor(stage: Stage) {
    this.#stage = stage;
    this.#source = stage.ledger.queue("xa.source");
    this.#target = stage.ledger.queue("xa.target");
  }

  move(client: Client): void {
    const { random } = this.#stage;
    const inDoubt = this.#inDoubt();
    const oldest = inDoubt.find(({ existence }) => existence.arrival.hasHappened);
    if (oldest !== undefined && random.oneIn(inDoubt.length < MAX_IN_DOUBT ? 12 : 3)) this.#settle(client, oldest);
    else if (client.feelsLikeSending(this.#source)) client.send(this.#source.name, [this.#source]);
    else if (inDoubt.length < MAX_IN_DOUBT && random.oneIn(2)) this.#prepareOne(client);
    else client.reader(random.oneIn(2) ? this.#source : this.#target).work();
  }

  windDown(client: Client): void {
    this.#isWindingDown = true;
    for (const branch of this.#inDoubt()) if (branch.existence.arrival.hasHappened) this.#settle(client, branch);
  }

  /** What they have received counts as in hand, so that a delivery of it is a violation. */
  #inDoubt(): Branch[] {
    this.#branches = this.#branches.filter(({ existence }) => !existence.isOver);
    const inDoubt = this.#branches.filter(({ existence }) => existence.isExpected);
    for (const { received } of inDoubt) for (const copy of received) copy.isInHand = true;
    return inDoubt;
  }

  #prepareOne(client: Client): void {
    const { ledger, random } = this.#stage;
    const xid = parseXid(`${++this.#count}:AB:CD`);
    const change = new Change("A prepare");
    const place = ledger.place(factNames.branch(xidToText(xid)));
    const branch: Branch = { xid, place, existence: new Fact(place.name, change), received: [] };
    place.existence = branch.existence;
    this.#branches.push(branch);

    client.session.branches.begin(xid);
    const transaction = client.session.branches.transactionOf(xid);
    if (transaction === undefined) throw new Violation("a branch that has just begun is unknown");
    for (let left = 1 + random.below(3); left > 0; left--) {
      client.send(this.#target.name, [place], { within: { transaction, change } });
      const taken = client.reader(this.#source).pick();
      taken?.delivery.ack(transaction);
      if (taken !== undefined) branch.received.push(taken.copy);
    }
    for (const copy of branch.received) copy.heldBy = change;
    client.session.branches.prepare(xid, (outcome) => {
      if (outcome instanceof BrokerError) {
        change.didNotHappen(`it was refused (${outcome.message})`);
        this.#release(client, branch);
        return;
      }
      change.happened("it was confirmed");
      if (this.#isWindingDown) this.#settle(client, branch);
    });
  }

  #settle(client: Client, branch: Branch): void {
    const { xid, place, existence, received } = branch;
    const commits = !this.#stage.random.oneIn(3);
    const change = new Change(commits ? "A two-phase commit" : "A rollback");
    const sends = place.expected;
    for (const stored of [existence, ...sends]) stored.removeBy(change);
    const answered = (refusal: unknown): void => {
      if (refusal instanceof BrokerError) throw new Violation(`${place.name} could not be settled: ${refusal.message}`);
      change.happened("it was confirmed");
    };
    if (!commits) {
      this.#release(client, branch);
      client.session.branches.rollback(xid, answered);
      return;
    }
    for (const { content } of sends) this.#target.add(content, change);
    for (const copy of received) copy.removeBy(change);
    client.session.branches.commit(xid, "two-phase", answered);
  }

  /** A rollback leaves deliveries with their consumer, so that goes first. */
  #release(client: Client, { received }: Branch): void {
    client.reader(this.#source).close(true);
    for (const copy of received) copy.leftHand(true);
  }
}
