import type * as z from "zod";
import { faultInIssuerUrl } from "../security/sources/issuer-url.ts";
import { checkedBy, choice, duration, flag, list, oneOrMore, section, text, whole } from "./fields.ts";

const SECRET_ALGORITHMS = ["HS256", "HS384", "HS512"] as const;
export const KEY_ALGORITHMS = [
  "RS256",
  "RS384",
  "RS512",
  "PS256",
  "PS384",
  "PS512",
  "ES256",
  "ES384",
  "ES512",
  "EdDSA",
] as const;
/** RFC 7518, 3.2. Anyone who has seen a token can guess at the secret as fast as they like. */
const MIN_SECRET_BYTES = 32;

export const certificateSettings = section({
  userFrom: choice(["commonName", "subject", "dns", "email", "uri"])
    .default("commonName")
    .describe("The part of a client's certificate that names its user. The last three are alternative names."),
});

const secret = text.refine(
  (written) => Buffer.byteLength(written) >= MIN_SECRET_BYTES,
  `must have at least ${MIN_SECRET_BYTES} bytes`,
);

export const jwtSettings = section({
  issuer: text.describe("What a token's `iss` must be. With none of the next three, keys are found by OIDC discovery."),
  secret: secret
    .optional()
    .meta({ secret: true, values: "text", byDefault: "none", description: "What tokens are signed with." }),
  publicKey: text
    .optional()
    .meta({ byDefault: "none", description: "A PEM file with the issuer's key or certificate." }),
  jwksUrl: checkedBy(faultInIssuerUrl)
    .optional()
    .meta({ values: "text", byDefault: "none", description: "Where the issuer publishes its keys." }),
  audience: oneOrMore(text, "a name, or a list of names").describe("A token's `aud` must have one of these."),
  algorithms: list(choice([...SECRET_ALGORITHMS, ...KEY_ALGORITHMS]))
    .refine((names) => names.length > 0, "must name an algorithm")
    .optional()
    .meta({ byDefault: "with `secret`, `HS256`; otherwise all but `HS…`", description: "How a token may be signed." }),
  userClaim: text.default("sub").describe("The claim that names the user."),
  groupsClaim: text
    .default("groups")
    .describe("The claim that lists groups. Dots lead inwards, as in `realm_access.roles`."),
}).superRefine(({ issuer, secret, publicKey, jwksUrl, algorithms = [] }, context) => {
  const complain = (message: string, ...path: string[]): void => context.addIssue({ code: "custom", message, path });
  const keyCount = [secret, publicKey, jwksUrl].filter((key) => key !== undefined).length;
  if (keyCount > 1) complain("may have only one of secret, publicKey and jwksUrl");
  const fault = keyCount === 0 && faultInIssuerUrl(issuer);
  if (fault) complain(`${fault}, unless there is a secret, publicKey or jwksUrl`, "issuer");
  const misfit = algorithms.find((name) => name.startsWith("HS") === (secret === undefined));
  if (misfit)
    complain(`has ${misfit}, which needs ${secret === undefined ? "a secret" : "a public key"}`, "algorithms");
});

function faultInDirectoryUrl(written: string): string | undefined {
  const isSound = /^ldaps?:\/\/[^/@?#]+\/?$/.test(written) && URL.canParse(written);
  return isSound ? undefined : "must be ldap://host:port or ldaps://host:port, with no login or path";
}

function faultInTemplate(written: string): string | undefined {
  const isSound = written.includes("{user}") && /[=@\\]/.test(written);
  return isSound ? undefined : 'must be a name with {user} in it, such as "uid={user},ou=people,dc=example,dc=com"';
}

function filterWith(placeholders: readonly string[]) {
  const faultIn = (written: string): string | undefined => {
    const isSound = /^\(.*\)$/s.test(written) && placeholders.some((placeholder) => written.includes(placeholder));
    return isSound ? undefined : `must be a filter in parentheses, with ${placeholders.join(" or ")} in it`;
  };
  return checkedBy(faultIn).meta({ values: "text" });
}

export const ldapSettings = section({
  url: checkedBy(faultInDirectoryUrl).meta({
    values: "text",
    description: "The directory: `ldap://…` or `ldaps://…`.",
  }),
  startTls: flag.default(false).describe("Turns an `ldap://` connection into TLS before anything is sent."),
  ca: text.optional().meta({
    byDefault: "those that Node trusts",
    description: "A PEM file with the authorities that sign its certificate.",
  }),
  bindDn: text.optional().meta({ byDefault: "none", description: "The account that searches." }),
  bindPassword: text.optional().meta({ secret: true, byDefault: "none", description: "That account's password." }),
  userBase: text.optional().meta({ byDefault: "none", description: "Where users are searched for." }),
  userFilter: filterWith(["{user}"])
    .optional()
    .meta({ byDefault: "`userAttribute` equals `{user}`", description: "What finds a user there." }),
  userDn: checkedBy(faultInTemplate).optional().meta({
    values: "text",
    byDefault: "none",
    description: "What to bind as, with `{user}` in it, in place of searching first.",
  }),
  userAttribute: text.default("uid").describe("The attribute that has the user's name, as the broker is to know it."),
  groupBase: text
    .optional()
    .meta({ byDefault: "the user's `memberOf`", description: "Where groups are searched for." }),
  groupFilter: filterWith(["{dn}", "{user}"]).optional().meta({
    byDefault: "by `member`, `uniqueMember` or `memberUid`",
    description: "What finds a user's groups there, with `{dn}` or `{user}` in it.",
  }),
  timeout: duration({ min: "100ms", max: "20s" })
    .prefault("5s")
    .describe("How long the directory may take over one login."),
  connections: whole({ min: 1, max: 32 }).default(8).describe("How many logins are checked at once."),
  cache: duration({ min: "0ms", max: "1h" }).prefault("30s").describe("How long a login that was right is remembered."),
}).superRefine((ldap, context) => {
  const complain = (message: string, ...path: string[]): void => context.addIssue({ code: "custom", message, path });
  const needs = (name: keyof typeof ldap, other: keyof typeof ldap): void => {
    if (ldap[name] !== undefined && ldap[other] === undefined) complain(`needs ${other} beside it`, name);
  };
  needs("bindDn", "bindPassword");
  needs("bindPassword", "bindDn");
  needs("userFilter", "userBase");
  needs("groupFilter", "groupBase");
  if (ldap.userBase === undefined && ldap.userDn === undefined) complain("needs userBase or userDn");
  if (ldap.userDn?.includes("=") === false) needs("userDn", "userBase");
  const isSecure = ldap.url.startsWith("ldaps:");
  if (isSecure && ldap.startTls) complain("is for ldap:// only; ldaps:// uses TLS from the start", "startTls");
  if (!isSecure && !ldap.startTls && ldap.ca !== undefined) complain("needs ldaps:// or startTls: true", "ca");
});

export type CertificateSettings = z.output<typeof certificateSettings>;
export type JwtSettings = z.output<typeof jwtSettings>;
export type LdapSettings = z.output<typeof ldapSettings>;
