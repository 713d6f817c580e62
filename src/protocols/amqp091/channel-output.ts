import { BodyPump } from "../../message/body-pump.ts";
import { ByteWriter } from "../../message/byte-writer.ts";
import { Deque } from "../../message/deque.ts";
import type { LargeBody } from "../../message/large-body.ts";
import type { Message } from "../../message/message.ts";
import { describeError } from "../../system/describe-error.ts";
import { writeMethod } from "./codec/method-codec.ts";
import type { ArgumentsOf, MethodName } from "./codec/methods.ts";
import { ReplyError } from "./codec/reply.ts";
import { headerFits, withFewerHeaders, writeBodyFrames, writeContent } from "./content-writer.ts";
import type { Link } from "./link.ts";

interface OutgoingBody {
  readonly pump: BodyPump;
  readonly sizeBytes: number;
  /** The channel's frames that follow it, up to the next large body. */
  readonly behind: ByteWriter;
}

/** Keeps one channel's frames in order while a large body goes out piece by piece. Other channels pass between. */
export class ChannelOutput {
  readonly number: number;
  readonly #link: Link;
  readonly #onRoom: () => void;
  readonly #bodies = new Deque<OutgoingBody>();
  /** Where frames go while there are bodies. */
  #tail: ByteWriter | undefined = undefined;
  #bytesBeforeTail = 0;
  #afterBodies: (() => void) | undefined = undefined;

  constructor(link: Link, number: number, onRoom: () => void) {
    this.#link = link;
    this.number = number;
    this.#onRoom = onRoom;
  }

  /** Of all that waits behind the body that is going out. Returns can put further large bodies there. */
  get backlogBytes(): number {
    return this.#tail === undefined ? 0 : this.#bytesBeforeTail + this.#tail.length;
  }

  /** After `false`, `onRoom` is called when that may have changed. */
  hasRoom(): boolean {
    return this.#tail === undefined && !this.#waitsForWire();
  }

  writer(): ByteWriter {
    if (this.#tail === undefined) return this.#link.wire.output();
    this.#link.pressure.watch(this);
    return this.#tail;
  }

  method<Name extends MethodName>(name: Name, values?: Partial<ArgumentsOf<Name>>): void {
    writeMethod(this.writer(), this.number, name, values);
  }

  /** The frames that follow a method with content. `stored` is the message in this protocol's format. */
  content(message: Message, stored: Uint8Array): void {
    const { frameMax } = this.#link.agreement;
    const fitted = headerFits(stored, frameMax) ? stored : this.#shorten(message, stored);
    writeContent(this.writer(), this.number, frameMax, fitted, message.large?.sizeBytes ?? 0);
    if (message.large !== undefined) this.#sendBody(message.large);
  }

  /** Runs the task, perhaps at once, when all that was written has gone to the wire. */
  afterBodies(task: () => void): void {
    if (this.#tail === undefined) task();
    else this.#afterBodies = task;
  }

  drained(): void {
    if (this.#tail === undefined) this.#onRoom();
    else this.#bodies.peek()?.pump.resume();
  }

  /** A body that is under way stays short of its stated size, so no client takes it for whole. */
  stop(): void {
    for (let body = this.#bodies.shift(); body; body = this.#bodies.shift()) body.pump.stop();
    this.#tail = undefined;
  }

  #waitsForWire(): boolean {
    if (!this.#link.wire.congested) return false;
    this.#link.stalled.add(this);
    return true;
  }

  #shorten(message: Message, stored: Uint8Array): Uint8Array {
    const { wire, context, agreement } = this.#link;
    const fields = { client: wire.remoteAddress, messageId: message.id, frameMax: agreement.frameMax };
    context.logger.warn(
      "A message was delivered without the headers that its client's frame-max has no room for",
      fields,
    );
    return withFewerHeaders(stored, agreement.frameMax);
  }

  #sendBody(body: LargeBody): void {
    const { wire, agreement } = this.#link;
    const waitsForWire = (): boolean => this.#waitsForWire();
    const pump = new BodyPump(body.open(), {
      get congested() {
        return waitsForWire();
      },
      write: (piece) => void writeBodyFrames(wire.output(), this.number, agreement.frameMax, piece),
      end: () => this.#endBody(),
      fail: (error) => this.#bodyFailed(error),
    });
    this.#bytesBeforeTail = this.#tail === undefined ? 0 : this.backlogBytes + body.sizeBytes;
    this.#tail = new ByteWriter();
    this.#bodies.push({ pump, sizeBytes: body.sizeBytes, behind: this.#tail });
    if (this.#bodies.length === 1) pump.resume();
  }

  #endBody(): void {
    const { behind } = this.#bodies.shift() as OutgoingBody;
    this.#link.wire.output().bytes(behind.written());
    if (behind === this.#tail) {
      this.#tail = undefined;
      this.#afterBodies?.();
    } else {
      this.#bytesBeforeTail -= behind.length + (this.#bodies.peek() as OutgoingBody).sizeBytes;
    }
    this.drained();
    this.#link.pressure.adjust();
  }

  #bodyFailed(error: unknown): void {
    const { wire, context } = this.#link;
    context.logger.error("A large body could not be read", { client: wire.remoteAddress, error: describeError(error) });
    this.#link.fail(new ReplyError("INTERNAL_ERROR", "A large body could not be read; the broker's log says why."), 0);
  }
}
