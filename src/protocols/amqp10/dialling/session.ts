import type { DialledWire } from "../../../transport/dialler.ts";
import type { Attach, Begin, Disposition, Flow, Open, Performative, Transfer } from "../codec/performatives.ts";
import { writeFlow, writeFrame } from "../codec/write-frame.ts";

const UNLIMITED = 2 ** 31 - 1;
export const MAX_FRAME_BYTES = 1024 * 1024;
export const CHANNEL = 0;
export const HANDLE = 0;

/** The one link of a dialled connection. */
export interface DialledLink {
  /** Throws if it cannot be used as the other broker has it. */
  attached(attach: Attach): void;
  flow(flow: Flow): void;
  transfer?(transfer: Transfer, payload: Uint8Array): void;
  disposition?(disposition: Disposition): void;
}

/** Its one session. Link credit bounds what comes in, so the incoming window is always open. */
export class DialledSession {
  readonly wire: DialledWire;
  /** The other broker's. */
  readonly open: Open;
  nextOutgoingId = 0;
  nextIncomingId: number;
  #windowEnd: number;

  static readonly BEGIN: Begin = {
    kind: "begin",
    nextOutgoingId: 0,
    incomingWindow: UNLIMITED,
    outgoingWindow: UNLIMITED,
  };

  constructor(wire: DialledWire, open: Open, begin: Begin) {
    this.wire = wire;
    this.open = open;
    this.nextIncomingId = begin.nextOutgoingId;
    this.#windowEnd = Math.min(begin.incomingWindow, UNLIMITED);
  }

  get hasWindow(): boolean {
    return ((this.#windowEnd - this.nextOutgoingId) | 0) > 0;
  }

  noteFlow({ nextIncomingId = 0, incomingWindow }: Flow): void {
    this.#windowEnd = (nextIncomingId + Math.min(incomingWindow, UNLIMITED)) >>> 0;
  }

  write(frame: Performative): void {
    writeFrame(this.wire.writer(), CHANNEL, frame);
  }

  writeFlow(deliveryCount: number, linkCredit: number, drain = false): void {
    const { nextIncomingId, nextOutgoingId } = this;
    const windows = { nextIncomingId, incomingWindow: UNLIMITED, nextOutgoingId, outgoingWindow: UNLIMITED };
    writeFlow(this.wire.writer(), CHANNEL, {
      kind: "flow",
      ...windows,
      handle: HANDLE,
      deliveryCount,
      linkCredit,
      drain,
    });
  }
}
