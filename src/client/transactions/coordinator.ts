import { ByteWriter } from "../../message/byte-writer.ts";
import { BrokerError } from "../../message/errors.ts";
import { COMMIT_NUMBER, COMMIT_SLOT } from "../../protocols/amqp10/codec/extensions.ts";
import { type Outcome, type TransactionRequest, transactionRequest } from "../../protocols/amqp10/codec/index.ts";
import type { Connection } from "../amqp/connection.ts";
import { SenderLink } from "../amqp/sender-link.ts";
import type { Line } from "../line.ts";
import { ignore } from "../promises.ts";
import { writeSection } from "../sending/encode-message.ts";
import { after } from "../time.ts";

const NO_TRANSACTION = new Uint8Array(0);

/** A commit is stored with its slot's next number, so the broker can say afterwards whether it happened. */
interface Slot {
  readonly name: string;
  number: number;
}

export interface Declared {
  readonly connection: Connection;
  readonly txnId: Uint8Array;
}

/** Begins and ends transactions, and finds out what became of a commit whose answer was lost. */
export class Coordinator {
  readonly #line: Line;
  readonly #clientId: string;
  readonly #freeSlots: Slot[] = [];
  readonly #commits = new Set<Promise<unknown>>();
  #slotCount = 0;
  #link: SenderLink | undefined;

  constructor(line: Line, clientId: string) {
    this.#line = line;
    this.#clientId = clientId;
  }

  isOn(line: Line): boolean {
    return line === this.#line;
  }

  async declare(signal: AbortSignal | undefined): Promise<Declared> {
    const [connection, outcome] = await this.#askUntilAnswered({ kind: "declare" }, undefined, signal);
    if (outcome.kind !== "declared") throw new BrokerError("PROTOCOL_ERROR", "The broker began no transaction.");
    return { connection, txnId: outcome.txnId.slice() };
  }

  /** The broker also rolls back when the connection is lost, which is how this could fail. */
  async rollBack({ connection, txnId }: Declared): Promise<void> {
    await this.#ask(connection, { kind: "discharge", txnId, fail: true }, undefined).catch(ignore);
  }

  /** Rejects with `TRANSACTION_ROLLED_BACK` if it did not happen, and with anything else only if nobody could say. */
  commit(declared: Declared): Promise<void> {
    const commit = this.#commit(declared);
    const ended = commit.catch(ignore).finally(() => this.#commits.delete(ended));
    this.#commits.add(ended);
    return commit;
  }

  /** Waits this long at most for commits, and then lets the broker forget them. */
  async finish(patienceMs: number): Promise<void> {
    await new Promise<unknown>((resolve) => {
      const cancel = after(patienceMs, () => resolve(undefined));
      void Promise.all(this.#commits).then(resolve).then(cancel);
    });
    if (this.#commits.size === 0) void this.#link?.detach(true);
  }

  async #commit({ connection, txnId }: Declared): Promise<void> {
    const slot = this.#line.resumes ? this.#takeSlot() : undefined;
    try {
      await this.#ask(connection, { kind: "discharge", txnId, fail: false }, slot);
    } catch (error) {
      const cause = error as BrokerError;
      if (cause !== connection.sessions.main.failure) throw rolledBack(cause);
      await this.#resolve(connection, slot, cause);
    } finally {
      if (slot !== undefined) this.#freeSlots.push(slot);
    }
  }

  async #resolve(lost: Connection, slot: Slot | undefined, loss: BrokerError): Promise<void> {
    try {
      if (slot === undefined) throw loss;
      await this.#askUntilAnswered({ kind: "discharge", txnId: NO_TRANSACTION, fail: false }, slot, undefined);
    } catch (error) {
      const isDenied = (error as BrokerError).code === "TRANSACTION_ROLLED_BACK";
      // Another member of a network would deny any commit.
      if (isDenied && this.#line.directory.haveSameMessages(lost, this.#line.latest)) throw rolledBack(loss);
      const cause = isDenied ? loss : (error as BrokerError);
      const doubt = "The commit was under way, so the transaction may or may not have taken effect.";
      throw new BrokerError("CONNECTION_FAILED", `${cause.message} ${doubt}`, { cause });
    }
  }

  #takeSlot(): Slot {
    const slot = this.#freeSlots.pop() ?? { name: `${this.#clientId}-commits-${++this.#slotCount}`, number: 0 };
    slot.number++;
    return slot;
  }

  async #askUntilAnswered(request: TransactionRequest, slot: Slot | undefined, signal: AbortSignal | undefined) {
    for (;;) {
      const connection = await this.#line.ready(signal);
      try {
        return [connection, await this.#ask(connection, request, slot)] as const;
      } catch (error) {
        if (error !== connection.sessions.main.failure) throw error;
      }
    }
  }

  #ask({ sessions: { main } }: Connection, request: TransactionRequest, slot: Slot | undefined): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      if (this.#link?.session !== main || this.#link.failure !== undefined) {
        this.#link = new SenderLink(main, { kind: "coordinator", capabilities: ["amqp:local-transactions"] });
      }
      const writer = new ByteWriter();
      if (slot !== undefined) {
        const number = { type: "long", value: BigInt(slot.number) } as const;
        writeSection(writer, "application-properties", {
          type: "map",
          value: [
            [COMMIT_SLOT, slot.name],
            [COMMIT_NUMBER, number],
          ],
        });
      }
      writeSection(writer, "amqp-value", transactionRequest.to(request));
      main.settlements.write();
      this.#link.send(writer.written(), undefined, { resolve, reject }, undefined);
    });
  }
}

export function rolledBack(cause: Error): BrokerError {
  if (cause instanceof BrokerError && cause.code === "TRANSACTION_ROLLED_BACK") return cause;
  return new BrokerError("TRANSACTION_ROLLED_BACK", `The transaction was rolled back. ${cause.message}`, { cause });
}
