import { stringify } from "yaml";
import { DEFAULT_VHOST } from "../../core/core.ts";
import { quote } from "../../message/errors.ts";
import { faultInHostName } from "../check-hosts.ts";
import { parseConfig } from "../file/parse-config.ts";
import { MAX_FILE_BYTES } from "../file/read-config.ts";
import { type Definitions, parseDefinitions, SECTIONS } from "./definitions.ts";
import { Omissions } from "./omissions.ts";
import { type ImportedRule, PermissionImport } from "./permissions.ts";
import { importQueues, rankPolicies } from "./queues.ts";
import { importBindings, importExchanges, unlessEmpty } from "./topology.ts";
import { importUsers } from "./users.ts";

/** These say what wrote the file. */
const ABOUT_THE_FILE = /version$|^product_|^description$|^metadata$|^rabbitmq_definition_format$|^original_/;
const ABOUT_THE_CLUSTER = ["internal_cluster_id", "cluster_name"];

/** A configuration file made of RabbitMQ's definitions, and lines that tell what is not in it. */
export function importDefinitions(text: string, file: string): { yaml: string; omissions: string[] } {
  const definitions = parseDefinitions(text, file);
  const omissions = new Omissions();
  const users = importUsers(definitions.users, omissions);
  const hosts = new Map<string, object>();
  for (const vhost of hostNamesIn(definitions)) {
    const isUsable = vhost === DEFAULT_VHOST || (vhost !== "<<" && faultInHostName(vhost) === undefined);
    if (isUsable) hosts.set(vhost, importHost(definitions, vhost, users, omissions.within(vhost)));
    else omissions.note(`virtual host ${quote(vhost)}`, "Left out, since a configuration cannot have its name");
  }
  noteTheRest(definitions, omissions);

  const { [DEFAULT_VHOST]: defaultHost, ...vhosts } = Object.fromEntries(hosts);
  // Without this, a broker that is left with no users would accept any login.
  const authentication = { order: ["users"] };
  const config = { authentication, users: unlessEmpty(users), ...defaultHost, vhosts: unlessEmpty(vhosts) };
  const yaml = stringify(config, withoutVariables, { lineWidth: 0, aliasDuplicateObjects: false });
  parseConfig(yaml, `The configuration made of ${file}`, {});
  if (unlessEmpty(users) === undefined)
    omissions.note("users", "There are none, so nobody can log in until you add one");
  if (Buffer.byteLength(yaml) > MAX_FILE_BYTES)
    omissions.note("queues", "The result is over 4 MiB. Put patterns in place of");
  return { yaml, omissions: omissions.lines() };
}

function hostNamesIn({ vhosts, queues, exchanges, policies, permissions, bindings }: Definitions): Set<string> {
  const used = [queues, exchanges, policies, permissions, bindings].flatMap((items) => items.map(({ vhost }) => vhost));
  return new Set([DEFAULT_VHOST, ...vhosts.map(({ name }) => name), ...used]);
}

function importHost(definitions: Definitions, vhost: string, users: object, omissions: Omissions): object {
  const own = <Item extends { vhost: string }>(items: Item[]) => items.filter((item) => item.vhost === vhost);
  const policies = rankPolicies(own(definitions.policies));
  const { exchanges, settings } = importExchanges(own(definitions.exchanges), policies, omissions);
  const queues = importQueues(own(definitions.queues), { policies, exchanges, omissions });
  const queueKeys = new Set([...queues.keys()].map((name) => `queue:${name}`));

  const surroundings = {
    queues: own(definitions.queues).map(({ name }) => name),
    exchanges: [...exchanges.values()].filter(({ declaration }) => !declaration.internal).map(({ name }) => name),
    topicPermissions: own(definitions.topic_permissions),
    omissions,
  };
  const administrators = definitions.users.filter(({ tags }) => tags.includes("administrator")).map(({ name }) => name);
  // As in RabbitMQ, a user's later entry replaces an earlier one.
  const byUser = new Map(own(definitions.permissions).map((permission) => [permission.user, permission]));
  const permissions = [...byUser].flatMap(([user, permission]) => {
    if (!Object.hasOwn(users, user)) omissions.note(`permissions of ${quote(user)}`, "Left out with their user");
    else return new PermissionImport(permission, surroundings).rules(administrators.includes(user));
    return [];
  });
  for (const user of vhost === DEFAULT_VHOST ? administrators : []) {
    if (!byUser.has(user))
      omissions.note(`user ${quote(user)}`, "Cannot manage the broker, having no permissions in /");
  }
  if (!permissions.every(mayCreateAnything)) {
    queues.set("#", { ...queues.get("#"), autoCreate: false });
    omissions.note("all queues", "Not made on first use, as STOMP's were, since that would not ask for create");
  }

  return {
    permissions: unlessEmpty(permissions),
    queues: Object.fromEntries(queues),
    exchanges: unlessEmpty(Object.fromEntries(settings)),
    bindings: unlessEmpty(importBindings(own(definitions.bindings), { exchanges, queueKeys }, omissions)),
  };
}

function mayCreateAnything({ on }: ImportedRule): boolean {
  return on.includes("#");
}

function noteTheRest(definitions: Definitions, omissions: Omissions): void {
  for (const { vhost, component, name } of definitions.parameters) {
    omissions.within(vhost).note(`${quote(component)} ${quote(name)}`, "Parameters are not carried over");
  }
  for (const { name } of definitions.global_parameters) {
    if (!ABOUT_THE_CLUSTER.includes(name)) omissions.note(quote(name), "Parameters are not carried over");
  }
  for (const { name, limits } of definitions.vhosts) {
    if (unlessEmpty(Object(limits))) omissions.note(`virtual host ${quote(name)}`, "Its limits are not carried over");
  }
  for (const [section, value] of Object.entries(definitions)) {
    const isEmpty = typeof value === "object" && unlessEmpty(value ?? undefined) === undefined;
    if (SECTIONS.includes(section) || ABOUT_THE_FILE.test(section) || isEmpty) continue;
    omissions.note(quote(section), "This part of the file is not known");
  }
}

/** In a value, `${` would otherwise be read as the start of a variable. */
function withoutVariables(_key: unknown, value: unknown): unknown {
  return typeof value === "string" ? value.replaceAll("${", () => "$${") : value;
}
