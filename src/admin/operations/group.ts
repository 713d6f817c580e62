import * as z from "zod";
import type { Member } from "../../store/log/postgres/members.ts";
import { count } from "../fields.ts";
import { operation } from "../operation.ts";

export const MEMBER_STATES = ["active", "standby", "absent"] as const;

/** Only the active broker answers, so it need not ask who that is. */
export function stateOf({ isSelf, isPresent }: Member): (typeof MEMBER_STATES)[number] {
  if (isSelf) return "active";
  return isPresent ? "standby" : "absent";
}

const member = z.object({
  state: z.enum(MEMBER_STATES).describe("an absent one is forgotten after a day"),
  url: z.string().optional().describe("as it advertises itself"),
  host: z.string().describe("its machine's name"),
  version: z.string(),
  startedAt: z.iso.datetime(),
  seenAt: z.iso.datetime(),
});

const group = z.object({
  name: z.string(),
  url: z.string().optional().describe("as this broker advertises itself"),
  epoch: count.optional().describe("raised by each takeover; only on PostgreSQL"),
  synchronousStandby: z.boolean().optional().describe("whether PostgreSQL waits for a standby of its own"),
  members: z.array(member).describe("none, unless the store is PostgreSQL"),
});

export const groupOperations = [
  operation({
    name: "group.show",
    summary: "show the brokers that share this one's store, and which is active",
    permission: "broker",
    changes: false,
    input: z.strictObject({}),
    output: group,
    http: { method: "GET", path: "/group" },
    cli: { command: ["group"], format: describe },
    handle: (_input, { group: { name, url, roll } }) => ({
      name,
      url,
      epoch: roll?.epoch,
      synchronousStandby: roll?.hasSynchronousStandby,
      members: (roll?.members ?? []).map((each) => ({
        state: stateOf(each),
        url: each.url || undefined,
        host: each.host,
        version: each.version,
        startedAt: each.startedAt.toISOString(),
        seenAt: each.seenAt.toISOString(),
      })),
    }),
  }),
];

function describe({ name, epoch, synchronousStandby, members }: z.output<typeof group>): string {
  if (epoch === undefined) return `${name} is in no group, because its store is not PostgreSQL.`;
  const lines = members.map(({ state, url = "no listener", host, version, startedAt, seenAt }) => {
    const since = state === "absent" ? `last seen ${seenAt}` : `started ${startedAt}`;
    return `${state.padEnd(8)} ${url} on ${host}, version ${version}, ${since}`;
  });
  const copies = `PostgreSQL has ${synchronousStandby ? "a" : "no"} synchronous standby.`;
  return [`${name} is in epoch ${epoch}. ${copies}`, ...lines].join("\n");
}
