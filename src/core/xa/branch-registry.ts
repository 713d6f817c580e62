import { BrokerError } from "../../message/errors.ts";
import type { BranchAnswer } from "../api/branches.ts";
import type { EntryTable } from "../entries/entry-table.ts";
import type { Queue } from "../queue/queue.ts";
import type { PreparedDefinition } from "../routing/definitions.ts";
import type { Guard } from "../session/guard.ts";
import type { LocalTransaction, TransactionMemory } from "../session/transaction.ts";
import { OpenBranch } from "./open-branch.ts";
import { type BranchParts, PreparedBranch } from "./prepared-branch.ts";

/** Followed by the virtual host's name. By xid, what an operator has decided and its manager has yet to hear. */
export const HEURISTIC_SPACE_PREFIX = "heuristic ";
const MAX_BRANCHES = 100_000;
const MAX_OPEN_PER_SESSION = 10_000;
const REMEMBERED_LOSSES = 10_000;
const CONNECTION_CLOSED = "A connection that took part in it has closed.";

export type Decision = "committed" | "rolled-back";
export type StoredHeuristic = { readonly decision: Decision; readonly at: number; readonly owner?: string };

interface Participant {
  readonly sessionId: number;
  readonly guard: Guard;
  readonly replayer: string | undefined;
}

/** A virtual host's XA branches, by the text of their xids. Answers come at once; callers wait for the sync. */
export class BranchRegistry {
  readonly prepared = new Map<string, PreparedBranch>();
  readonly #parts: BranchParts;
  readonly #heuristicSpace: string;
  readonly #open = new Map<string, OpenBranch>();
  readonly #openBySession = new Map<number, Set<string>>();
  /** The latest branches whose sessions all closed, each with its replayer. A join looks just like a start. */
  readonly #lost = new Map<string, string | undefined>();
  readonly #recovered: { definition: PreparedDefinition; table: EntryTable }[] = [];
  /** For each branch with a step under way, the requests that wait for its end. */
  readonly #busy = new Map<string, (() => void)[]>();

  constructor(parts: BranchParts) {
    this.#parts = parts;
    this.#heuristicSpace = HEURISTIC_SPACE_PREFIX + parts.context.vhost;
  }

  adopt(definition: PreparedDefinition, table: EntryTable): void {
    this.#recovered.push({ definition, table });
  }

  /** Once every queue has been recovered. */
  start(queues: Iterable<Queue>): void {
    if (this.#recovered.length === 0) return;
    const byTable = new Map([...queues].map((queue) => [queue.table.id, queue]));
    for (const { definition, table } of this.#recovered.splice(0)) {
      const locks = definition.locks.flatMap(([tableId, position]) => {
        const queue = byTable.get(tableId);
        return queue === undefined ? [] : [{ queue, position }];
      });
      this.prepared.set(definition.xid, new PreparedBranch(this.#parts, definition, table, { settlements: [], locks }));
    }
    this.#parts.context.logger.info("Prepared transactions wait for their manager", { count: this.prepared.size });
  }

  heuristics(): Iterable<[string, StoredHeuristic]> {
    return this.#parts.context.store.values(this.#heuristicSpace) as Iterable<[string, StoredHeuristic]>;
  }

  /** The user who began it, if the login was checked. */
  ownerOf(xid: string): string | undefined {
    return this.#open.get(xid)?.owner ?? this.prepared.get(xid)?.definition.owner ?? this.#heuristicOf(xid)?.owner;
  }

  begin(xid: string, { sessionId, guard, replayer }: Participant, memory: TransactionMemory): void {
    if (this.prepared.has(xid) || this.#busy.has(xid) || this.#heuristicOf(xid)) throw wrongState(xid, "is prepared");
    if (!this.#open.has(xid) && this.#open.size + this.prepared.size >= MAX_BRANCHES) {
      throw new BrokerError("LIMIT_EXCEEDED", `A virtual host may have ${MAX_BRANCHES} XA transactions at once.`);
    }
    const ofSession = this.#openBySession.get(sessionId) ?? new Set<string>();
    if (!ofSession.has(xid) && ofSession.size >= MAX_OPEN_PER_SESSION) {
      const cause = `A connection may have ${MAX_OPEN_PER_SESSION} XA transactions that are not prepared.`;
      throw new BrokerError("LIMIT_EXCEEDED", cause);
    }
    let branch = this.#open.get(xid);
    if (branch === undefined) {
      branch = new OpenBranch(this.#parts, memory, xid, guard);
      this.#open.set(xid, branch);
      const isWhole = !this.#lost.has(xid) || (replayer !== undefined && this.#lost.get(xid) === replayer);
      this.#lost.delete(xid);
      if (isWhole) branch.replayer = replayer;
      else branch.doom(CONNECTION_CLOSED);
    }
    if (branch.replayer !== replayer) branch.replayer = undefined;
    branch.members.add(sessionId);
    this.#openBySession.set(sessionId, ofSession.add(xid));
  }

  transactionOf(xid: string): LocalTransaction | undefined {
    return this.#busy.has(xid) ? undefined : this.#open.get(xid)?.transaction;
  }

  sessionClosed(sessionId: number): void {
    for (const xid of this.#openBySession.get(sessionId) ?? []) {
      const branch = this.#open.get(xid) as OpenBranch;
      branch.doom(CONNECTION_CLOSED);
      branch.members.delete(sessionId);
      if (branch.members.size > 0) continue;
      this.#open.delete(xid);
      this.#lost.set(xid, branch.replayer);
      if (this.#lost.size > REMEMBERED_LOSSES) this.#lost.delete(this.#lost.keys().next().value as string);
    }
    this.#openBySession.delete(sessionId);
  }

  prepare(xid: string, answer: BranchAnswer<"prepared" | "read-only">): void {
    this.#inTurn(xid, answer, (done) => {
      const branch = this.#open.get(xid);
      if (branch === undefined) return done(this.prepared.has(xid) ? "prepared" : this.#notPrepared(xid));
      branch.transaction.prepare((work) => {
        this.#close(xid);
        if (work instanceof BrokerError) return done(work);
        if (work.sends.length + work.settlements.length === 0) return done("read-only");
        this.prepared.set(xid, PreparedBranch.store(this.#parts, xid, work, branch.owner));
        done("prepared");
      });
    });
  }

  commitInOnePhase(xid: string, answer: BranchAnswer): void {
    this.#inTurn(xid, answer, (done) => {
      const branch = this.#open.get(xid);
      if (branch === undefined) return done(this.prepared.has(xid) ? wrongState(xid, "is prepared") : unknown(xid));
      branch.transaction.commit((error) => {
        this.#close(xid);
        done(error);
      });
    });
  }

  /** With `byHand`, the decision is kept for the manager, which may have made the other. */
  commit(xid: string, byHand: boolean, answer: BranchAnswer): void {
    this.#inTurn(xid, answer, (done) => {
      const branch = this.prepared.get(xid);
      if (branch === undefined) return done(this.#alreadySettled(xid, "committed", byHand));
      branch.readForCommit((change) => {
        if (change instanceof BrokerError) return done(change);
        this.#settle(xid, change, byHand ? "committed" : undefined);
        done(undefined);
      });
    });
  }

  rollback(xid: string, byHand: boolean, answer: BranchAnswer): void {
    // This also ends a prepare or commit that waits for room, which may never come.
    const open = byHand ? undefined : this.#open.get(xid);
    open?.doom("Its manager has rolled it back.");
    if (!byHand) this.#lost.delete(xid);
    this.#inTurn(xid, answer, (done) => {
      const branch = this.prepared.get(xid);
      if (branch !== undefined) this.#settle(xid, () => branch.rollback(), byHand ? "rolled-back" : undefined);
      else if (open !== undefined && !open.transaction.isCommitted) this.#close(xid);
      else return done(this.#alreadySettled(xid, "rolled-back", byHand));
      done(undefined);
    });
  }

  forget(xid: string): BrokerError | undefined {
    if (this.#heuristicOf(xid) === undefined)
      return this.prepared.has(xid) ? wrongState(xid, "is prepared") : unknown(xid);
    this.#parts.context.store.delete(this.#heuristicSpace, xid);
    return undefined;
  }

  /** A manager that has lost its connection asks again, perhaps while its first request is still being served. */
  #inTurn<Result>(xid: string, answer: BranchAnswer<Result>, step: (done: BranchAnswer<Result>) => void): void {
    const waiting = this.#busy.get(xid);
    if (waiting !== undefined) {
      waiting.push(() => this.#inTurn(xid, answer, step));
      return;
    }
    const next: (() => void)[] = [];
    this.#busy.set(xid, next);
    step((outcome) => {
      this.#busy.delete(xid);
      answer(outcome);
      for (const request of next) request();
    });
  }

  #settle(xid: string, change: () => void, decision: Decision | undefined): void {
    const { store, scheduler } = this.#parts.context;
    const owner = this.ownerOf(xid);
    this.prepared.delete(xid);
    store.atomically(() => {
      change();
      if (decision !== undefined) store.put(this.#heuristicSpace, xid, { decision, at: scheduler.now(), owner });
    });
  }

  /** A manager that agrees with the operator need hear nothing of it. */
  #alreadySettled(xid: string, wanted: Decision, byHand: boolean): BrokerError | undefined {
    const decision = this.#heuristicOf(xid)?.decision;
    if (decision !== wanted) return this.#notPrepared(xid);
    return byHand ? undefined : this.forget(xid);
  }

  #notPrepared(xid: string): BrokerError {
    const decision = this.#heuristicOf(xid)?.decision;
    if (decision === undefined) return this.#open.has(xid) ? wrongState(xid, "is not prepared") : unknown(xid);
    return decision === "committed"
      ? new BrokerError("HEURISTIC_COMMIT", `Transaction ${xid} has been committed by hand.`)
      : new BrokerError("HEURISTIC_ROLLBACK", `Transaction ${xid} has been rolled back by hand.`);
  }

  #heuristicOf(xid: string): StoredHeuristic | undefined {
    return this.#parts.context.store.get(this.#heuristicSpace, xid) as StoredHeuristic | undefined;
  }

  #close(xid: string): void {
    for (const sessionId of this.#open.get(xid)?.members ?? []) this.#openBySession.get(sessionId)?.delete(xid);
    this.#open.delete(xid);
  }
}

function unknown(xid: string): BrokerError {
  return new BrokerError("NOT_FOUND", `There is no transaction ${xid}.`);
}

function wrongState(xid: string, state: string): BrokerError {
  return new BrokerError("PROTOCOL_ERROR", `Transaction ${xid} ${state}.`);
}
