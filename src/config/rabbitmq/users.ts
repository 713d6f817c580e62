import { quote } from "../../message/errors.ts";
import { formatRabbitHash } from "../../security/password-format.ts";
import type { BrokerConfig } from "../schema.ts";
import type { Definitions } from "./definitions.ts";
import type { Omissions } from "./omissions.ts";

type User = Definitions["users"][number];
type Users = NonNullable<BrokerConfig["users"]>;

const MAX_CONNECTIONS = 10_000_000;

export function importUsers(users: readonly User[], omissions: Omissions): Users {
  const imported = new Map<string, Users[string]>();
  for (const user of users) {
    const note = (cause: string): void => omissions.note(`user ${quote(user.name)}`, cause);
    const { "max-connections": connections, ...otherLimits } = user.limits;
    if (user.name === "guest") {
      note(
        "Left out, since RabbitMQ lets guest in only from its own machine, and here any user may come from anywhere",
      );
    } else if (connections === 0 || ["", "__proto__", "<<"].includes(user.name)) {
      note("Left out, since the user may have no connections, or has a name that a configuration cannot hold");
    } else {
      const isLimited = connections !== undefined && connections > 0;
      const limits = isLimited ? { connections: Math.min(connections, MAX_CONNECTIONS) } : undefined;
      imported.set(user.name, { password: passwordOf(user, note), limits });
      for (const limit of Object.keys(otherLimits)) note(`There is no limit like ${quote(limit)}`);
      for (const tag of user.tags) if (tag !== "administrator") note(`The tag ${quote(tag)} gives nothing here`);
    }
  }
  return Object.fromEntries(imported);
}

function passwordOf({ password, password_hash: hash, hashing_algorithm }: User, note: (cause: string) => void) {
  const algorithm = hashing_algorithm?.replace("rabbit_password_hashing_", "").toLowerCase();
  const carried = hash ? formatRabbitHash(hash, algorithm) : password;
  // One that starts with $ could be taken for a hash.
  if (carried && (hash || !carried.startsWith("$"))) return carried;
  note("Cannot log in until given a password, since only SHA-256 and SHA-512 hashes carry over");
  return undefined;
}
