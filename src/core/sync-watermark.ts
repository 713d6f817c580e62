import { Deque } from "../message/deque.ts";
import type { Store } from "./store.ts";

interface Step {
  readonly batchNumber: number;
  value: number;
}

/**
 * A rising number that takes effect only once the journal has caught up with it: how far a queue is deliverable,
 * or a producer confirmed. It costs one callback for each batch, not for each message.
 */
export class SyncWatermark {
  reached: number;
  readonly #store: Store;
  readonly #onRise: () => void;
  #steps: Deque<Step> | undefined = undefined;
  #newest: Step | undefined = undefined;

  constructor(store: Store, start: number, onRise: () => void) {
    this.#store = store;
    this.reached = start;
    this.#onRise = onRise;
  }

  /** A value that needs no sync still waits behind those that do, so that order holds across delivery modes. */
  raise(value: number, needsSync: boolean): void {
    const newest = this.#newest;
    if (newest !== undefined && (!needsSync || newest.batchNumber === this.#store.batchNumber)) {
      newest.value = value;
    } else if (needsSync) {
      this.#newest = { batchNumber: this.#store.batchNumber, value };
      this.#steps ??= new Deque();
      this.#steps.push(this.#newest);
      this.#awaitSync();
    } else {
      this.reached = value;
      this.#onRise();
    }
  }

  /** For a value that needs no sync, and brings nothing that anyone waits for. */
  raiseQuietly(value: number): void {
    if (this.#newest === undefined) this.reached = value;
    else this.#newest.value = value;
  }

  // Apart from `raise`, every call of which would otherwise allocate the closure's scope.
  #awaitSync(): void {
    this.#store.afterSync(() => this.#synced());
  }

  #synced(): void {
    const step = this.#steps?.shift() as Step;
    if (step === this.#newest) this.#newest = undefined;
    this.reached = step.value;
    this.#onRise();
  }
}
