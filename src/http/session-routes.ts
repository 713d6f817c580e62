import type { ServerResponse } from "node:http";
import * as z from "zod";
import { input, text } from "../admin/fields.ts";
import type { Managed, Route } from "../admin/operation.ts";
import { resource } from "../admin/operations/permissions.ts";
import { ACTIONS } from "../core/api/access.ts";
import type { Peer } from "../transport/peer.ts";
import type { BrokerContext } from "../transport/protocol-service.ts";
import { callerAs, callerOf, type HttpCaller, identify } from "./caller.ts";
import { setTicket, ticketIn } from "./cookie.ts";

/** One request, whose login has not been checked. */
interface Visit extends Pick<Managed, "core" | "security">, Pick<BrokerContext, "brokerName" | "version"> {
  readonly response: ServerResponse;
  readonly peer: Peer;
}

export interface SessionRoute<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodObject = z.ZodObject>
  extends Route<Input, Output> {
  handle(input: z.output<Input>, visit: Visit): Promise<z.output<Output>>;
}

function route<Input extends z.ZodObject, Output extends z.ZodObject>(row: SessionRoute<Input, Output>): SessionRoute {
  return row;
}

const session = z.object({
  user: z.string().nullable().describe("null for a caller with no login"),
  groups: z.array(z.string()),
  needsLogin: z.boolean().describe("whether the broker checks logins"),
  managesBroker: z.boolean().describe("whether the caller may manage users, connections and the configuration"),
  vhosts: z
    .array(z.object({ name: z.string(), manages: z.boolean() }))
    .describe("the virtual hosts in which the caller has some permission"),
  brokerName: z.string(),
  version: z.string(),
});

function describe(caller: HttpCaller, { core, security, brokerName, version }: Visit): z.output<typeof session> {
  const access = caller.accessTo(undefined);
  const vhosts = [...core.inboxes.keys()].flatMap((name) => {
    const there = caller.accessTo(name);
    return there.mayHavePermissions ? { name, manages: there.allows("manage", "everything") } : [];
  });
  return {
    user: access.principal?.name ?? null,
    groups: [...access.subject.groups],
    needsLogin: security.checksLogins,
    managesBroker: access.allows("manage", "everything"),
    vhosts,
    brokerName,
    version,
  };
}

function forgetTicket({ response, security }: Visit): void {
  const ticket = ticketIn(response.req);
  if (ticket !== undefined) security.keptLogins.forget(ticket);
}

/** Logging in and out by cookie. These are not in the table of operations, since only HTTP has anything like it. */
export const SESSION_ROUTES: readonly SessionRoute[] = [
  route({
    name: "session.inspect",
    summary: "say who the caller is, and where it may work",
    input: z.strictObject({}),
    output: session,
    http: { method: "GET", path: "/session" },
    async handle(_input, visit) {
      const { response, peer, security } = visit;
      return describe(await callerOf(response, peer, security, { isInquiry: true }), visit);
    },
  }),

  route({
    name: "session.create",
    summary: "log in, and get a cookie that stands for the login",
    input: z.strictObject({
      user: z.string("must be text").optional().describe("not needed with a token"),
      password: text.describe("the password, or a token"),
    }),
    output: session,
    takesJson: true,
    secretFields: ["password"],
    http: { method: "POST", path: "/session" },
    async handle({ user, password }, visit) {
      const { response, peer, security } = visit;
      const identity = await identify({ user: user || undefined, password }, response, peer, security);
      forgetTicket(visit);
      setTicket(response, identity && security.keptLogins.keep(identity, peer));
      return describe(callerAs(identity, peer, security), visit);
    },
  }),

  route({
    name: "session.delete",
    summary: "log out",
    input: z.strictObject({}),
    output: z.object({}),
    http: { method: "DELETE", path: "/session" },
    async handle(_input, visit) {
      forgetTicket(visit);
      setTicket(visit.response, undefined);
      return {};
    },
  }),

  route({
    name: "session.permissions",
    summary: "say what the caller may do with a destination",
    input: input({ destination: resource }),
    output: z.object({ actions: z.array(z.enum(ACTIONS)) }),
    http: { method: "GET", path: "/session/permissions" },
    async handle({ destination, vhost }, { response, peer, security, core }) {
      const access = (await callerOf(response, peer, security)).accessTo(vhost);
      const actions = ACTIONS.filter((action) => access.allows(action, destination));
      // A caller with no rights there does not learn whether the virtual host exists.
      if (actions.length > 0) core.virtualHost(vhost);
      return { actions };
    },
  }),
];
