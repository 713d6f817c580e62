type Step = () => void | Promise<void>;

/** Takes down what was set up, once and in reverse order, whether the end was asked for or forced. */
export class Lifetime {
  /** Rejects with the first failure, if there was one. Nobody has to listen. */
  readonly ended: Promise<void>;
  readonly #steps: Step[] = [];
  readonly #failures: unknown[] = [];
  #settingUp: Promise<unknown> | undefined;
  #begin = (): void => {};

  constructor() {
    const begun = new Promise<void>((resolve) => {
      this.#begin = resolve;
    });
    this.ended = begun.then(() => this.#takeDown());
    this.ended.catch(() => {});
  }

  /** If the work throws, or there is a failure while it runs, what it set up is taken down before this rejects. */
  async setUp<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = work();
    this.#settingUp = result.catch((error) => this.fail(error));
    await this.#settingUp;
    if (this.#failures.length > 0) await this.ended;
    return result;
  }

  get hasFailed(): boolean {
    return this.#failures.length > 0;
  }

  atEnd(step: Step): void {
    this.#steps.push(step);
  }

  /** Rejects only with a failure that comes after this call. */
  end(): Promise<void> {
    this.#begin();
    return this.#failures.length > 0 ? this.ended.catch(() => {}) : this.ended;
  }

  fail(error: unknown): void {
    this.#failures.push(error);
    this.#begin();
  }

  async #takeDown(): Promise<void> {
    await this.#settingUp;
    for (let step = this.#steps.pop(); step; step = this.#steps.pop()) {
      try {
        await step();
      } catch (error) {
        this.#failures.push(error);
      }
    }
    if (this.#failures.length > 0) throw this.#failures[0];
  }
}
