import {
  type Client,
  type Entry,
  type Filter,
  FilterParser,
  InvalidCredentialsError,
  InvalidDNSyntaxError,
} from "ldapts";
import type { LdapSettings } from "../../config/login-schema.ts";
import { LoginRefused, type Vouched } from "../login-source.ts";
import { fillDn, fillFilter, firstValueOf } from "./ldap-names.ts";

const GROUP_FILTER = "(|(member={dn})(uniqueMember={dn})(memberUid={user}))";

/** What is asked of a directory for one login. */
export async function lookUp(
  client: Client,
  settings: LdapSettings,
  user: string,
  password: string,
): Promise<Vouched | undefined> {
  const entry = await logIn(client, settings, user, password);
  if (entry === undefined) return undefined;
  // Directories ignore case and spare spaces, and one person must not become several users.
  const [name] = valuesOf(entry, settings.userAttribute);
  if (name === undefined)
    throw new Error(`The entry ${entry.dn} shows no ${settings.userAttribute}. See userAttribute.`);
  return { name, groups: await groupsOf(client, settings, entry, name) };
}

async function logIn(
  client: Client,
  settings: LdapSettings,
  user: string,
  password: string,
): Promise<Entry | undefined> {
  if (settings.userDn === undefined) {
    await bindSearcher(client, settings);
    const entry = await findUser(client, settings, user);
    if (entry === undefined || (await binds(client, entry.dn, password))) return entry;
    throw new LoginRefused("the password is wrong");
  }
  // The directory does not say whether it was the name or the password that was wrong.
  const dn = fillDn(settings.userDn, user);
  if (!(await binds(client, dn, password))) return undefined;
  await bindSearcher(client, settings);
  return findUser(client, settings, user, dn);
}

async function binds(client: Client, dn: string, password: string): Promise<boolean> {
  try {
    await client.bind(dn, password);
    return true;
  } catch (error) {
    if (error instanceof InvalidCredentialsError || error instanceof InvalidDNSyntaxError) return false;
    throw error;
  }
}

async function bindSearcher(client: Client, { bindDn, bindPassword = "" }: LdapSettings): Promise<void> {
  if (bindDn === undefined || (await binds(client, bindDn, bindPassword))) return;
  throw new Error("The directory refused bindDn and bindPassword.");
}

async function findUser(client: Client, settings: LdapSettings, user: string, dn = ""): Promise<Entry | undefined> {
  const { userBase, userAttribute, userFilter = `(${userAttribute}={user})` } = settings;
  const attributes = [userAttribute, "memberOf"];
  const { searchEntries } = await (userBase === undefined
    ? client.search(dn, { scope: "base", attributes })
    : client.search(userBase, { filter: filterFrom("userFilter", userFilter, { user }), attributes, sizeLimit: 2 }));
  if (searchEntries.length > 1) throw new LoginRefused("several entries of the directory have that name");
  return searchEntries[0];
}

async function groupsOf(client: Client, settings: LdapSettings, entry: Entry, user: string): Promise<string[]> {
  const { groupBase, groupFilter = GROUP_FILTER } = settings;
  if (groupBase === undefined) return valuesOf(entry, "memberOf").map(firstValueOf);
  await bindSearcher(client, settings);
  const filter = filterFrom("groupFilter", groupFilter, { user, dn: entry.dn });
  // RFC 4511, 4.5.1.8: this asks for no attributes.
  const { searchEntries } = await client.search(groupBase, { filter, attributes: ["1.1"] });
  return searchEntries.map(({ dn }) => firstValueOf(dn));
}

function filterFrom(setting: string, template: string, values: Record<string, string>): Filter {
  try {
    return FilterParser.parseString(fillFilter(template, values));
  } catch {
    // The parser's complaint would quote the name, which may be a misplaced password.
    throw new Error(`The setting authentication.ldap.${setting} is not a valid filter.`);
  }
}

function valuesOf(entry: Entry, attribute: string): string[] {
  const found = Object.entries(entry).find(([name]) => name.toLowerCase() === attribute.toLowerCase());
  return [found?.[1] ?? []].flat().map(String);
}
