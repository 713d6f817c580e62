import * as z from "zod";
import type { UserSettings } from "../../config/security-schema.ts";
import { DEFAULT_VHOST } from "../../core/core.ts";
import { BrokerError, quote } from "../../message/errors.ts";
import { MAX_USER_NAME_BYTES } from "../../security/login-source.ts";
import { findGrant } from "../../security/permissions.ts";
import type { Security } from "../../security/security.ts";
import { listOf, page, paging, text, wholeNumber } from "../fields.ts";
import { type Call, operation } from "../operation.ts";
import { pageBy } from "../pages.ts";

const MAX_PASSWORD_LENGTH = 1024;
const MAX_GROUPS = 1000;

const name = text
  .refine(
    (written) => Buffer.byteLength(written) <= MAX_USER_NAME_BYTES,
    `must have at most ${MAX_USER_NAME_BYTES} bytes`,
  )
  .describe("the user's name");

const limit = (max: number) =>
  z.union([z.literal("unlimited"), wholeNumber(1, max)], `must be unlimited, or a whole number from 1 to ${max}`);

const settings = z.strictObject({
  name,
  password: text.max(MAX_PASSWORD_LENGTH, `must be at most ${MAX_PASSWORD_LENGTH} characters long`).optional(),
  groups: listOf(text.max(255, "is too long"), MAX_GROUPS).optional().describe("its groups, with commas between them"),
  connections: limit(10_000_000).optional().describe("how many connections it may have at once"),
  sendRate: limit(100_000_000).optional().describe("how many messages a second it may send"),
});

const shownLimit = z
  .union([z.int(), z.literal("unlimited")])
  .nullable()
  .describe("null where limits.perUser applies");

const user = z.object({
  name: z.string(),
  groups: z.array(z.string()),
  hasPassword: z.boolean(),
  configured: z.boolean().describe("whether it is in the configuration, and so can be changed only there"),
  connections: shownLimit,
  sendRate: shownLimit,
});

function describe(
  { users }: Security,
  name: string,
  { password, groups, limits }: UserSettings,
): z.output<typeof user> {
  const { connections = null, sendRate = null } = limits ?? {};
  const configured = users.isConfigured(name);
  return { name, groups: [...groups], hasPassword: password !== undefined, configured, connections, sendRate };
}

function existing({ users }: Security, name: string): UserSettings {
  const found = users.find(name);
  if (found === undefined) throw new BrokerError("NOT_FOUND", `There is no user named ${quote(name)}.`);
  return found;
}

function changeable(security: Security, name: string): UserSettings {
  if (!security.users.isConfigured(name)) return existing(security, name);
  throw new BrokerError("IN_USE", `The user ${quote(name)} is in the configuration file. Change it there.`);
}

/** Nobody may lock themselves out: the first user ends anonymous management, and a manager could drop its own right. */
function checkStaysManageable({ security, access }: Call, name: string, changed: UserSettings | undefined): void {
  const { principal } = access;
  const isFirst = !security.checksLogins;
  if (!isFirst && principal?.name !== name) return;
  const subject = {
    user: name,
    groups: [...(principal?.groups ?? []), ...(changed?.groups ?? [])],
    clientId: undefined,
  };
  const grants = security.rules.permissions.get(DEFAULT_VHOST)?.grantsOf(subject) ?? [];
  const canLogIn = changed?.password !== undefined || (!isFirst && principal?.source !== "users");
  if (
    canLogIn &&
    (findGrant(grants, "manage", "everything") || security.rules.plugins.some(({ authorize }) => authorize))
  )
    return;
  const rule = '{ group: admins, allow: manage, on: "#" }';
  const cause = isFirst
    ? `Once there is a user, only users can manage, so the first needs a password and a permission such as ${rule}.`
    : "That would end your own right to manage. Have another user do it.";
  throw new BrokerError("IN_USE", cause);
}

async function save(call: Call, given: z.output<typeof settings>, current: () => UserSettings) {
  const { security } = call;
  const { name, groups, connections, sendRate } = given;
  const password = given.password && (await security.passwords.hash(given.password));
  // Looked up only now, since another request may have changed it while the password was being hashed.
  const before = current();
  const changed = {
    password: password ?? before.password,
    groups: groups ?? before.groups,
    limits: { connections: connections ?? before.limits?.connections, sendRate: sendRate ?? before.limits?.sendRate },
  };
  checkStaysManageable(call, name, changed);
  security.users.store(name, changed);
  security.refresh();
  return describe(security, name, changed);
}

/** A password is never a flag, which other users of the machine could see. */
async function withPassword({ setPassword, ...typed }: Record<string, unknown>, isAsked: boolean) {
  const { readPassword } = await import("../../system/read-password.ts");
  return isAsked || setPassword ? { ...typed, password: await readPassword() } : typed;
}

export const userOperations = [
  operation({
    name: "users.list",
    summary: "list the users, by name",
    permission: "broker",
    changes: false,
    input: z.strictObject(paging(z.string())),
    output: page(user),
    http: { method: "GET", path: "/users" },
    cli: { command: ["users", "list"], columns: Object.keys(user.shape) },
    handle: ({ cursor = "", limit }, { security, slices }) =>
      pageBy(security.users.all(), slices, {
        after: cursor,
        limit,
        keyOf: ([name]) => name,
        describe: (named) => describe(security, ...named),
      }),
  }),

  operation({
    name: "users.inspect",
    summary: "show a user's groups and limits",
    permission: "broker",
    changes: false,
    input: z.strictObject({ name }),
    output: user,
    http: { method: "GET", path: "/users/{name}" },
    cli: { command: ["users", "inspect"] },
    handle: ({ name }, { security }) => describe(security, name, existing(security, name)),
  }),

  operation({
    name: "users.create",
    summary: "add a user",
    permission: "broker",
    changes: true,
    takesJson: true,
    secretFields: ["password"],
    input: settings,
    output: user,
    http: { method: "POST", path: "/users/{name}" },
    cli: {
      command: ["users", "create"],
      gathered: ["password"],
      switches: { "--no-password": "ask for none: the user logs in some other way" },
      gather: ({ password, ...typed }) => withPassword(typed, password !== false),
      report: ({ name }) => `Created user ${quote(name)}.`,
    },
    handle: (given, call) =>
      save(call, given, () => {
        if (call.security.users.find(given.name) === undefined) return { groups: [] };
        throw new BrokerError("IN_USE", `There is already a user named ${quote(given.name)}.`);
      }),
  }),

  operation({
    name: "users.change",
    summary: "change a user's password, groups or limits, on live connections too",
    permission: "broker",
    changes: true,
    takesJson: true,
    secretFields: ["password"],
    input: settings,
    output: user,
    http: { method: "PATCH", path: "/users/{name}" },
    cli: {
      command: ["users", "change"],
      gathered: ["password"],
      switches: { "--set-password": "ask for a new password, or read it from standard input" },
      gather: (typed) => withPassword(typed, false),
      report: ({ name }) => `Changed user ${quote(name)}.`,
    },
    handle: (given, call) => save(call, given, () => changeable(call.security, given.name)),
  }),

  operation({
    name: "users.delete",
    summary: "delete a user, and close its connections",
    permission: "broker",
    changes: true,
    input: z.strictObject({ name }),
    output: z.object({ name: z.string() }),
    http: { method: "DELETE", path: "/users/{name}" },
    cli: { command: ["users", "delete"], report: ({ name }) => `Deleted user ${quote(name)}.` },
    handle({ name }, call) {
      changeable(call.security, name);
      checkStaysManageable(call, name, undefined);
      call.security.users.store(name, undefined);
      call.security.refresh();
      return { name };
    },
  }),
];
