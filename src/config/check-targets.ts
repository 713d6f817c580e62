import { fillTemplate, Policies, type PolicyLookup } from "../core/policy.ts";
import { MAX_FORWARDS } from "../core/routing/planner.ts";
import type { QueueSettings, TopicSettings } from "../core/settings.ts";
import { ANY_LEVELS, Destination, type DestinationKind } from "../message/destination.ts";
import { quote } from "../message/errors.ts";
import { MAX_LEVELS, MAX_NAME_LENGTH, parseDestination } from "../message/parse-destination.ts";
import { type Mistake, mistakeIn, type Path } from "./mistake.ts";

/** One entry under `queues` or `topics`. */
export interface Rule {
  readonly path: Path;
  readonly name: string;
  readonly pattern: Destination;
  readonly settings: QueueSettings & TopicSettings;
}

/** Stands in for a wildcard. */
const SOME_LEVEL = "…";
const REMEDY = "Choose a target that the pattern does not match";

/** Follows example names through a virtual host's rules as the core would, to find messages that would never arrive. */
export function checkTargets(rules: readonly Rule[]): Mistake[] {
  const settingsOf = (kind: DestinationKind) =>
    Object.fromEntries(rules.filter(({ pattern }) => pattern.kind === kind).map((rule) => [rule.name, rule.settings]));
  const forwards = rules.some(({ settings }) => (settings.forwardTo ?? settings.mirror) !== undefined);
  const policies = new Policies(forwards ? { queues: settingsOf("queue"), topics: settingsOf("topic") } : {});
  return rules.flatMap((rule) => [...checkOwnTargets(rule), ...checkForwarding(rule, policies)]);
}

export function* checkOwnTargets({ path, pattern, settings }: Rule): Iterable<Mistake> {
  const origin = exampleOf(pattern, 1);
  for (const key of ["deadLetter", "unroutable"] as const) {
    const template = settings[key];
    if (template === undefined || template === "discard") continue;
    const target = fillTemplate(template, origin);
    if (target.key === origin.key) {
      yield mistakeIn([...path, key], `is the ${origin.kind} itself. Name another destination, or write discard`);
    } else if (target.isTemporary) {
      yield mistakeIn([...path, key], "cannot name a temporary destination");
    }
  }
  if (settings.mirror !== undefined && parseDestination(settings.mirror, "topic").kind !== "topic") {
    yield mistakeIn([...path, "mirror"], "must be a topic. To copy to a queue, use forwardTo with forwardOnly: false");
  }
}

function checkForwarding({ path, pattern, settings }: Rule, policies: Policies): Mistake[] {
  const key = settings.forwardTo?.length ? "forwardTo" : "mirror";
  if (settings[key] === undefined) return [];
  for (const depth of pattern.isPattern ? [1, 0, 2] : [1]) {
    const fault = faultInForwarding(exampleOf(pattern, depth), policies);
    if (fault !== undefined) return [mistakeIn([...path, key], fault)];
  }
  return [];
}

export function faultInForwarding(origin: Destination, policies: PolicyLookup): string | undefined {
  const reached = new Map([[origin.key, origin]]);
  let isKept = false;
  for (const from of reached.values()) {
    const { forwardTo, forwardOnly } = policies.for(from);
    isKept ||= !forwardOnly;
    for (const target of forwardTo.map((template) => fillTemplate(template, from))) {
      if (target.isTemporary) return "cannot lead to a temporary destination";
      if (forwardOnly && from === origin && target.key === origin.key) {
        return `leads from ${quote(origin.key)} to itself. To keep messages here too, write forwardOnly: false`;
      }
      if (!reached.has(target.key)) reached.set(target.key, target);
      if (reached.size > MAX_FORWARDS || isOvergrown(target)) {
        const start = [...reached.keys()].slice(0, 3).map(quote).join(", ");
        return `never ends, or reaches more than ${MAX_FORWARDS} destinations: ${start} and so on. ${REMEDY}`;
      }
    }
  }
  return isKept ? undefined : "goes round in a circle, where no destination keeps the message";
}

function isOvergrown({ levels, name }: Destination): boolean {
  return levels.length > MAX_LEVELS || name.length > MAX_NAME_LENGTH;
}

/** A name that the pattern matches, with `depth` levels for each `#`. */
function exampleOf({ kind, levels }: Destination, depth: number): Destination {
  const filled = levels.flatMap((level) => {
    if (typeof level === "string") return level;
    return level === ANY_LEVELS ? Array<string>(depth).fill(SOME_LEVEL) : SOME_LEVEL;
  });
  return new Destination(kind, filled.length > 0 ? filled : [SOME_LEVEL]);
}
