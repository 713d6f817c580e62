import * as z from "zod";
import { ROUTE_STATES, type RouteStatus } from "../../routes/status.ts";
import { count, input, page, paging, time, timeOf } from "../fields.ts";
import { operation } from "../operation.ts";
import { pageBy } from "../pages.ts";
import type { Exposition } from "../words/exposition.ts";

const item = z.object({
  name: z.string(),
  from: z.string().describe("a destination, or a kind of endpoint"),
  to: z.array(z.string()).describe("those that its steps name"),
  state: z.enum(ROUTE_STATES).describe("troubled while an endpoint, or its source, cannot be had"),
  taken: count.describe("messages that it has dealt with, since it started"),
  dropped: count.describe("those of them that its first steps sent nowhere"),
  failures: count.describe("attempts that failed"),
  deadLettered: count,
  waiting: count.describe("messages in its own queues"),
  lastError: z.string().nullable().describe("it stays after the route has recovered"),
  lastErrorAt: time.nullable(),
});

function describe({ to, endpoints: _, lastError, ...rest }: RouteStatus): z.output<typeof item> {
  const lastErrorAt = lastError === undefined ? null : timeOf(lastError.at);
  return { ...rest, to: [...to], lastError: lastError?.message ?? null, lastErrorAt };
}

export const routeOperations = [
  operation({
    name: "routes.list",
    summary: "list the routes",
    permission: "vhost",
    changes: false,
    input: input(paging(z.string())),
    output: page(item),
    http: { method: "GET", path: "/routes" },
    cli: {
      command: ["routes", "list"],
      columns: ["name", "from", "to", "state", "taken", "waiting", "deadLettered", "lastError"],
    },
    handle: ({ cursor = "", limit }, { routes, host, slices }) =>
      pageBy(routes.statuses(host.context.vhost), slices, {
        after: cursor,
        limit,
        keyOf: ({ name }) => name,
        describe,
      }),
  }),
];

export function addRouteMetrics(out: Exposition, vhost: string, statuses: readonly RouteStatus[]): void {
  for (const status of statuses) {
    const labels = { vhost, route: status.name };
    out.gauge(
      "route_troubled",
      "1 while an endpoint, or its source, cannot be had.",
      labels,
      Number(status.state === "troubled"),
    );
    out.gauge("route_waiting_messages", "Messages in its own queues.", labels, status.waiting);
    out.counter("route_taken", "Messages that it has dealt with.", labels, status.taken);
    out.counter("route_dropped", "Those that its first steps sent nowhere.", labels, status.dropped);
    out.counter("route_failures", "Attempts that failed.", labels, status.failures);
    out.counter("route_dead_lettered", "Messages that it has given up.", labels, status.deadLettered);
  }
}
