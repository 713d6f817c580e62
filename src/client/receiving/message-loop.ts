import type { ConsumeOptions } from "../api/destinations.ts";
import type { Message } from "../api/message.ts";
import { optionalWhole } from "../arguments.ts";
import { parseWait } from "../time.ts";
import type { Receiver } from "./receiver.ts";

const DEFAULT_PREFETCH = 100;
const MAX_PREFETCH = 1_000_000;
const END = { done: true, value: undefined } as const;

export interface LoopSettings {
  readonly prefetch: number;
  readonly limit: number;
  readonly idleTimeoutMs: number;
  readonly signal: AbortSignal | undefined;
}

export function loopSettings({ prefetch, limit, idleTimeout, signal }: ConsumeOptions): LoopSettings {
  return {
    prefetch: optionalWhole("prefetch", prefetch, 0, MAX_PREFETCH) ?? DEFAULT_PREFETCH,
    limit: optionalWhole("limit", limit, 0, Number.MAX_SAFE_INTEGER) ?? Number.POSITIVE_INFINITY,
    idleTimeoutMs: parseWait(idleTimeout ?? Number.POSITIVE_INFINITY),
    signal,
  };
}

export interface OpenedLoop {
  readonly receiver: Receiver;
  readonly settings: LoopSettings;
}

/** What `for await` runs over. It is no generator, whose `return` would have to wait for a message to come. */
export class MessageLoop implements AsyncIterableIterator<Message> {
  readonly #open: () => OpenedLoop;
  #opened: OpenedLoop | undefined;
  #hasEnded = false;

  /** Nothing is opened before the first message is asked for. */
  constructor(open: () => OpenedLoop) {
    this.#open = open;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async next(): Promise<IteratorResult<Message, undefined>> {
    if (this.#hasEnded) return END;
    this.#opened ??= this.#open();
    const { receiver, settings } = this.#opened;
    receiver.setPrefetch(settings.prefetch);
    try {
      const message = await receiver.take(settings.idleTimeoutMs);
      return message === undefined ? this.return() : { done: false, value: message };
    } catch (error) {
      // `for await` does not call `return` after this.
      await receiver.stop();
      throw error;
    }
  }

  async return(): Promise<IteratorReturnResult<undefined>> {
    this.#hasEnded = true;
    await this.#opened?.receiver.stop();
    return END;
  }
}
