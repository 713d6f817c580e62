// Which settings a running broker takes. One that is in neither list waits for a restart, and the plan says so.
import { isDeepStrictEqual } from "node:util";
import type { Settings } from "../schema.ts";

type Listener = Settings["listen"][number];

/** These name no code, file or other machine, so they may come through the API. */
const FROM_ANY_SOURCE = [
  "allowAnonymous",
  "users",
  "permissions",
  "autoCreate",
  "queues",
  "topics",
  "exchanges",
  "bindings",
] as const satisfies (keyof Settings)[];

/** These change only for whoever started the broker: through its own file, or `reconfigure`. */
const FROM_OWNER = [
  "authentication",
  "audit",
  "bridges",
  "network",
  "plugins",
  "routes",
  "schemas",
] as const satisfies (keyof Settings)[];

export function applicableFromApi(inForce: Settings, wanted: Settings): Settings {
  return {
    ...inForce,
    ...pick(wanted, FROM_ANY_SOURCE),
    limits: { ...inForce.limits, perUser: wanted.limits.perUser },
    vhosts: virtualHosts(inForce, wanted, inForce),
  };
}

/** One that is left out stays, with its clients. Routes name files and other machines, and so are the owner's. */
function virtualHosts(inForce: Settings, wanted: Settings, routesFrom: Settings): Settings["vhosts"] {
  if ((inForce.vhosts ?? wanted.vhosts) === undefined) return undefined;
  const hosts = Object.entries({ ...inForce.vhosts, ...wanted.vhosts }).map(([name, { routes: _, ...host }]) => {
    const routes = routesFrom.vhosts?.[name]?.routes;
    return [name, routes === undefined ? host : { ...host, routes }];
  });
  return Object.fromEntries(hosts);
}

export function applicableFromOwner(inForce: Settings, wanted: Settings): Settings {
  const listen = inForce.listen.map((open, index) => {
    const renewed = wanted.listen[index];
    return renewed !== undefined && isDeepStrictEqual(socketOf(open), socketOf(renewed)) ? renewed : open;
  });
  return {
    ...applicableFromApi(inForce, wanted),
    ...pick(wanted, FROM_OWNER),
    listen,
    vhosts: virtualHosts(inForce, wanted, wanted),
  };
}

/** All of a listener but what is within `tls`, which can be renewed. */
function socketOf({ tls, ...socket }: Listener) {
  return { ...socket, hasTls: tls !== undefined };
}

function pick<Key extends keyof Settings>(settings: Settings, keys: readonly Key[]): Pick<Settings, Key> {
  return Object.fromEntries(keys.map((key) => [key, settings[key]])) as Pick<Settings, Key>;
}
