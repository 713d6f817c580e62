import * as z from "zod";
import { ACTIONS, type Resource } from "../../core/api/access.ts";
import { DEFAULT_VHOST } from "../../core/core.ts";
import { resourceName } from "../../core/session/guard.ts";
import { exchangeDestination } from "../../message/exchange-address.ts";
import { parseDestination } from "../../message/parse-destination.ts";
import { ClientAccess } from "../../security/client-access.ts";
import { count, input, listOf, page, paging, parsed, text, time } from "../fields.ts";
import { type Call, operation } from "../operation.ts";
import { pageBy } from "../pages.ts";

const EXCHANGE_PREFIX = "exchange:";

const rule = z.object({
  rule: count.describe("its place in the configuration's list, from 1"),
  user: z.array(z.string()),
  group: z.array(z.string()),
  allow: z.array(z.string()),
  on: z.array(z.string()),
});

const auditEntry = z.looseObject({ number: count, at: time, event: z.string() });

function parseResource(written: string): Resource {
  if (written === "#") return "everything";
  const isExchange = written.startsWith(EXCHANGE_PREFIX);
  return isExchange ? exchangeDestination(written.slice(EXCHANGE_PREFIX.length), "") : parseDestination(written);
}

export const resource = parsed(parseResource).describe("such as queue:orders, topic:prices.# or exchange:logs");

function rulesOf({ security, host }: Call): z.output<typeof rule>[] {
  const { settings } = security.rules;
  const { permissions = [] } =
    (host.context.vhost === DEFAULT_VHOST ? settings : settings.vhosts?.[host.context.vhost]) ?? {};
  return permissions.map(({ user = [], group = [], allow, on }, index) => ({
    rule: index + 1,
    user: [...user],
    group: [...group],
    allow: [...allow],
    on: [...on],
  }));
}

export const permissionOperations = [
  operation({
    name: "permissions.list",
    summary: "list the rules in force",
    permission: "vhost",
    changes: false,
    input: input(paging(count)),
    output: page(rule),
    http: { method: "GET", path: "/permissions" },
    cli: { command: ["permissions", "list"], columns: Object.keys(rule.shape) },
    handle: ({ cursor = 0, limit }, call) =>
      pageBy(rulesOf(call), call.slices, { after: cursor, limit, keyOf: ({ rule }) => rule, describe: (each) => each }),
  }),

  operation({
    name: "permissions.check",
    summary: "say whether a user may do something, and by which rule",
    permission: "vhost",
    changes: false,
    input: input({
      user: text.describe("the user's name"),
      action: z.enum(ACTIONS, `must be one of ${ACTIONS.join(", ")}`).describe(ACTIONS.join(", ")),
      destination: resource,
      groups: listOf(text, 1000).optional().describe("the groups that would come with the login, as from LDAP"),
      clientId: text.optional().describe("the client id that it would give"),
    }),
    output: z.object({
      user: z.string(),
      action: z.string(),
      destination: z.string(),
      allowed: z.boolean(),
      rule: count.nullable().describe("the rule that allows it; null if none does, or none is needed"),
    }),
    http: { method: "GET", path: "/permissions/{user}/{action}/{destination}" },
    cli: {
      command: ["permissions", "check"],
      format: ({ allowed, rule }) => (allowed ? `Allowed${rule === null ? "" : ` by rule ${rule}`}.` : "Refused."),
    },
    handle({ user, action, destination, groups = [], clientId }, { security, host }) {
      const principal = { name: user, groups, source: "users" };
      const client = { principal, clientId, vhost: host.context.vhost, protocol: "none", remoteAddress: "none" };
      const access = new ClientAccess(security, { ...client, place: "remote" });
      const allowed = access.allows(action, destination);
      const grant = allowed ? access.grantFor(action, destination) : undefined;
      return { user, action, destination: resourceName(destination), allowed, rule: grant ? grant.index + 1 : null };
    },
  }),

  operation({
    name: "audit.list",
    summary: "list the latest thousand admin actions and refusals, oldest first",
    permission: "broker",
    changes: false,
    input: z.strictObject(paging(count)),
    output: page(auditEntry),
    http: { method: "GET", path: "/audit" },
    cli: {
      command: ["audit", "list"],
      columns: ["at", "event", "user", "client", "operation", "input", "attempt", "reason"],
    },
    handle: ({ cursor = 0, limit }, { security, slices }) =>
      pageBy(security.audit.recent(), slices, {
        after: cursor,
        limit,
        keyOf: ({ number }) => number,
        describe: (entry) => entry,
      }),
  }),
];
