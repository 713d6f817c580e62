import type { Protocol, StartContext } from "../../transport/protocol.ts";
import { codeOf } from "./codec/layouts.ts";
import { OpenWireConnection } from "./connection.ts";
import { Gathering } from "./gathering.ts";
import type { Shared } from "./link.ts";
import { MAGIC } from "./negotiation.ts";

export { openWireFormat } from "./format/format.ts";

/** A WireFormatInfo: its size, of which the last two bytes may be anything, its type, and the magic. */
const OPENING = [0, 0, undefined, undefined, codeOf("WireFormatInfo"), ...MAGIC];

/** Its connections know of each other, so each broker has its own. */
export function createOpenWire(): Protocol {
  let started: StartContext;
  const shared: Shared = {
    brokerId: () => `ID:posthorn-${started.historyId()}`,
    holders: new Map(),
    enlistments: new Map(),
    gathering: new Gathering(),
    lastDispatch: 0,
  };

  return {
    name: "openwire",
    recognises(firstBytes) {
      const seen = firstBytes.subarray(0, OPENING.length);
      if (seen.some((byte, at) => byte !== (OPENING[at] ?? byte))) return false;
      return seen.length === OPENING.length || undefined;
    },
    accept: (wire, context) => new OpenWireConnection(wire, context, shared),
    start(context) {
      started = context;
      shared.lastDispatch = Math.floor(context.scheduler.now()) * 1000;
    },
  };
}
