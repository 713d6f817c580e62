import * as z from "zod";
import { ACTIONS } from "../core/api/access.ts";
import { BrokerError } from "../message/errors.ts";
import { faultInPassword } from "../security/password-format.ts";
import { parseScope } from "../security/permissions.ts";
import type { Plugin } from "../security/plugin.ts";
import { attempt, checkedBy, choice, list, named, oneOrMore, orEmpty, orWord, section, text, whole } from "./fields.ts";
import { certificateSettings, jwtSettings, ldapSettings } from "./login-schema.ts";

export const LOGIN_SOURCES = ["plugins", "certificate", "jwt", "users", "ldap"] as const;

function faultInScope(written: string): string | undefined {
  const scope = attempt(() => parseScope(written));
  return scope instanceof BrokerError ? `is not usable. ${scope.message}` : undefined;
}

const names = oneOrMore(text, "a name, or a list of names");

const permission = section({
  user: names.optional().meta({ byDefault: "with no `group`, every user", description: "Whom it is for." }),
  group: names
    .optional()
    .meta({ byDefault: "none", description: "Whose members it is for. A client with no login is in `anonymous`." }),
  allow: oneOrMore(choice(ACTIONS), "one or more of `send`, `receive`, `browse`, `create` and `manage`").describe(
    "What they may do.",
  ),
  on: oneOrMore(checkedBy(faultInScope), "a pattern, or a list of patterns").describe(
    'Where: `queue:`, `topic:` or `exchange:` and a pattern, which may hold `{user}` and `{clientId}`; or `"#"` for everything.',
  ),
});

export const permissions = list(permission).optional().meta({
  byDefault: "none",
  description: "Once there are users, anything that no rule here allows is refused.",
});

export function userLimits(byDefault: string) {
  return section({
    connections: orWord(whole({ min: 1, max: 10_000_000 }), "unlimited")
      .optional()
      .meta({ byDefault, description: "How many connections one user may have at once." }),
    sendRate: orWord(whole({ min: 1, max: 100_000_000 }), "unlimited")
      .optional()
      .meta({ byDefault, description: "How many messages a second one user may send. Further sends wait." }),
  });
}

export const userSettings = section({
  password: checkedBy(faultInPassword).optional().meta({
    values: "text",
    byDefault: "none",
    secret: true,
    description: "Itself, or a hash from `posthorn hash-password`. Without one, the user logs in some other way.",
  }),
  groups: list(text).default([]).meta({ byDefault: "none", description: "Added to any that come with the login." }),
  limits: orEmpty(userLimits("`limits.perUser`")).optional(),
});

const authentication = section({
  order: list(choice(LOGIN_SOURCES))
    .refine((sources) => sources.length > 0, "must name a source")
    .optional()
    .meta({
      byDefault: "those that are set up, in the order shown",
      description: "Where logins are checked. The first source that knows the user decides.",
    }),
  certificate: orEmpty(certificateSettings).optional(),
  jwt: jwtSettings.optional(),
  ldap: ldapSettings.optional(),
});

const audit = section({
  file: text
    .optional()
    .meta({ byDefault: "the broker's log", description: "Where admin actions and refusals go, as lines of JSON." }),
});

const plugin = z
  .custom<string | Plugin>(
    (value) => (typeof value === "string" ? value !== "" : typeof value === "object" && value !== null),
    "must be a module's path or name",
  )
  .meta({ type: "string", values: "modules" });

export const securitySettings = {
  users: orEmpty(named(userSettings))
    .optional()
    .meta({ byDefault: "none", description: "Users by name. With any, a client must log in." }),
  authentication: orEmpty(authentication).prefault({}),
  audit: orEmpty(audit).prefault({}),
  plugins: list(plugin).default([]).meta({
    byDefault: "none",
    description: "Paths or package names; for `startBroker`, also the objects themselves.",
  }),
};

export type UserSettings = z.output<typeof userSettings>;
export type PermissionSettings = z.output<typeof permission>;
export type SourceName = (typeof LOGIN_SOURCES)[number];
