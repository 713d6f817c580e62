import { Filter } from "ldapts";

/** In one pass, so that a value is never taken for a placeholder. */
export function fillFilter(template: string, values: Readonly<Record<string, string>>): string {
  return template.replace(/\{(user|dn)\}/g, (whole, name: string) => Filter.escape(values[name] ?? whole));
}

/** RFC 4514, 2.4. ldapts escapes in the quoted form of an older standard, and lets NUL through. */
export function fillDn(template: string, user: string): string {
  const inHex = (character: string): string => `\\${Buffer.from(character).toString("hex")}`;
  return template.replaceAll("{user}", () => user.replace(/["#+,;<=>\\\0]|^ | $/g, inHex));
}

/** `sales` for `cn=sales,ou=groups,dc=example`. */
export function firstValueOf(dn: string): string {
  const [, value = ""] = /^[^=]*=((?:\\.|[^\\,+])*)/s.exec(dn) ?? [];
  return value.replace(/((?:\\[\da-f]{2})+)|\\(.)/gis, (_, hex: string | undefined, literal: string) =>
    hex === undefined ? literal : Buffer.from(hex.replaceAll("\\", ""), "hex").toString(),
  );
}
