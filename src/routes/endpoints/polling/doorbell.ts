import type { EndpointContext } from "../endpoint.ts";

/** A wait that news cuts short. News that comes between two waits is kept for the next. */
export class Doorbell {
  readonly #context: EndpointContext;
  #hasRung = false;
  #wake: (() => void) | undefined;

  constructor(context: EndpointContext) {
    this.#context = context;
  }

  readonly ring = (): void => {
    this.#hasRung = true;
    this.#wake?.();
  };

  async wait(ms: number): Promise<void> {
    const { scheduler, signal } = this.#context;
    if (!this.#hasRung && !signal.aborted) {
      const timer = scheduler.after(ms, this.ring);
      signal.addEventListener("abort", this.ring);
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      signal.removeEventListener("abort", this.ring);
      timer.cancel();
    }
    this.#hasRung = false;
  }
}
