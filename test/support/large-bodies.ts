import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";

/** Compared in place of bodies, so that a failure does not print megabytes. */
export const hash = (content: string | Uint8Array) => createHash("sha256").update(content).digest("hex");

export const blobsIn = (data: string) => readdirSync(data).filter((name) => name.startsWith("blob-"));
