import type { Events } from "../events.ts";
import type { Line } from "../line.ts";
import { ignore, onAbort } from "../promises.ts";
import { atEndOfTurn } from "../time.ts";
import { Receiver } from "./receiver.ts";
import type { Source } from "./source.ts";

/** All of a client's receivers. */
export class Receivers {
  readonly #line: Line;
  readonly #events: Events;
  readonly #all = new Set<Receiver>();
  readonly #shared = new Map<string, Receiver>();

  constructor(line: Line, events: Events) {
    this.#line = line;
    this.#events = events;
  }

  /** For a loop or a subscription, which stops it when it is done. So does the signal. */
  open(source: Source, limit: number, signal: AbortSignal | undefined): Receiver {
    const stop = (): void => void receiver.stop();
    const receiver = this.#add(source, limit, ignore, () => stopListening());
    const stopListening = onAbort(signal, stop);
    if (signal?.aborted) stop();
    return receiver;
  }

  /**
   * For single messages. Calls that overlap or follow at once share it. It goes when it is idle, since the broker
   * would keep a group's messages for it, and count it as a consumer. One that streams is not shared, or a call would
   * wait until the last one's body had been read.
   */
  shared(source: Source): Receiver {
    const key = JSON.stringify([source.address.text, source.selector]);
    const mayShare = !source.stream && source.schema === undefined;
    const known = mayShare ? this.#shared.get(key) : undefined;
    if (known?.isUsable) return known;

    const stopIfIdle = (): void => void (receiver.isIdle && receiver.stop());
    const forget = (): void => void (this.#shared.get(key) === receiver && this.#shared.delete(key));
    const receiver = this.#add(source, Number.POSITIVE_INFINITY, () => atEndOfTurn(stopIfIdle), forget);
    if (mayShare) this.#shared.set(key, receiver);
    return receiver;
  }

  async stop(): Promise<void> {
    await Promise.all(Array.from(this.#all, (receiver) => receiver.stop()));
  }

  abandonHeld(): void {
    for (const receiver of this.#all) receiver.abandonHeld();
  }

  #add(source: Source, limit: number, idle: () => void, forget: () => void): Receiver {
    const gone = (): void => {
      this.#all.delete(receiver);
      forget();
    };
    const invalid = (cause: Error): void => this.#events.emit("error", cause);
    const receiver = new Receiver(this.#line, source, limit, { idle, gone, invalid });
    this.#all.add(receiver);
    return receiver;
  }
}
