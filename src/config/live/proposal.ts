import { isDeepStrictEqual } from "node:util";
import { checkConfig } from "../check-config.ts";
import { checkHosts } from "../check-hosts.ts";
import { type Mistake, mistakeIn, refusal } from "../mistake.ts";
import type { BrokerConfig, Settings } from "../schema.ts";
import { HIDDEN, secretsIn } from "../secrets.ts";
import { applicableFromApi, applicableFromOwner } from "./applicable.ts";
import { changesBetween } from "./changes.ts";
import type { Origin, Source } from "./live-config.ts";
import type { Change } from "./plan.ts";

/** Checks a new configuration, and gives as much of it as can be put in force now, and all that it would change. */
export function propose(
  inForce: Settings,
  config: unknown,
  source: Source,
  origin: Origin | undefined,
): { next: Settings; changes: Change[] } {
  const written = checkConfig(config);
  const wanted = origin === undefined ? written : checkConfig(origin.withFlags(config as BrokerConfig));
  const ofOwner = applicableFromOwner(inForce, wanted);
  const next = source === "owner" ? ofOwner : applicableFromApi(inForce, wanted);
  // What is applied must fit what is held back: a queue may name a schema that is not loaded yet.
  const holdsBack = !isDeepStrictEqual([next.schemas, next.vhosts], [wanted.schemas, wanted.vhosts]);
  const mistakes = [...hiddenSecretsIn(wanted), ...(holdsBack ? checkHosts(next) : [])];
  if (mistakes.length > 0) throw refusal(mistakes.map(({ message }) => message));

  const changes = [
    ...changesBetween(inForce, next, "now"),
    ...changesBetween(next, ofOwner, "reload"),
    ...changesBetween(ofOwner, wanted, "restart"),
  ];
  return { next, changes };
}

/** What `config show` printed must not come back as everybody's password. */
function* hiddenSecretsIn(settings: Settings): Iterable<Mistake> {
  for (const [path, secret] of secretsIn(settings)) {
    if (secret === HIDDEN) yield mistakeIn(path, `is ${HIDDEN}, as config show prints it. Put the secret in its place`);
  }
}
