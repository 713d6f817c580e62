export interface Deferred<T> {
  readonly promise: Promise<T>;
  resolve(value: T): void;
  reject(error: unknown): void;
}

/** A promise that is settled from outside, and that nobody has to await. */
export function deferred<T = void>(): Deferred<T> {
  let settlers: Omit<Deferred<T>, "promise"> | undefined;
  const promise = new Promise<T>((resolve, reject) => {
    settlers = { resolve, reject };
  });
  return { promise: optional(promise), ...(settlers as Omit<Deferred<T>, "promise">) };
}

/** The same promise, whose rejection goes to whoever awaits it and is otherwise no cause for alarm. */
export function optional<T>(promise: Promise<T>): Promise<T> {
  promise.catch(ignore);
  return promise;
}

export function ignore(): void {}

// Node warns at a signal's eleventh listener, and looks through them all to add one.
const abortCallbacks = new WeakMap<EventTarget, Set<() => void>>();

function callAbortCallbacks({ target }: Event): void {
  for (const callback of abortCallbacks.get(target as EventTarget) ?? []) callback();
}

/** Returns the function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): () => void {
  if (signal === undefined) return ignore;
  const callbacks = abortCallbacks.get(signal) ?? new Set();
  abortCallbacks.set(signal, callbacks.add(callback));
  signal.addEventListener("abort", callAbortCallbacks);
  return () => {
    callbacks.delete(callback);
    if (callbacks.size === 0) signal.removeEventListener("abort", callAbortCallbacks);
  };
}

/** Stops waiting when the signal is aborted. The work itself goes on. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (signal === undefined) return promise;
  return new Promise((resolve, reject) => {
    promise.then(resolve, reject).finally(onAbort(signal, () => reject(signal.reason)));
    signal.throwIfAborted();
  });
}
