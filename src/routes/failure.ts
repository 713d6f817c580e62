/** Why a step or an endpoint could not deal with a message. Any other error counts as one that may pass. */
export class RouteFailure extends Error {
  /** Trying again cannot help, so the message is dead-lettered at once. */
  readonly isFinal: boolean;
  /** The next attempt comes no sooner. */
  readonly retryAfterMs: number;

  constructor(message: string, { isFinal = false, retryAfterMs = 0 } = {}) {
    super(message);
    this.isFinal = isFinal;
    this.retryAfterMs = retryAfterMs;
  }
}

/** For what is wrong with the message itself. */
export function unfit(cause: string): RouteFailure {
  return new RouteFailure(cause, { isFinal: true });
}
