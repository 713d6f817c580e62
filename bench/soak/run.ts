import { createHistogram } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { progress } from "../run/tools.ts";
import type { Client } from "./clients/client.ts";
import type { ClientName } from "./flows.ts";
import { Account } from "./ledger.ts";

const POLL_MS = 200;
const FAULTS_KEPT = 20;
/** Three to a quarter, so that the quarters that are compared have had the same work. */
const BACKLOG_CYCLES = 12;
const BACKLOG_SHARE = 0.6;

export async function until(condition: () => boolean): Promise<void> {
  while (!condition()) await sleep(POLL_MS);
}

export const between = (least: number, most: number): number => least + Math.random() * (most - least);

/** What the clients of one soak share. */
export class Run {
  readonly port: number;
  readonly clients: Record<ClientName, Client>;
  readonly lengthMs: number;
  readonly accounts: Account[] = [];
  readonly counts = { confirmed: 0, bytes: 0, doubtful: 0, rolledBack: 0, closed: 0, dropped: 0, faults: 0 };
  readonly firstFaults: string[] = [];
  readonly confirmMicros = createHistogram();
  readonly deliveryMicros = createHistogram();
  phase: "preparing" | "sending" | "draining" | "over" = "preparing";
  #startedAt = 0;

  constructor(port: number, clients: Record<ClientName, Client>, lengthMs: number) {
    this.port = port;
    this.clients = clients;
    this.lengthMs = lengthMs;
  }

  start(): void {
    this.phase = "sending";
    this.#startedAt = performance.now();
  }

  get elapsedMs(): number {
    return performance.now() - this.#startedAt;
  }

  get cycleMs(): number {
    return this.lengthMs / BACKLOG_CYCLES;
  }

  get isBuildingBacklog(): boolean {
    return this.phase === "sending" && this.elapsedMs % this.cycleMs < this.cycleMs * BACKLOG_SHARE;
  }

  account(name: string): Account {
    const known = this.accounts.find((account) => account.name === name);
    if (known) return known;
    const account = new Account(name);
    this.accounts.push(account);
    return account;
  }

  total(figure: "arrived" | "retried" | "repeated" | "unexpected" | "owed" | "remembered"): number {
    return this.accounts.reduce((sum, account) => sum + account[figure], 0);
  }

  time(which: "confirmMicros" | "deliveryMicros", since: number): void {
    this[which].record(Math.max(1, Math.round((performance.now() - since) * 1000)));
  }

  /** Fails the soak, but lets it go on: the rest of the hour still has something to say. */
  fault(who: string, cause: unknown): void {
    if (++this.counts.faults > FAULTS_KEPT) return;
    const line = `${who}: ${cause}`;
    this.firstFaults.push(line);
    progress(line);
  }
}
