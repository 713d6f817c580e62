import { BrokerError, quote } from "../../message/errors.ts";
import { fromHex, toHex } from "../../message/ids.ts";
import type { Xid } from "../api/branches.ts";

const MAX_XID_PART_BYTES = 64;

const WRITTEN = /^(-?\d{1,10}):((?:[\da-f]{2}){0,64}):((?:[\da-f]{2}){0,64})$/i;

/** How an xid is stored and shown: its format, then its two ids in hexadecimal, as in `1:0A1B:02`. */
export function xidToText({ formatId, globalId, branchId }: Xid): string {
  if (Math.max(globalId.length, branchId.length) > MAX_XID_PART_BYTES) {
    throw new BrokerError("INVALID_ARGUMENT", `Each of an xid's two ids may have at most ${MAX_XID_PART_BYTES} bytes.`);
  }
  return `${formatId}:${toHex(globalId)}:${toHex(branchId)}`;
}

export function parseXid(text: string): Xid {
  const [, formatId, globalId = "", branchId = ""] = WRITTEN.exec(text.trim()) ?? [];
  if (formatId === undefined) {
    throw new BrokerError("INVALID_ARGUMENT", `${quote(text)} is not an xid as they are listed, such as 1:0A1B:02.`);
  }
  return { formatId: Number(formatId), globalId: fromHex(globalId), branchId: fromHex(branchId) };
}
