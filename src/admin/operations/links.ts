import * as z from "zod";
import { BrokerError, quote } from "../../message/errors.ts";
import { LINK_STATES, type LinkStatus } from "../../network/status.ts";
import { count, input, page, paging, text, time, timeOf } from "../fields.ts";
import { operation } from "../operation.ts";
import { pageBy } from "../pages.ts";
import type { Exposition } from "../words/exposition.ts";
import { counted } from "../words/phrases.ts";

const item = z.object({
  name: z.string().describe("the other broker's; or its address, until it has answered"),
  state: z.enum(LINK_STATES),
  direction: z.enum(["out", "in"]).describe("out if this broker dials; messages go both ways"),
  address: z.string().nullable(),
  since: time.describe("when it last came up or went down"),
  waiting: count.describe("messages that are pinned to it, until the other broker has stored them"),
  sent: count.describe("messages, since this broker started"),
  received: count,
  reaches: z.array(z.string()).describe("the brokers that messages reach by way of it"),
  lastError: z.string().nullable().describe("why it is down"),
});

function describe({ address, since, reaches, lastError, ...rest }: LinkStatus): z.output<typeof item> {
  return {
    ...rest,
    address: address ?? null,
    since: timeOf(since),
    reaches: [...reaches],
    lastError: lastError ?? null,
  };
}

export const linkOperations = [
  operation({
    name: "links.list",
    summary: "list the links to other brokers of the network",
    permission: "vhost",
    changes: false,
    input: input(paging(z.string())),
    output: page(item),
    http: { method: "GET", path: "/links" },
    cli: {
      command: ["links", "list"],
      columns: ["name", "state", "direction", "address", "waiting", "sent", "received", "reaches", "lastError"],
    },
    handle: ({ cursor = "", limit }, { network, host, slices }) =>
      pageBy(network.statuses(host.context.vhost), slices, {
        after: cursor,
        limit,
        keyOf: ({ name }) => name,
        describe,
      }),
  }),

  operation({
    name: "links.delete",
    summary: "give up a link to a broker that will not come back",
    permission: "vhost",
    changes: true,
    input: input({ name: text.describe("the other broker's") }),
    output: z.object({ name: z.string(), messages: count.describe("those that waited for it") }),
    http: { method: "DELETE", path: "/links/{name}" },
    cli: {
      command: ["links", "delete"],
      report: ({ name, messages }) =>
        `Deleted the link to ${quote(name)}, and routed ${counted(messages, "message")} afresh.`,
    },
    async handle({ name }, { network, host }) {
      const neighbours = network.membershipOf(host.context.vhost)?.neighbours;
      const neighbour = neighbours?.byName.get(name);
      if (!neighbours || !neighbour) throw new BrokerError("NOT_FOUND", `There is no link to ${quote(name)}.`);
      return { name, messages: await neighbours.delete(neighbour) };
    },
  }),
];

export function addLinkMetrics(out: Exposition, vhost: string, statuses: readonly LinkStatus[]): void {
  for (const { name: link, state, waiting, sent, received } of statuses) {
    const labels = { vhost, link };
    out.gauge("link_up", "1 while the link is up.", labels, Number(state === "up"));
    out.gauge("link_waiting_messages", "Messages pinned to it that the other broker has not stored.", labels, waiting);
    out.counter("link_sent", "Messages that the other broker has stored.", labels, sent);
    out.counter("link_received", "Messages that came over it.", labels, received);
  }
}
