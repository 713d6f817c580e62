import { randomBytes } from "node:crypto";

/** A name that no other queue or consumer has had, even before a restart. */
export function generateName(prefix: "amq.gen-" | "amq.ctag-"): string {
  return prefix + randomBytes(16).toString("base64url");
}
