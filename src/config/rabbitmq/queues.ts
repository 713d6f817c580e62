import type { Exchange } from "../../core/exchanges/exchange.ts";
import { ANY_LEVELS, Destination, type Level } from "../../message/destination.ts";
import { quote } from "../../message/errors.ts";
import { covers } from "../../security/permissions.ts";
import { faultInPattern } from "../destination-names.ts";
import type { Definitions } from "./definitions.ts";
import { type Expression, readExpression } from "./expression.ts";
import type { Omissions } from "./omissions.ts";
import { type Features, LIMITS, settingsOf, UNSET, type WrittenSettings } from "./queue-settings.ts";

type Queue = Definitions["queues"][number];
export type RabbitPolicy = Definitions["policies"][number] & { readonly expression: Expression };

interface Rule {
  readonly pattern: Destination;
  readonly settings: WrittenSettings;
}

interface Host {
  /** Highest priority first. */
  readonly policies: readonly RabbitPolicy[];
  readonly exchanges: ReadonlyMap<string, Exchange>;
  readonly omissions: Omissions;
}

const APPLY_TO_ANY_QUEUE = ["all", "queues"];

export function rankPolicies(policies: Definitions["policies"]): RabbitPolicy[] {
  const ranked = policies.toSorted((a, b) => b.priority - a.priority);
  return ranked.map((policy) => ({ ...policy, expression: readExpression(policy.pattern) }));
}

/** One policy alone applies in RabbitMQ, while patterns merge. So each rule undoes what wider ones would add. */
export function importQueues(queues: readonly Queue[], host: Host): Map<string, WrittenSettings> {
  const patterns = [...patternRules(host)];
  const imported = new Map<string, WrittenSettings>([["#", { maxDeliveries: "unlimited", deadLetter: "discard" }]]);
  for (const rule of [...patterns, ...queues.flatMap((queue) => queueRule(queue, host) ?? [])]) {
    const wider = patterns.filter((other) => other !== rule && covers(other.pattern.levels, rule.pattern.levels));
    const undone = Object.entries(UNSET).filter(([setting]) => wider.some(({ settings }) => setting in settings));
    const { name } = rule.pattern;
    imported.set(name, { ...(name === "#" && imported.get(name)), ...Object.fromEntries(undone), ...rule.settings });
  }
  return imported;
}

export function queueNamed(name: string): Destination {
  return new Destination("queue", name.split("."));
}

function queueRule(written: Queue, { policies, exchanges, omissions }: Host): Rule | undefined {
  const note = (cause: string): void => omissions.note(`queue ${quote(written.name)}`, cause);
  const queue = queueNamed(written.name);
  const type = written.arguments["x-queue-type"] ?? written.type ?? "classic";
  const refusal = whyLeftOut(written, queue, type);
  if (refusal !== undefined) {
    note(refusal);
    return undefined;
  }
  if (type === "quorum") note("Becomes an ordinary durable queue, which is not replicated");
  const kinds = [...APPLY_TO_ANY_QUEUE, `${type}_queues`];
  const policy = policies.find((each) => kinds.includes(each["apply-to"]) && each.expression.matches(written.name));
  const features = combine(policy?.definition ?? {}, written.arguments);
  return { pattern: queue, settings: settingsOf(features, { queue, exchanges, note }) };
}

function whyLeftOut({ name, durable, auto_delete, arguments: given }: Queue, queue: Destination, type: unknown) {
  if (type === "stream") return "Left out, since there are no streams; a topic with a history can be replayed";
  if (!durable || auto_delete || "x-expires" in given)
    return "Left to its client to declare, since it is not meant to last";
  const isUsable = !/^(?:amq\.|\$|<<$)/.test(name) && faultInPattern("queue", queue.name) === undefined;
  return isUsable ? undefined : "Left to its client to declare, since a configuration cannot have its name";
}

function combine(ofPolicy: Features, given: Features): Features {
  const features = new Map(Object.entries(ofPolicy));
  for (const [argument, value] of Object.entries(given)) {
    const key = argument.replace(/^x-/, "");
    const other = features.get(key);
    const isLower = LIMITS.includes(key) && Number(other) >= 0 && (Number(other) < Number(value) || value === -1);
    features.set(key, isLower ? other : value);
  }
  return Object.fromEntries(features);
}

/** For queues that are made later. A policy gets a pattern only where that cannot take the place of a higher one. */
function* patternRules({ policies, exchanges, omissions }: Host): Iterable<Rule> {
  const forQueues = policies.filter((policy) => !["exchanges", "streams"].includes(policy["apply-to"]));
  const carried: RabbitPolicy[] = [];
  for (const [rank, policy] of forQueues.entries()) {
    const note = (cause: string): void => omissions.note(`policy ${quote(policy.name)}`, cause);
    const { patterns, isExact } = policy.expression;
    const givesWay = (higher: RabbitPolicy): boolean =>
      carried.includes(higher) && higher.expression.patterns.every((own) => patterns.every((low) => !hides(low, own)));
    const fits = isExact && patterns.every(isPrefix) && APPLY_TO_ANY_QUEUE.includes(policy["apply-to"]);
    if (!fits || !forQueues.slice(0, rank).every(givesWay)) {
      note("Applied to the queues in the file alone, since no pattern would choose the same new ones");
      continue;
    }
    carried.push(policy);
    for (const queue of patterns.map((levels) => new Destination("queue", levels))) {
      // A plain name would declare a queue.
      if (!queue.isPattern) note("Applied to the queues in the file alone, since it names single queues");
      else yield { pattern: queue, settings: settingsOf(policy.definition, { queue, exchanges, note }) };
    }
  }
}

/** Two of these either match nothing in common, or one covers the other. */
function isPrefix(levels: readonly Level[]): boolean {
  const isUsable = faultInPattern("queue", new Destination("queue", levels).name) === undefined;
  return isUsable && (levels[0] !== ANY_LEVELS || levels.length === 1);
}

/** Whether a rule for `lower` would be the more specific, and so win where RabbitMQ has it lose. */
function hides(lower: readonly Level[], higher: readonly Level[]): boolean {
  return covers(higher, lower);
}
