import * as z from "zod";
import { BRIDGE_STATES, type BridgeStatus } from "../../bridges/status.ts";
import { count, input, page, paging, time, timeOf } from "../fields.ts";
import { operation } from "../operation.ts";
import { pageBy } from "../pages.ts";
import type { Exposition } from "../words/exposition.ts";

const item = z.object({
  name: z.string(),
  direction: z.enum(["in", "out"]),
  url: z.string().describe("the address in use or last tried, without its login"),
  from: z.string(),
  to: z.string(),
  state: z.enum(BRIDGE_STATES).describe("waiting is for the next attempt to connect"),
  since: time.describe("when it connected, or ceased to be connected"),
  inFlight: count.describe("messages taken from the source and not yet confirmed"),
  forwarded: count.describe("messages that the target has confirmed, since the bridge started"),
  refused: count.describe("attempts that were refused"),
  deadLettered: count,
  skipped: count.describe("a topic's messages that were echoes, or not selected"),
  connections: count.describe("how often it has connected"),
  lastError: z.string().nullable().describe("it stays after the bridge has recovered"),
  lastErrorAt: time.nullable(),
});

function describe({ vhost: _, since, lastError, ...rest }: BridgeStatus): z.output<typeof item> {
  const lastErrorAt = lastError === undefined ? null : timeOf(lastError.at);
  return { ...rest, since: timeOf(since), lastError: lastError?.message ?? null, lastErrorAt };
}

export const bridgeOperations = [
  operation({
    name: "bridges.list",
    summary: "list the bridges to and from other brokers",
    permission: "vhost",
    changes: false,
    input: input(paging(z.string())),
    output: page(item),
    http: { method: "GET", path: "/bridges" },
    cli: {
      command: ["bridges", "list"],
      columns: ["name", "direction", "url", "from", "to", "state", "forwarded", "deadLettered", "lastError"],
    },
    handle: ({ cursor = "", limit }, { bridges, host, slices }) =>
      pageBy(bridges.statuses(host.context.vhost), slices, {
        after: cursor,
        limit,
        keyOf: ({ name }) => name,
        describe,
      }),
  }),
];

export function addBridgeMetrics(out: Exposition, statuses: readonly BridgeStatus[]): void {
  for (const status of statuses) {
    const labels = { vhost: status.vhost, bridge: status.name, direction: status.direction };
    out.gauge("bridge_connected", "1 while the bridge is connected.", labels, Number(status.state === "connected"));
    out.gauge("bridge_in_flight", "Messages taken from its source and not yet confirmed.", labels, status.inFlight);
    out.counter("bridge_forwarded", "Messages that its target confirmed.", labels, status.forwarded);
    out.counter("bridge_refused", "Attempts that were refused.", labels, status.refused);
    out.counter("bridge_dead_lettered", "Messages that could not cross.", labels, status.deadLettered);
    out.counter("bridge_skipped", "A topic's messages that were echoes, or not selected.", labels, status.skipped);
    out.counter("bridge_connections", "Times that it connected.", labels, status.connections);
  }
}
