import { BodyPump } from "../../message/body-pump.ts";
import { ByteWriter } from "../../message/byte-writer.ts";
import type { LargeBody } from "../../message/large-body.ts";
import type { Wire } from "../../transport/protocol.ts";

/** A wire on which packets stay whole and in order, though a large payload goes out piece by piece. */
export class PacketWire {
  readonly #wire: Wire;
  #sending: { readonly pump: BodyPump; readonly behind: ByteWriter } | undefined = undefined;

  constructor(wire: Wire) {
    this.#wire = wire;
  }

  get remoteAddress(): string {
    return this.#wire.remoteAddress;
  }

  /** No delivery may be written while this is true. */
  get congested(): boolean {
    return this.#sending !== undefined || this.#wire.congested;
  }

  /** Of the packets that wait behind a payload. */
  get waitingBytes(): number {
    return this.#sending?.behind.length ?? 0;
  }

  output(): ByteWriter {
    return this.#sending?.behind ?? this.#wire.output();
  }

  /** Ends the PUBLISH whose head was written last with this payload. */
  sendPayload(payload: LargeBody, onSent: () => void, onFailed: (error: unknown) => void): void {
    const wire = this.#wire;
    const behind = new ByteWriter();
    const pump = new BodyPump(payload.open(), {
      get congested() {
        return wire.congested;
      },
      write: (piece) => void wire.output().bytes(piece),
      end: () => {
        this.#sending = undefined;
        wire.output().bytes(behind.written());
        onSent();
      },
      fail: onFailed,
    });
    this.#sending = { pump, behind };
    pump.resume();
  }

  drained(): void {
    this.#sending?.pump.resume();
  }

  /** A payload that is under way is cut short, so the client cannot take it for whole. */
  close(): void {
    this.#sending?.pump.stop();
    this.#wire.close();
  }
}
