import { createHash } from "node:crypto";
import * as z from "zod";
import { argumentTable, exchangeName, routingKey } from "../../config/topology-schema.ts";
import { checkUnlocked } from "../../core/declared/declared-queues.ts";
import { Exchange, type Link } from "../../core/exchanges/exchange.ts";
import { existingQueue } from "../../core/inspect/queues.ts";
import type { Queue } from "../../core/queue/queue.ts";
import { Guard } from "../../core/session/guard.ts";
import { boundSource, checkBinding, mayKnow, wholeExchange } from "../../core/session/topology-guard.ts";
import type { VirtualHost } from "../../core/virtual-host.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { FieldError, gatherTable, input, nameOf, page, paging } from "../fields.ts";
import { AS_OVER_AMQP, type Call, operation } from "../operation.ts";
import { pageBy } from "../pages.ts";

/** No session has this id, so every exclusive queue is another's. */
const NO_SESSION = -1;
const MAX_PLACE_LENGTH = 1000;

const ends = {
  queue: nameOf("queue").optional().describe("the queue that it leads to"),
  toExchange: exchangeName.optional().describe("the exchange that it leads to"),
};

/** A binding has no name: it is known by all of these. */
const oneBinding = input({
  exchange: exchangeName.describe("the exchange that it leads from"),
  ...ends,
  key: routingKey.default("").describe("the routing key, or its pattern"),
  arguments: argumentTable.prefault({}).describe('for a headers exchange, such as "x-match: any, format: pdf"'),
});

const summary = z.object({
  exchange: z.string(),
  queue: z.string().nullable(),
  toExchange: z.string().nullable(),
  key: z.string(),
  arguments: z.record(z.string(), z.unknown()),
  declared: z.boolean().describe("whether the configuration names it"),
});

function summarise(host: VirtualHost, { id, source, target, key, arguments: plain }: Link): z.output<typeof summary> {
  const [queue, toExchange] = target instanceof Exchange ? [null, target.name] : [target.destination.name, null];
  const declared = host.exchanges.configured.bindings.has(id);
  return { exchange: source.name, queue, toExchange, key, arguments: plain, declared };
}

function sentence(verb: string, { exchange, queue, toExchange, key }: z.output<typeof summary>): string {
  const target = queue === null ? `exchange ${quote(toExchange ?? "")}` : `queue ${quote(queue)}`;
  return `${verb} the binding from ${quote(exchange)} to ${target} with the key ${quote(key)}.`;
}

function permittedEnds(asked: z.output<typeof oneBinding>, { host, access }: Call): [Exchange, Queue | Exchange] {
  const { exchange, queue, toExchange, key } = asked;
  const target = queue ?? toExchange;
  if (target === undefined || (queue && toExchange))
    throw new FieldError("queue", 'or "toExchange" is needed, and not both');
  checkBinding(new Guard(access), { exchange, key, target });
  const source = host.exchanges.existing(exchange);
  if (typeof target === "string") return [source, host.exchanges.existing(target)];
  const bound = existingQueue(host, target);
  checkUnlocked(bound, NO_SESSION);
  return [source, bound];
}

function* linksOf(exchanges: Iterable<Exchange>): Iterable<Link> {
  for (const { links } of exchanges) yield* links.values();
}

/** An id holds the arguments, which may be too long for a cursor. */
function placeOf({ id }: Link): string {
  if (id.length <= MAX_PLACE_LENGTH) return id;
  return id.slice(0, MAX_PLACE_LENGTH) + createHash("sha256").update(id).digest("base64");
}

export const bindingOperations = [
  operation({
    name: "bindings.list",
    summary: "list the bindings, by exchange",
    permission: "filtered",
    changes: false,
    input: input({
      exchange: exchangeName.optional().describe("only those from this exchange"),
      queue: ends.queue.describe("only those to this queue"),
      toExchange: ends.toExchange.describe("only those to this exchange"),
      ...paging(z.string()),
    }),
    output: page(summary),
    http: { method: "GET", path: "/bindings" },
    cli: { command: ["bindings", "list"], columns: ["exchange", "queue", "toExchange", "key", "arguments"] },
    handle({ exchange, queue, toExchange, cursor = "", limit }, { host, access, slices }) {
      const guard = new Guard(access);
      const sources = exchange === undefined ? host.exchanges.all() : [host.exchanges.find(exchange) ?? []].flat();
      const leadsThere = ({ target }: Link): boolean =>
        target instanceof Exchange
          ? queue === undefined && (toExchange ?? target.name) === target.name
          : toExchange === undefined && (queue ?? target.destination).key === target.destination.key;
      const isKnown = ({ source, target, key }: Link): boolean =>
        guard.allows("browse", boundSource(source.name, key)) &&
        mayKnow(guard, target instanceof Exchange ? wholeExchange(target.name) : target.destination);
      return pageBy(linksOf(sources), slices, {
        after: cursor,
        limit,
        keyOf: placeOf,
        keeps: (link) => leadsThere(link) && isKnown(link),
        describe: (link) => summarise(host, link),
      });
    },
  }),

  operation({
    name: "bindings.create",
    summary: "bind a queue or an exchange to an exchange",
    permission: AS_OVER_AMQP,
    changes: true,
    takesJson: true,
    input: oneBinding,
    output: summary,
    http: { method: "POST", path: "/exchanges/{exchange}/bindings" },
    cli: {
      command: ["bindings", "create"],
      gather: gatherTable("arguments"),
      report: (made) => sentence("Made", made),
    },
    handle(asked, call) {
      const { exchanges, queues } = call.host;
      const [source, target] = permittedEnds(asked, call);
      exchanges.bind(source, target, asked.key, asked.arguments);
      if (!(target instanceof Exchange)) queues.keepWhenIdle(target);
      return summarise(call.host, exchanges.findLink(source, target, asked.key, asked.arguments) as Link);
    },
  }),

  operation({
    name: "bindings.delete",
    summary: "remove a binding",
    permission: AS_OVER_AMQP,
    changes: true,
    takesJson: true,
    input: oneBinding,
    output: summary,
    // Not DELETE, whose body some clients and proxies leave out.
    http: { method: "POST", path: "/exchanges/{exchange}/unbind" },
    cli: {
      command: ["bindings", "delete"],
      gather: gatherTable("arguments"),
      report: (gone) => sentence("Removed", gone),
    },
    handle(asked, call) {
      const { exchanges } = call.host;
      const [source, target] = permittedEnds(asked, call);
      const link = exchanges.findLink(source, target, asked.key, asked.arguments);
      if (link === undefined)
        throw new BrokerError("NOT_FOUND", "There is no such binding with that key and those arguments.");
      exchanges.unbind(source, target, asked.key, asked.arguments);
      return summarise(call.host, link);
    },
  }),
];
