import { BrokerError } from "../../message/errors.ts";
import type { BranchAnswer, Branches, Xid } from "../api/branches.ts";
import type { Transaction } from "../api/transaction.ts";
import type { BranchRegistry } from "../xa/branch-registry.ts";
import { parseXid, xidToText } from "../xa/xid.ts";
import type { Guard } from "./guard.ts";
import type { TransactionMemory } from "./transaction.ts";

export interface BranchesOwner {
  readonly id: number;
  readonly guard: Guard;
  afterSync(callback: () => void): void;
}

/** One session's way to its virtual host's branches. */
export class SessionBranches implements Branches {
  readonly #registry: BranchRegistry;
  readonly #owner: BranchesOwner;
  readonly #memory: TransactionMemory;

  constructor(registry: BranchRegistry, owner: BranchesOwner, memory: TransactionMemory) {
    this.#registry = registry;
    this.#owner = owner;
    this.#memory = memory;
  }

  begin(xid: Xid, replayer?: string): void {
    const { id: sessionId, guard } = this.#owner;
    this.#registry.begin(this.#permitted(xid), { sessionId, guard, replayer }, this.#memory);
  }

  transactionOf(xid: Xid): Transaction | undefined {
    const text = xidToText(xid);
    return this.#mayUse(text) ? this.#registry.transactionOf(text) : undefined;
  }

  prepare(xid: Xid, done: BranchAnswer<"prepared" | "read-only">): void {
    this.#ask(xid, done, (text, answer) => this.#registry.prepare(text, answer));
  }

  commit(xid: Xid, phases: "one-phase" | "two-phase", done: BranchAnswer): void {
    this.#ask(xid, done, (text, answer) => {
      if (phases === "one-phase") this.#registry.commitInOnePhase(text, answer);
      else this.#registry.commit(text, false, answer);
    });
  }

  rollback(xid: Xid, done: BranchAnswer): void {
    this.#ask(xid, done, (text, answer) => this.#registry.rollback(text, false, answer));
  }

  forget(xid: Xid, done: BranchAnswer): void {
    this.#ask(xid, done, (text, answer) => answer(this.#registry.forget(text)));
  }

  recover(done: (xids: readonly Xid[]) => void): void {
    const settledByHand = [...this.#registry.heuristics()].map(([xid]) => xid);
    const xids = [...this.#registry.prepared.keys(), ...settledByHand].filter((xid) => this.#mayUse(xid));
    this.#owner.afterSync(() => done(xids.map(parseXid)));
  }

  // An application server may recover under a login of its own.
  #mayUse(xid: string): boolean {
    const { guard } = this.#owner;
    return guard.mayActFor(this.#registry.ownerOf(xid)) || guard.allows("manage", "everything");
  }

  #permitted(xid: Xid): string {
    const text = xidToText(xid);
    if (!this.#mayUse(text)) this.#owner.guard.checkOwner(this.#registry.ownerOf(text), `the transaction ${text}`);
    return text;
  }

  // Refusals wait for the sync too. A manager takes "no such branch" for settled, which a crash could still undo.
  #ask<Result>(
    xid: Xid,
    done: BranchAnswer<Result>,
    request: (xid: string, answer: BranchAnswer<Result>) => void,
  ): void {
    const answer: BranchAnswer<Result> = (outcome) => this.#owner.afterSync(() => done(outcome));
    try {
      request(this.#permitted(xid), answer);
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      answer(error);
    }
  }
}
