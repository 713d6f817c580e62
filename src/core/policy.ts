import { ANY_LEVELS, type Destination, type DestinationKind, type Level, ONE_LEVEL } from "../message/destination.ts";
import { destinationFromKey, parseDestination, parseName } from "../message/parse-destination.ts";
import { PatternTree } from "../message/pattern-tree.ts";
import { DeadLetterQueues } from "./routing/dead-letter-queues.ts";
import { ROUTES_LEVEL } from "./routing/reserved.ts";
import type { AnySettings, HostSettings, WhenFull } from "./settings.ts";

const MINUTE = 60_000;
const UNLIMITED = Number.POSITIVE_INFINITY;
const DEFAULT_HISTORY_BYTES = 1e9;
/** A tuple whose lease has run out just vanishes. */
export const SPACE_LEVEL = "$spaces";
const DISCARD = "discard";
const DEFAULT_DEAD_LETTER = "queue:dlq.{queue}";

/** All that applies to one destination, with the defaults filled in. No limit is `Infinity`. */
export interface Policy {
  readonly autoCreate: boolean;
  readonly maxDeliveries: number;
  readonly redelivery: { readonly delay: number; readonly multiplier: number; readonly max: number };
  readonly deadLetter: string | undefined;
  readonly maxMessages: number;
  readonly maxBytes: number;
  readonly whenFull: WhenFull;
  readonly ttl: number;
  readonly ackTimeout: number;
  readonly exclusive: boolean;
  readonly groupDelivery: "prefetch" | "one-at-a-time";
  readonly dedup: { readonly window: number; readonly maxIds: number };
  readonly lastValueProperty: string | undefined;
  readonly schema: string | undefined;
  /** Templates, the mirror among them. */
  readonly forwardTo: readonly string[];
  readonly forwardOnly: boolean;
  readonly idleTimeout: number;
  readonly retain: number;
  readonly history: { readonly age: number; readonly size: number } | undefined;
  readonly unroutable: string | undefined;
  readonly slowSubscribers: { readonly policy: "spool" | "drop" | "disconnect"; readonly backlog: number };
  readonly subscriptionExpiry: number;
}

/** What gave a destination some of its settings: a rule, or with no pattern the API. */
export interface Source {
  readonly pattern?: Destination;
  readonly settings: AnySettings;
}

interface Rule extends Source {
  readonly index: number;
  readonly pattern: Destination;
}

/** What one destination was given through the API. */
interface Own extends Source {
  readonly resolved: Map<string, Policy>;
}

export type PolicyLookup = Pick<Policies, "for" | "forOwned" | "forComposite">;

/** Works out each destination's policy from the patterns that match it, and then from its own settings. */
export class Policies {
  /** The destinations that the settings name without a wildcard, and those with settings of their own. */
  readonly declared = new Map<string, Destination>();
  /** For the broker's own queues, which no setting touches. */
  readonly internal = withDefaults({}, true);
  /** By key. */
  readonly #own = new Map<string, Own>();
  readonly #configuredKeys = new Set<string>();
  /** By the rules that went into each, so that a hundred thousand queues share a few. */
  readonly #resolved = new Map<string, Policy>();
  #autoCreate = true;
  #rules = { queue: new PatternTree<Rule>(), topic: new PatternTree<Rule>() };
  #deadLetterQueues = new DeadLetterQueues();
  #ruleCount = 0;

  constructor(settings: HostSettings) {
    this.configure(settings);
  }

  /** Replaces the configuration's rules. Whoever keeps a policy has to ask again. */
  configure(settings: HostSettings): void {
    for (const key of this.#configuredKeys) if (!this.#own.has(key)) this.declared.delete(key);
    this.#configuredKeys.clear();
    this.#resolved.clear();
    for (const { resolved } of this.#own.values()) resolved.clear();
    this.#autoCreate = settings.autoCreate ?? true;
    this.#rules = { queue: new PatternTree(), topic: new PatternTree() };
    this.#deadLetterQueues = new DeadLetterQueues();
    this.#noteDeadLetterTarget(DEFAULT_DEAD_LETTER);
    for (const [name, rule] of Object.entries(settings.queues ?? {})) this.#addRule("queue", name, rule);
    for (const [name, rule] of Object.entries(settings.topics ?? {})) this.#addRule("topic", name, rule);
  }

  /** Their `deadLetter` makes no queue a dead-letter queue: that would change the policy of one that is not theirs. */
  setOwn(destination: Destination, settings: AnySettings | undefined): void {
    const { key } = destination;
    if (settings === undefined) this.#own.delete(key);
    else this.#own.set(key, { settings, resolved: new Map() });
    if (settings !== undefined) this.declared.set(key, destination);
    else if (!this.#configuredKeys.has(key)) this.declared.delete(key);
  }

  ownOf(destination: Destination): AnySettings | undefined {
    return this.#own.get(destination.key)?.settings;
  }

  ownDestinations(): Destination[] {
    return [...this.#own.keys()].map(destinationFromKey);
  }

  /** As they would be with another configuration. */
  under(settings: HostSettings): Policies {
    const other = new Policies(settings);
    for (const [key, own] of this.#own) other.setOwn(destinationFromKey(key), own.settings);
    return other;
  }

  /** As they would be if one destination had these settings of its own. */
  withOwn(changed: Destination, settings: AnySettings): PolicyLookup {
    const own = { settings, resolved: new Map() };
    const ownOf = ({ key }: Destination) => (key === changed.key ? own : this.#own.get(key));
    return {
      for: (destination) => this.#resolve(destination, destination.isTemporary, ownOf(destination)),
      forOwned: (destination) => this.#resolve(destination, true, ownOf(destination)),
      forComposite: (first) => this.forComposite(first),
    };
  }

  for(destination: Destination): Policy {
    return this.#resolve(destination, destination.isTemporary, this.#own.get(destination.key));
  }

  holdsDeadLetters(destination: Destination): boolean {
    return this.#deadLetterQueues.has(destination);
  }

  /** For a queue that a client declared, and for an inbox. */
  forOwned(destination: Destination): Policy {
    return this.#resolve(destination, true, this.#own.get(destination.key));
  }

  /** For a subscription to several topics. Whoever may set the first one's `deadLetter` has no right to the others. */
  forComposite(first: Destination): Policy {
    return this.#resolve(first, first.isTemporary, undefined);
  }

  /** In the order in which they merge. */
  sourcesOf(destination: Destination): Source[] {
    const holdsDeadLetters = this.#deadLetterQueues.has(destination);
    return this.#sources(this.#rulesFor(destination), holdsDeadLetters, this.#own.get(destination.key));
  }

  #resolve(destination: Destination, isOwned: boolean, own: Own | undefined): Policy {
    const rules = this.#rules[destination.kind].isEmpty ? [] : this.#rulesFor(destination);
    // Their users do not expect a message to be taken away after some attempts, or to turn up elsewhere.
    const holdsDeadLetters = this.#deadLetterQueues.has(destination);
    const keepsTrying = isOwned || destination.levels[0] === SPACE_LEVEL || holdsDeadLetters;
    const key = `${keepsTrying} ${holdsDeadLetters} ${rules.map((rule) => rule.index)}`;
    const resolved = own?.resolved ?? this.#resolved;
    let policy = resolved.get(key);
    if (policy === undefined) {
      const sources = this.#sources(rules, holdsDeadLetters, own);
      policy = withDefaults(sources.reduce(merge, { autoCreate: this.#autoCreate }), keepsTrying);
      resolved.set(key, policy);
    }
    return policy;
  }

  #sources(rules: readonly Rule[], holdsDeadLetters: boolean, own: Own | undefined): Source[] {
    const applying = holdsDeadLetters ? rules.map((rule) => this.#forDeadLetters(rule)) : rules;
    return own === undefined ? [...applying] : [...applying, own];
  }

  /** A rule such as `#`, which is meant for ordinary queues too, would make their dead letters die again and again. */
  #forDeadLetters(rule: Rule): Rule {
    if (this.#deadLetterQueues.has(rule.pattern)) return rule;
    return { ...rule, settings: { ...rule.settings, ttl: undefined, maxDeliveries: undefined, deadLetter: undefined } };
  }

  /** Least specific first. */
  #rulesFor(destination: Destination): Rule[] {
    // A subscription to a pattern gets the settings that would cover any name in the wildcard's place.
    const levels = destination.levels.map((level) => (typeof level === "string" ? level : "\0"));
    const rules = [...this.#rules[destination.kind].match(levels)];
    // A rule such as `#` is not meant for what the broker keeps for its own purposes.
    const isApart = destination.isTemporary || destination.levels[0] === ROUTES_LEVEL;
    const applying = isApart ? rules.filter((rule) => rule.pattern.levels[0] === destination.levels[0]) : rules;
    return applying.sort((a, b) => compareSpecificity(a.pattern.levels, b.pattern.levels));
  }

  #addRule(kind: DestinationKind, name: string, settings: AnySettings): void {
    const pattern = parseName(kind, name);
    this.#rules[kind].add(pattern.levels, { index: this.#ruleCount++, pattern, settings });
    if (!pattern.isPattern && !pattern.isTemporary) {
      this.declared.set(pattern.key, pattern);
      this.#configuredKeys.add(pattern.key);
    }
    this.#noteDeadLetterTarget(settings.deadLetter);
    this.#noteDeadLetterTarget(settings.unroutable);
  }

  #noteDeadLetterTarget(template: string | undefined): void {
    if (template === undefined || template === DISCARD) return;
    const { kind, name } = parseDestination(template);
    if (kind === "queue") this.#deadLetterQueues.add(name.split(PLACEHOLDER));
  }
}

/** Whether a topic keeps any of its past. */
export function keepsMessages({ retain, history }: Policy): boolean {
  return retain > 0 || history !== undefined;
}

const PLACEHOLDER = /\{(?:queue|topic|name)\}/;

/** The destination that a setting such as `queue:dlq.{queue}` names for this origin. */
export function fillTemplate(template: string, origin: Destination): Destination {
  const { kind, name } = parseDestination(template);
  const literalName = origin.isPattern ? origin.name.replace(/(?<=^|\.)[*#](?=\.|$)/g, "\\$&") : origin.name;
  // Not parsed within the limits on names: the origin's may be as long as they allow.
  return destinationFromKey(`${kind}:${name.split(PLACEHOLDER).join(literalName)}`);
}

/** Level by level from the left, a name beats `*`, which beats `#`. */
function compareSpecificity(a: readonly Level[], b: readonly Level[]): number {
  for (let index = 0; index < Math.max(a.length, b.length); index++) {
    const difference = specificity(a[index]) - specificity(b[index]);
    if (difference !== 0) return difference;
  }
  return 0;
}

// A pattern that has ended is more exact than one that goes on with `#`, and less than one that names more.
function specificity(level: Level | undefined): number {
  if (level === ANY_LEVELS) return 0;
  if (level === undefined) return 1;
  return level === ONE_LEVEL ? 2 : 3;
}

function merge(base: AnySettings, { settings }: Source): AnySettings {
  return {
    ...base,
    ...defined(settings),
    redelivery: { ...base.redelivery, ...defined(settings.redelivery) },
    dedup: { ...base.dedup, ...defined(settings.dedup) },
    history: (base.history ?? settings.history) && { ...base.history, ...defined(settings.history) },
    slowSubscribers: { ...base.slowSubscribers, ...defined(settings.slowSubscribers) },
  };
}

function defined<T extends object>(settings: T | undefined): Partial<T> {
  return Object.fromEntries(Object.entries(settings ?? {}).filter(([, value]) => value !== undefined)) as Partial<T>;
}

function withDefaults(settings: AnySettings, keepsTrying: boolean): Policy {
  const { forwardTo = [], mirror, history, redelivery } = settings;
  return {
    autoCreate: settings.autoCreate ?? true,
    maxDeliveries: limit(settings.maxDeliveries, keepsTrying ? UNLIMITED : 10),
    redelivery: { delay: 0, multiplier: 1, ...redelivery, max: limit(redelivery?.max, UNLIMITED) },
    deadLetter: target(settings.deadLetter ?? (keepsTrying ? DISCARD : DEFAULT_DEAD_LETTER)),
    maxMessages: limit(settings.maxMessages, UNLIMITED),
    maxBytes: limit(settings.maxBytes, UNLIMITED),
    whenFull: settings.whenFull ?? "block",
    ttl: limit(settings.ttl, UNLIMITED),
    ackTimeout: limit(settings.ackTimeout, UNLIMITED),
    exclusive: settings.exclusive ?? false,
    groupDelivery: settings.groupDelivery ?? "prefetch",
    dedup: { window: 10 * MINUTE, maxIds: 100_000, ...settings.dedup },
    lastValueProperty: settings.lastValueProperty,
    schema: settings.schema,
    forwardTo: mirror === undefined ? forwardTo : [...forwardTo, parseDestination(mirror, "topic").key],
    forwardOnly: forwardTo.length > 0 && (settings.forwardOnly ?? true),
    idleTimeout: limit(settings.idleTimeout, 60 * MINUTE),
    retain: settings.retain ?? 0,
    history: history && { age: limit(history.age, UNLIMITED), size: limit(history.size, DEFAULT_HISTORY_BYTES) },
    unroutable: target(settings.unroutable ?? DISCARD),
    slowSubscribers: { policy: "spool", backlog: 16e6, ...settings.slowSubscribers },
    subscriptionExpiry: limit(settings.subscriptionExpiry, UNLIMITED),
  };
}

function limit(setting: number | "unlimited" | undefined, byDefault: number): number {
  return setting === "unlimited" ? UNLIMITED : (setting ?? byDefault);
}

function target(setting: string): string | undefined {
  return setting === DISCARD ? undefined : setting;
}
