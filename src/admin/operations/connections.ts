import * as z from "zod";
import { existingQueue } from "../../core/inspect/queues.ts";
import type { QueueConsumer } from "../../core/session/consumer.ts";
import type { CoreSession } from "../../core/session/session.ts";
import { BrokerError } from "../../message/errors.ts";
import { count, idOf, input, nameOf, page, paging, text, time, timeOf } from "../fields.ts";
import { searchFor, searchIn } from "../listing.ts";
import { type Call, operation } from "../operation.ts";
import { pageBy } from "../pages.ts";
import { mayBrowse } from "./observing.ts";

const reason = text.max(200, "must be at most 200 characters long").optional().describe("what the client is told");

const client = {
  protocol: z.string(),
  user: z.string().nullable(),
  clientId: z.string().nullable(),
  address: z.string().nullable(),
};

const connection = z.object({ id: z.string(), ...client, connectedAt: time, consumers: count, unacknowledged: count });

const consumer = z.object({
  id: z.string(),
  connection: z.string(),
  ...client,
  sources: z.array(z.string()),
  subscription: z.string().nullable(),
  selector: z.string().nullable(),
  browsing: z.boolean(),
  exclusive: z.boolean(),
  delivered: count,
  unacknowledged: count,
  unacknowledgedSince: time.nullable(),
  room: count.nullable().describe("how many more it would take now; null for any number"),
});

function clientOf({ options }: CoreSession) {
  const { protocol, user = null, clientId = null, remoteAddress: address = null } = options;
  return { protocol, user, clientId, address };
}

function describeConnection(session: CoreSession): z.output<typeof connection> {
  const { id, openedAt, consumers } = session;
  let unacknowledged = 0;
  for (const { unsettledCount } of consumers) unacknowledged += unsettledCount;
  return {
    id: String(id),
    ...clientOf(session),
    connectedAt: timeOf(openedAt),
    consumers: consumers.size,
    unacknowledged,
  };
}

function describeConsumer(
  [session, reader]: [CoreSession, QueueConsumer],
  { access }: Call,
): z.output<typeof consumer> {
  const { sources, inbox, subscription, selector = null, exclusive, sole } = reader.options;
  const { oldestUnsettled } = reader;
  const read = inbox === undefined ? sources : [...reader.queues].map(({ destination }) => destination);
  const room = reader.hasRoom ? reader.room : 0;
  return {
    id: String(reader.id),
    connection: String(session.id),
    ...clientOf(session),
    sources: read.filter(mayBrowse(access)).map(({ key }) => key),
    subscription: subscription?.name ?? inbox?.name ?? null,
    selector,
    browsing: reader.browses,
    exclusive: exclusive === true || sole === true,
    delivered: reader.deliveredCount,
    unacknowledged: reader.unsettledCount,
    unacknowledgedSince: oldestUnsettled === undefined ? null : timeOf(oldestUnsettled.deliveredAt),
    room: Number.isFinite(room) ? room : null,
  };
}

function* sessionsOf({ core, host }: Call): Iterable<CoreSession> {
  for (const session of core.sessions) if (session.router === host.router) yield session;
}

function* consumersOf(call: Call): Iterable<[CoreSession, QueueConsumer]> {
  for (const session of sessionsOf(call)) for (const reader of session.consumers) yield [session, reader];
}

async function findOne<Thing>(things: Iterable<Thing>, call: Call, what: string, isIt: (thing: Thing) => boolean) {
  let found: Thing | undefined;
  await call.slices.each(things, (thing) => {
    if (isIt(thing)) found = thing;
  });
  if (found === undefined) throw new BrokerError("NOT_FOUND", `There is no ${what}. It may have ended already.`);
  return found;
}

function closedByOperator(what: string, why: string | undefined): BrokerError {
  return new BrokerError("CLOSED_BY_OPERATOR", `An operator has closed this ${what}${why ? `: ${why}` : "."}`);
}

export const connectionOperations = [
  operation({
    name: "connections.list",
    summary: "list the clients' connections, oldest first",
    permission: "vhost",
    changes: false,
    input: input({
      user: text.optional().describe("only this user's"),
      search: searchIn("their protocol, user, client id or address"),
      ...paging(count),
    }),
    output: page(connection),
    http: { method: "GET", path: "/connections" },
    cli: { command: ["connections", "list"], columns: Object.keys(connection.shape) },
    handle({ user, search, cursor = 0, limit }, call) {
      const matches = searchFor(search);
      return pageBy(sessionsOf(call), call.slices, {
        after: cursor,
        limit,
        keyOf: ({ id }) => id,
        keeps: ({ options }) =>
          (user === undefined || options.user === user) &&
          matches(options.protocol, options.user, options.clientId, options.remoteAddress),
        describe: describeConnection,
      });
    },
  }),

  operation({
    name: "connections.inspect",
    summary: "show one connection",
    permission: "vhost",
    changes: false,
    input: input({ id: idOf("connection") }),
    output: connection,
    http: { method: "GET", path: "/connections/{id}" },
    cli: { command: ["connections", "inspect"] },
    async handle({ id }, call) {
      return describeConnection(await findOne(sessionsOf(call), call, `connection ${id}`, (each) => each.id === id));
    },
  }),

  operation({
    name: "connections.close",
    summary: "close a connection; what it holds goes back to its queues",
    permission: "vhost",
    changes: true,
    input: input({ id: idOf("connection"), reason }),
    output: connection,
    http: { method: "DELETE", path: "/connections/{id}" },
    cli: { command: ["connections", "close"], report: ({ id }) => `Closed connection ${id}.` },
    async handle({ id, reason }, call) {
      const session = await findOne(sessionsOf(call), call, `connection ${id}`, (each) => each.id === id);
      const asItWas = describeConnection(session);
      session.evict(closedByOperator("connection", reason));
      return asItWas;
    },
  }),

  operation({
    name: "consumers.list",
    summary: "list the consumers, and what each holds",
    permission: { of: ({ queue }) => [queue === undefined ? ["manage", "everything"] : ["browse", queue]] },
    changes: false,
    input: input({
      queue: nameOf("queue").optional().describe("only this queue's"),
      connection: idOf("connection").optional().describe("only this connection's"),
      ...paging(count),
    }),
    output: page(consumer),
    http: { method: "GET", path: "/consumers" },
    cli: {
      command: ["consumers", "list"],
      columns: ["id", "connection", "protocol", "user", "sources", "unacknowledged", "unacknowledgedSince", "room"],
    },
    handle({ queue: name, connection, cursor = 0, limit }, call) {
      const queue = name && existingQueue(call.host, name);
      return pageBy(consumersOf(call), call.slices, {
        after: cursor,
        limit,
        keyOf: ([, reader]) => reader.id,
        keeps: ([session, reader]) => (connection ?? session.id) === session.id && (!queue || reader.reads(queue)),
        describe: (each) => describeConsumer(each, call),
      });
    },
  }),

  operation({
    name: "consumers.close",
    summary: "close a consumer; what it holds goes back to its queues",
    permission: "vhost",
    changes: true,
    input: input({ id: idOf("consumer"), reason }),
    output: consumer,
    http: { method: "DELETE", path: "/consumers/{id}" },
    cli: { command: ["consumers", "close"], report: ({ id }) => `Closed consumer ${id}.` },
    async handle({ id, reason }, call) {
      const found = await findOne(consumersOf(call), call, `consumer ${id}`, ([, reader]) => reader.id === id);
      const asItWas = describeConsumer(found, call);
      found[1].evict(closedByOperator("consumer", reason));
      return asItWas;
    },
  }),
];
