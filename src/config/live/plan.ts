import * as z from "zod";

const change = z.object({
  setting: z.string(),
  from: z.unknown().optional().describe("absent for a setting that is added"),
  to: z.unknown().optional().describe("absent for a setting that is removed"),
  takesEffect: z
    .enum(["now", "reload", "restart"])
    .describe("now; or only once it is in the broker's own file, and that is reloaded or the broker restarted"),
});

export const messageEffect = z.object({
  vhost: z.string(),
  destination: z.string(),
  subscription: z.string().nullable(),
  setting: z.string().describe("the setting that has this effect"),
  outcome: z.enum(["drop", "dead-letter", "block", "reject", "disconnect", "overflow"]),
  messages: z.int().min(0).describe("how many are dropped or dead-lettered, or else how many are over the limit"),
  afterMs: z.number().describe("how long consumers have to take them first"),
});

const endedConnection = z.object({
  vhost: z.string(),
  user: z.string().nullable(),
  protocol: z.string(),
  address: z.string(),
  reason: z.string(),
});

export const planSchema = z.object({
  changes: z.array(change),
  messages: z.array(messageEffect).describe("what happens to messages that are waiting"),
  connections: z.array(endedConnection).describe("the connections that end"),
});

export type Change = z.output<typeof change>;
/** What a new configuration changes in a running broker. */
export type Plan = z.output<typeof planSchema>;
