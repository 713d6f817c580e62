import { ByteWriter } from "../../message/byte-writer.ts";
import { BrokerError } from "../../message/errors.ts";
import { capabilityOf } from "../../protocols/amqp10/codec/index.ts";
import type { Address } from "../address.ts";
import type { Connection } from "../amqp/connection.ts";
import type { SendOptions } from "../api/message.ts";
import type { Line, LineWatcher } from "../line.ts";
import { type Deferred, deferred, ignore, onAbort } from "../promises.ts";
import { after } from "../time.ts";
import { isStream } from "./body-pieces.ts";
import { toWireBody, type WireBody, writeMessage } from "./encode-message.ts";
import { Lane } from "./lane.ts";

const MAX_QUEUE_LANES = 128;
/** Messages are encoded side by side into a buffer of about this size, which goes once they have all been answered. */
const SLAB_BYTES = 64 * 1024;
/** What a send that waits costs beyond its bytes, so that empty messages count too. */
const OVERHEAD_BYTES = 256;
// No address can be this.
const RELAY = "";

/**
 * Sends each message on the right lane. A queue has its own, so that a full one holds up no other. All topics share
 * one, which keeps their common order; so do temporary queues and those beyond a limit, which keeps the links few.
 */
export class Senders implements LineWatcher {
  readonly #line: Line;
  readonly #clientId: string;
  readonly #bufferBytes: number;
  readonly #lanes = new Map<string, Lane>();
  #slab = new ByteWriter();
  #unansweredBytes = 0;
  #allAnswered: Deferred<void> | undefined;

  constructor(line: Line, clientId: string, bufferBytes: number) {
    this.#line = line;
    this.#clientId = clientId;
    this.#bufferBytes = bufferBytes;
    line.watchers.add(this);
  }

  send(address: Address, body: unknown, options: SendOptions, txnId?: Uint8Array): Promise<void> {
    return new Promise((resolve, reject) => {
      const { signal } = options;
      // Before the slab is touched, since a body's toJSON can run any code.
      const wireBody = toWireBody(body, options);
      const { pieces } = wireBody;
      try {
        signal?.throwIfAborted();
        const connection = this.#line.current();
        const lane = this.#laneFor(address);
        const bytes = this.#encode(address, lane.nextId(txnId !== undefined), wireBody, options);
        const cost = bytes.length + (pieces?.leastBytes ?? 0) + OVERHEAD_BYTES;
        if (connection === undefined) this.#checkRoom(cost);

        let stopListening = ignore;
        const settle = (error?: unknown): void => {
          stopListening();
          this.#unansweredBytes -= cost;
          if (this.#unansweredBytes === 0) this.#allAnswered?.resolve();
          if (error === undefined) resolve();
          else reject(error);
        };
        const piecesAgain = pieces && !isStream(body) ? () => toWireBody(body, options).pieces : undefined;
        const send = lane.add({ bytes, txnId, pieces, piecesAgain, settle }, connection);
        this.#unansweredBytes += cost;
        if (signal && !send.isOver) stopListening = onAbort(signal, () => send.abort(signal.reason));
      } catch (error) {
        pieces?.cancel();
        throw error;
      }
    });
  }

  resume(connection: Connection): void {
    for (const lane of this.#lanes.values()) lane.resume(connection);
  }

  fail(cause: BrokerError): void {
    for (const lane of this.#lanes.values()) lane.fail(cause);
  }

  /** Resolves when every send has its answer, or when none has had one or got further for this long. */
  async finish(patienceMs: number): Promise<void> {
    const progress = (): string =>
      `${this.#unansweredBytes} ${this.#line.latest.sessions.main.transfers.nextTransferId}`;
    for (let before = ""; this.#unansweredBytes > 0 && progress() !== before; ) {
      before = progress();
      this.#allAnswered = deferred();
      const cancel = after(patienceMs, this.#allAnswered.resolve);
      await this.#allAnswered.promise;
      cancel();
    }
  }

  sayGoodbye(): void {
    for (const lane of this.#lanes.values()) lane.sayGoodbye();
  }

  #encode(address: Address, messageId: string, body: WireBody, options: SendOptions): Uint8Array {
    if (this.#slab.length >= SLAB_BYTES) {
      this.#slab = new ByteWriter();
      this.#slab.reserve(SLAB_BYTES + SLAB_BYTES / 4);
    }
    const start = this.#slab.length;
    writeMessage(this.#slab, address, messageId, body, options);
    return this.#slab.buffer.subarray(start, this.#slab.length);
  }

  #checkRoom(cost: number): void {
    if (this.#unansweredBytes + cost <= this.#bufferBytes) return;
    const full = `The sends that wait for it have reached the limit of ${this.#bufferBytes} bytes (reconnect.buffer).`;
    throw new BrokerError("LIMIT_EXCEEDED", `${this.#line.failure?.message} ${full}`);
  }

  #laneFor({ text, destination }: Address): Lane {
    const mayHaveOwn = destination.kind === "queue" && !destination.isTemporary && !text.includes("amq.gen-");
    const key = mayHaveOwn && (this.#lanes.size < MAX_QUEUE_LANES || this.#lanes.has(text)) ? text : RELAY;
    let lane = this.#lanes.get(key);
    if (lane === undefined) {
      const named = key === RELAY ? {} : { address: text, capabilities: [capabilityOf(destination)] };
      lane = new Lane(this.#line, `${this.#clientId}-${this.#lanes.size}`, { kind: "target", ...named });
      this.#lanes.set(key, lane);
    }
    return lane;
  }
}
