import type { Destination } from "../../message/destination.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import type { QueueDeclaration } from "../api/topology.ts";
import type { Policy, PolicyLookup } from "../policy.ts";
import type { Queue } from "../queue/queue.ts";
import type { HostContext } from "../routing/host-context.ts";
import type { Queues } from "../routing/queues.ts";
import type { Timer } from "../scheduler.ts";
import type { QueueConsumer } from "../session/consumer.ts";
import { checkSame, type PlainArguments, plainArguments } from "./arguments.ts";
import { comparedArguments, type QueueArguments, readQueueArguments } from "./queue-arguments.ts";

/** By the id of the queue's table. */
export const DECLARATION_SPACE = "declaration";

export type StoredDeclaration = {
  readonly durable: boolean;
  readonly autoDelete: boolean;
  readonly arguments: PlainArguments;
};

interface Declared {
  readonly declaration: StoredDeclaration;
  readonly overrides: Partial<Policy>;
  readonly expiresMs: number | undefined;
  consumerCount: number;
  expiry: Timer | undefined;
}

/** The queues that clients have declared: their own settings, and the rules by which they end. */
export class DeclaredQueues {
  readonly #context: HostContext;
  readonly #queues: Queues;
  readonly #declared = new Map<Queue, Declared>();
  readonly #exclusiveByOwner = new Map<number, Set<Queue>>();
  #isStopped = false;

  constructor(context: HostContext, queues: Queues) {
    this.#context = context;
    this.#queues = queues;
  }

  /** Once every queue has been recovered. */
  start(): void {
    for (const queue of this.#queues.all()) {
      const stored = this.#context.store.get(DECLARATION_SPACE, String(queue.table.id)) as
        | StoredDeclaration
        | undefined;
      if (stored !== undefined) this.#apply(queue, stored, readQueueArguments(stored.arguments, "a stored queue"));
    }
  }

  /** Consumers that leave only because the broker stops take no queue with them. */
  stop(): void {
    this.#isStopped = true;
  }

  declare(destination: Destination, { exclusive, ...written }: QueueDeclaration, sessionId: number): Queue {
    const subject = `queue ${quote(destination.name)}`;
    const known = this.#queues.find(destination);
    if (known !== undefined) checkUnlocked(known, sessionId);
    if (known !== undefined && exclusive !== (known.setup.ownerId !== undefined)) throw otherExclusivity(known);
    // An exclusive queue cannot outlive its connection, let alone the broker.
    const durable = written.durable && !exclusive;
    const declaration = { durable, autoDelete: written.autoDelete, arguments: plainArguments(written.arguments) };
    const meaning = readQueueArguments(declaration.arguments, subject);

    const current = known && this.#declared.get(known);
    if (known !== undefined && current !== undefined) {
      checkSame(subject, compared(current.declaration), compared(declaration));
      this.noteUse(known);
      return known;
    }
    // One that was made on first use, or by the configuration, takes its first declaration; but not one that ends it.
    const ending = { autoDelete: written.autoDelete, "x-expires": meaning.expiresMs };
    if (known !== undefined) checkSame(subject, { autoDelete: false, "x-expires": undefined }, ending);

    const { store } = this.#context;
    return store.atomically(() => {
      const queue = known ?? this.#create(destination, durable, exclusive ? sessionId : undefined);
      if (queue.table.durable) store.put(DECLARATION_SPACE, String(queue.table.id), declaration);
      this.#apply(queue, declaration, meaning);
      return queue;
    });
  }

  has(queue: Queue): boolean {
    return this.#declared.has(queue);
  }

  /** What its arguments change in the policy that the settings give it. */
  overridesOf(queue: Queue): Partial<Policy> | undefined {
    return this.#declared.get(queue)?.overrides;
  }

  /** For any named queue. */
  policyOf(queue: Queue, lookup: PolicyLookup): Policy {
    const overrides = this.overridesOf(queue);
    if (overrides === undefined) return lookup.for(queue.destination);
    const configured = lookup.forOwned(queue.destination);
    return Object.keys(overrides).length === 0 ? configured : { ...configured, ...overrides };
  }

  /** Starts the wait of `x-expires` afresh. */
  noteUse(queue: Queue): void {
    const declared = this.#declared.get(queue);
    if (declared?.expiresMs === undefined) return;
    declared.expiry?.cancel();
    const expire = (): void => this.#queues.delete(queue);
    declared.expiry =
      declared.consumerCount > 0 ? undefined : this.#context.scheduler.after(declared.expiresMs, expire);
  }

  /** For a consumer that names the queue. */
  watch(queue: Queue, consumer: QueueConsumer): void {
    const declared = this.#declared.get(queue);
    if (declared !== undefined && !consumer.options.polls && !consumer.browses) {
      declared.consumerCount++;
      consumer.onDetach(() => this.#consumerLeft(queue, declared));
    }
    this.noteUse(queue);
  }

  /** For a queue that is being deleted. */
  forget(queue: Queue): void {
    const declared = this.#declared.get(queue);
    if (declared === undefined) return;
    declared.expiry?.cancel();
    this.#declared.delete(queue);
    this.#context.store.delete(DECLARATION_SPACE, String(queue.table.id));
    if (queue.setup.ownerId !== undefined) this.#exclusiveByOwner.get(queue.setup.ownerId)?.delete(queue);
  }

  deleteAllOf(sessionId: number): void {
    for (const queue of this.#exclusiveByOwner.get(sessionId) ?? []) this.#queues.delete(queue);
    this.#exclusiveByOwner.delete(sessionId);
  }

  #create(destination: Destination, durable: boolean, ownerId: number | undefined): Queue {
    if (destination.isTemporary) {
      const cause = `${quote(destination.name)} cannot be declared: only the broker names temporary queues.`;
      throw new BrokerError("UNAUTHORIZED", cause);
    }
    const queue = this.#queues.create(destination, durable, ownerId);
    if (ownerId !== undefined) {
      this.#exclusiveByOwner.set(ownerId, (this.#exclusiveByOwner.get(ownerId) ?? new Set<Queue>()).add(queue));
    }
    return queue;
  }

  #apply(queue: Queue, declaration: StoredDeclaration, { overrides, rules, expiresMs }: QueueArguments): void {
    this.#declared.set(queue, { declaration, overrides, expiresMs, consumerCount: 0, expiry: undefined });
    queue.redefine(this.policyOf(queue, this.#context.policies), rules);
    this.#queues.keepWhenIdle(queue);
    this.noteUse(queue);
  }

  #consumerLeft(queue: Queue, declared: Declared): void {
    if (--declared.consumerCount > 0 || queue.isDeleted || this.#isStopped) return;
    if (declared.declaration.autoDelete) this.#queues.delete(queue);
    else this.noteUse(queue);
  }
}

export function checkUnlocked({ setup, destination }: Queue, sessionId: number): void {
  if (setup.ownerId === undefined || setup.ownerId === sessionId) return;
  throw new BrokerError("QUEUE_LOCKED", `Queue ${quote(destination.name)} is exclusive to another connection.`);
}

function otherExclusivity({ setup, destination }: Queue): BrokerError {
  const state = setup.ownerId === undefined ? "is not exclusive" : "is exclusive";
  return new BrokerError(
    "QUEUE_LOCKED",
    `Queue ${quote(destination.name)} ${state}, and cannot be declared otherwise.`,
  );
}

export function compared({ durable, autoDelete, arguments: plain }: StoredDeclaration): PlainArguments {
  return { durable, autoDelete, ...comparedArguments(plain) };
}
