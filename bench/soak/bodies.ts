import { randomBytes } from "node:crypto";
import { LARGEST_BYTES } from "./flows.ts";

const LABEL_BYTES = 40;
const OFFSETS = 4096;
const NOISE = randomBytes(LARGEST_BYTES + OFFSETS);

/** A label, and then bytes that follow from it, so that a body can be checked without being kept. */
export function makeBody(flow: string, number: number, size: number): Buffer {
  const label = Buffer.from(`${number} ${size} ${flow}`.padEnd(LABEL_BYTES));
  return Buffer.concat([label, NOISE.subarray(number % OFFSETS)], size);
}

/** The message's number, unless the body is damaged or another flow's. */
export function numberOf(flow: string, body: Buffer): number | undefined {
  const number = Number.parseInt(body.toString("latin1", 0, LABEL_BYTES), 10);
  return body.equals(makeBody(flow, number, body.length)) ? number : undefined;
}
