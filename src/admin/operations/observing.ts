// What the operations that watch the broker have in common.
import * as z from "zod";
import type { Access } from "../../core/api/index.ts";
import { MAX_TIME } from "../../message/controls.ts";
import type { Destination } from "../../message/destination.ts";

export const client = z.object({
  connection: z.string().describe("the connection's id"),
  protocol: z.string(),
  user: z.string().optional(),
  clientId: z.string().optional(),
  address: z.string().optional(),
});

export type Client = z.output<typeof client>;

export function isoTime(time: number): string {
  return new Date(Math.min(time, MAX_TIME)).toISOString();
}

export function mayBrowse(access: Access): (destination: Destination) => boolean {
  return (destination) => !access.isRestricted || access.allows("browse", destination);
}
