import type { IncomingMessage } from "node:http";
import type { Content } from "../admin/operation.ts";
import { BrokerError } from "../message/errors.ts";
import { LARGE_BODY_BYTES } from "../message/large-body.ts";

/** Past this, further sends are refused until those that wait for a sync or for room have been answered. */
const MAX_WAITING_BODY_BYTES = 256 * 2 ** 20;

export function bodyTooLarge(limit: number): BrokerError {
  return new BrokerError("MESSAGE_TOO_LARGE", `The body is larger than the limit of ${limit} bytes.`);
}

export function hungUp(): BrokerError {
  return new BrokerError("CLOSED", "The client hung up.");
}

/** The bodies of the requests that carry a message, and the limits on one and on all of them. */
export class Uploads {
  readonly #maxBodyBytes: number;
  readonly #maxHeldBytes: number;
  readonly #waiting = new Map<IncomingMessage, number>();
  #waitingBytes = 0;

  /** `maxHeldBytes` is how much of one body stays in memory. */
  constructor(maxBodyBytes: number, maxHeldBytes = LARGE_BODY_BYTES) {
    this.#maxHeldBytes = maxHeldBytes;
    this.#maxBodyBytes = maxBodyBytes;
  }

  /** `end` must follow. */
  begin(request: IncomingMessage): Content {
    if (Number(request.headers["content-length"]) > this.#maxBodyBytes) throw bodyTooLarge(this.#maxBodyBytes);
    this.#waiting.set(request, 0);
    return { pieces: this.#read(request), type: request.headers["content-type"] };
  }

  end(request: IncomingMessage): void {
    this.#waitingBytes -= this.#waiting.get(request) ?? 0;
    this.#waiting.delete(request);
  }

  async *#read(request: IncomingMessage): AsyncGenerator<Uint8Array> {
    let size = 0;
    try {
      // Destroying the request would take the socket with it, and so the answer that says why.
      for await (const piece of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
        size += piece.length;
        if (size > this.#maxBodyBytes) throw bodyTooLarge(this.#maxBodyBytes);
        yield piece;
      }
    } catch (error) {
      throw error instanceof BrokerError ? error : hungUp();
    }
    this.#countAsWaiting(request, Math.min(size, this.#maxHeldBytes));
  }

  #countAsWaiting(request: IncomingMessage, bytes: number): void {
    if (this.#waitingBytes > MAX_WAITING_BODY_BYTES) {
      throw new BrokerError("QUEUE_FULL", "Too many sends are waiting for room. Retry once consumers catch up.");
    }
    // It may have been answered already.
    if (!this.#waiting.has(request)) return;
    this.#waiting.set(request, bytes);
    this.#waitingBytes += bytes;
  }
}
