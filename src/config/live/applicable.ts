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
  "schemas",
] as const satisfies (keyof Settings)[];

export function applicableFromApi(inForce: Settings, wanted: Settings): Settings {
  return {
    ...inForce,
    ...pick(wanted, FROM_ANY_SOURCE),
    limits: { ...inForce.limits, perUser: wanted.limits.perUser },
    // One that is left out stays, with its clients.
    vhosts: (inForce.vhosts ?? wanted.vhosts) && { ...inForce.vhosts, ...wanted.vhosts },
  };
}

export function applicableFromOwner(inForce: Settings, wanted: Settings): Settings {
  const listen = inForce.listen.map((open, index) => {
    const renewed = wanted.listen[index];
    return renewed !== undefined && isDeepStrictEqual(socketOf(open), socketOf(renewed)) ? renewed : open;
  });
  return { ...applicableFromApi(inForce, wanted), ...pick(wanted, FROM_OWNER), listen };
}

/** All of a listener but what is within `tls`, which can be renewed. */
function socketOf({ tls, ...socket }: Listener) {
  return { ...socket, hasTls: tls !== undefined };
}

function pick<Key extends keyof Settings>(settings: Settings, keys: readonly Key[]): Pick<Settings, Key> {
  return Object.fromEntries(keys.map((key) => [key, settings[key]])) as Pick<Settings, Key>;
}
