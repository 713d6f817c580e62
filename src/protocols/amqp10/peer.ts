import type { Session, TunnelEnd } from "../../core/api/index.ts";
import { decodeText, encodeText } from "../../message/text.ts";
import type { ProtocolContext, Wire } from "../../transport/protocol.ts";
import { AmqpError } from "./codec/amqp-error.ts";
import { type Refusal, toErrorDetails } from "./codec/conditions.ts";
import { MIN_MAX_FRAME_BYTES } from "./codec/frame-splitter.ts";
import type { Performative } from "./codec/performatives.ts";
import type { ErrorDetails } from "./codec/states.ts";
import { writeFrame } from "./codec/write-frame.ts";
import type { Gate } from "./gate.ts";
import { Transactions } from "./transactions.ts";

/** What a frame that carries an error needs for all but the description. */
const ERROR_FRAME_OVERHEAD_BYTES = 256;

/** A client that has logged in: what all the sessions and links of its connection share. */
export class Peer {
  readonly wire: Wire;
  readonly context: ProtocolContext;
  readonly gate: Gate;
  readonly core: Session;
  readonly transactions: Transactions;
  /** The largest frame that is sent to it. */
  readonly maxFrameBytes: number;
  /** Ends the connection. */
  readonly fail: (error: unknown) => void;
  /** It has said `close`. */
  leaving = false;
  linkCount = 0;
  /** If it is another broker: the core's end of their link. */
  tunnel: TunnelEnd | undefined = undefined;
  /** The bytes of its deliveries whose last frame has not come. */
  partialBytes = 0;

  constructor(parts: Pick<Peer, "wire" | "context" | "gate" | "core" | "maxFrameBytes" | "fail">) {
    this.wire = parts.wire;
    this.context = parts.context;
    this.gate = parts.gate;
    this.core = parts.core;
    this.maxFrameBytes = parts.maxFrameBytes;
    this.fail = parts.fail;
    this.transactions = new Transactions(parts.core);
  }

  send(channel: number, performative: Performative): void {
    const output = this.wire.output();
    const start = output.length;
    writeFrame(output, channel, performative);
    const size = output.length - start;
    if (size <= this.maxFrameBytes) return;
    output.length = start;
    const description = `The broker's ${performative.kind} needs a frame of ${size} bytes; raise max-frame-size.`;
    this.fail(new AmqpError("amqp:frame-size-too-small", description));
  }

  describe(error: Refusal): ErrorDetails {
    return shortened(toErrorDetails(error), this.maxFrameBytes);
  }

  /** Answers the frame at hand once what it changed is durable. */
  answerAfterSync(answer: () => void): void {
    const release = this.gate.hold();
    this.core.afterSync(() => release(answer));
  }
}

export function shortened(error: ErrorDetails, maxFrameBytes = MIN_MAX_FRAME_BYTES): ErrorDetails {
  const description = encodeText(error.description ?? "");
  const room = maxFrameBytes - ERROR_FRAME_OVERHEAD_BYTES;
  return description.length <= room ? error : { ...error, description: decodeText(description.subarray(0, room)) };
}
