import * as z from "zod";
import { argumentTable, exchangeName } from "../../config/topology-schema.ts";
import { EXCHANGE_TYPES, type Exchange } from "../../core/exchanges/exchange.ts";
import { Guard } from "../../core/session/guard.ts";
import {
  checkDeletion,
  checkKnown,
  checkNewExchange,
  mayKnow,
  wholeExchange,
} from "../../core/session/topology-guard.ts";
import type { VirtualHost } from "../../core/virtual-host.ts";
import { quote } from "../../message/errors.ts";
import { TOPIC_EXCHANGE } from "../../message/exchange-address.ts";
import { count, flag, gatherTable, input, page, paging } from "../fields.ts";
import { greatestFirst, searchFor, searchIn, sortBy } from "../listing.ts";
import { AS_OVER_AMQP, operation } from "../operation.ts";
import { pageBy } from "../pages.ts";
import { counted } from "../words/phrases.ts";

const name = exchangeName.describe("the exchange's name");

const summary = z.object({
  name: z.string(),
  type: z.string(),
  durable: z.boolean(),
  autoDelete: z.boolean(),
  internal: z.boolean(),
  declared: z.boolean().describe("whether the configuration names it"),
  bindingCount: count.describe("bindings of which it is the source"),
  arguments: z.record(z.string(), z.unknown()),
});

function summarise({ exchanges }: VirtualHost, { name, declaration, links }: Exchange): z.output<typeof summary> {
  return { name, ...declaration, declared: exchanges.configured.names.has(name), bindingCount: links.size };
}

export const exchangeOperations = [
  operation({
    name: "exchanges.list",
    summary: "list the exchanges, by name",
    permission: "filtered",
    changes: false,
    input: input({ search: searchIn("their name"), sort: sortBy(["bindingCount"]), ...paging(z.string()) }),
    output: page(summary),
    http: { method: "GET", path: "/exchanges" },
    cli: { command: ["exchanges", "list"], columns: ["name", "type", "durable", "internal", "bindingCount"] },
    handle({ cursor = "", limit, search, sort }, { host, access, slices }) {
      const matches = searchFor(search);
      const guard = new Guard(access);
      return pageBy(host.exchanges.all(), slices, {
        after: cursor,
        limit,
        keyOf: ({ name, links }) => (sort ? greatestFirst(links.size, name) : name),
        keeps: ({ name }) => matches(name) && (name === TOPIC_EXCHANGE || mayKnow(guard, wholeExchange(name))),
        describe: (exchange) => summarise(host, exchange),
      });
    },
  }),

  operation({
    name: "exchanges.inspect",
    summary: "show how an exchange was declared",
    permission: AS_OVER_AMQP,
    changes: false,
    input: input({ name }),
    output: summary,
    http: { method: "GET", path: "/exchanges/{name}" },
    cli: { command: ["exchanges", "inspect"] },
    handle({ name }, { host, access }) {
      if (name !== TOPIC_EXCHANGE) checkKnown(new Guard(access), wholeExchange(name));
      return summarise(host, host.exchanges.existing(name));
    },
  }),

  operation({
    name: "exchanges.create",
    summary: "declare a durable exchange",
    permission: AS_OVER_AMQP,
    changes: true,
    takesJson: true,
    input: input({
      name,
      type: z
        .enum(EXCHANGE_TYPES, `must be one of: ${EXCHANGE_TYPES.join(", ")}`)
        .default("direct")
        .describe(`${EXCHANGE_TYPES.join(", ")} (default: direct)`),
      internal: flag.default(false).describe("only other exchanges may send to it"),
      autoDelete: flag.default(false).describe("it ends with its last binding"),
      arguments: argumentTable.prefault({}).describe('such as "alternate-exchange: unrouted"'),
    }),
    output: summary,
    http: { method: "PUT", path: "/exchanges/{name}" },
    cli: {
      command: ["exchanges", "create"],
      gather: gatherTable("arguments"),
      report: ({ name, type }) => `Declared the ${type} exchange ${quote(name)}.`,
    },
    handle({ name, type, internal, autoDelete, arguments: plain }, { host, access }) {
      const guard = new Guard(access);
      if (host.exchanges.find(name) === undefined) checkNewExchange(guard, name, plain);
      else checkKnown(guard, wholeExchange(name));
      host.exchanges.declare(name, { type, durable: true, autoDelete, internal, arguments: plain });
      return summarise(host, host.exchanges.existing(name));
    },
  }),

  operation({
    name: "exchanges.delete",
    summary: "delete an exchange, with its bindings",
    permission: AS_OVER_AMQP,
    changes: true,
    input: input({ name, ifUnused: flag.default(false).describe("refuse if it has bindings") }),
    output: summary.pick({ name: true, bindingCount: true }),
    http: { method: "DELETE", path: "/exchanges/{name}" },
    cli: {
      command: ["exchanges", "delete"],
      report: ({ name, bindingCount }) => `Deleted exchange ${quote(name)} and ${counted(bindingCount, "binding")}.`,
    },
    handle({ name, ifUnused }, { host, access }) {
      checkDeletion(new Guard(access), wholeExchange(name));
      const bindingCount = host.exchanges.existing(name).links.size;
      host.exchanges.delete(name, ifUnused);
      return { name, bindingCount };
    },
  }),
];
