interface Entry {
  readonly sentAt: number;
  /** `doubtful`: its producer's connection ended before the confirm, so it may come once or never. */
  state: "sent" | "owed" | "doubtful";
  wasRetried: boolean;
}

/** What must come out of one queue or subscription. It remembers only messages that may still come. */
export class Account {
  readonly name: string;
  /** Messages that were accepted, each counted once. */
  arrived = 0;
  retried = 0;
  /** Repeats that a dropped connection explains. */
  repeated = 0;
  /** Deliveries that were damaged, never sent, rolled back, or repeated with no such excuse. */
  unexpected = 0;
  readonly #open = new Map<number, Entry>();
  readonly #excusedAt = new Map<number, number>();

  constructor(name: string) {
    this.name = name;
  }

  /** Messages that must still come. At the end of a run, they are lost. */
  get owed(): number {
    return [...this.#open.values()].filter(({ state }) => state === "owed").length;
  }

  get remembered(): number {
    return this.#open.size + this.#excusedAt.size;
  }

  send(number: number, now: number): void {
    this.#open.set(number, { sentAt: now, state: "sent", wasRetried: false });
  }

  /** A delivery may overtake the confirm, and then there is nothing left to change. */
  settle(number: number, state: "owed" | "doubtful"): void {
    const entry = this.#open.get(number);
    if (entry?.state === "sent") entry.state = state;
  }

  /** When it was sent, if no consumer has seen it yet. */
  unseenSince(number: number): number | undefined {
    const entry = this.#open.get(number);
    return entry?.wasRetried ? undefined : entry?.sentAt;
  }

  /** A consumer failed it, so it must come again. */
  retry(number: number): void {
    const entry = this.#open.get(number);
    if (!entry) return;
    entry.state = "owed";
    entry.wasRetried = true;
    this.retried++;
  }

  /** Returns whether it had a right to come. */
  accept(number: number | undefined): boolean {
    if (number !== undefined && this.#open.delete(number)) this.arrived++;
    else if (number !== undefined && this.#excusedAt.delete(number)) this.repeated++;
    else {
      this.unexpected++;
      return false;
    }
    return true;
  }

  /** Its acknowledgement may have been lost with a connection, so it may come once more. */
  excuse(number: number, now: number): void {
    this.#excusedAt.set(number, now);
  }

  /** Gives up on older doubts and excuses. If such a message comes after all, it is unexpected. */
  forgetBefore(time: number): void {
    for (const [number, { state, sentAt }] of this.#open) {
      if (state === "doubtful" && sentAt < time) this.#open.delete(number);
    }
    for (const [number, at] of this.#excusedAt) {
      if (at < time) this.#excusedAt.delete(number);
    }
  }
}
