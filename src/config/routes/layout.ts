// Where a route's steps and targets are, and which of them have a queue of their own.
import * as z from "zod";
import { ROUTES_LEVEL } from "../../core/routing/reserved.ts";
import type { QueueSettings } from "../../core/settings.ts";
import { Destination } from "../../message/destination.ts";
import type { Path } from "../mistake.ts";
import type { Target } from "./endpoint-schema.ts";
import type { RouteSettings, StepSection, Steps } from "./route-schema.ts";

/** Followed by the route's name and its topic: its durable subscription, if it reads a topic. */
export const SUBSCRIPTION_PREFIX = "route:";

const DAY_MS = 86_400_000;
const MAX_REMEMBERED_IDS = 1_000_000;
const WITH_A_QUEUE = ["aggregate", "resequence", "throttle", "delay", "dropDuplicates"] as const;

export interface Place {
  /** From the route down. */
  readonly path: Path;
  readonly step?: StepSection;
  readonly target?: Target;
  /** For one that has a queue or an endpoint. It stays the same when steps of other kinds come and go. */
  readonly ownName?: string | undefined;
}

export function pathText(path: Path): string {
  return z.core.toDotPath([...path]);
}

export function isSteps(way: Target | Steps): way is Steps {
  return Array.isArray(way);
}

/** The one setting that an endpoint's section has. */
export function kindOf(section: object): string {
  return Object.entries(section).find(([, settings]) => settings !== undefined)?.[0] ?? "";
}

/** With no `ownName`, it is the one that an endpoint fills. */
export function ownQueue(route: string, ...ownName: string[]): Destination {
  return new Destination("queue", [ROUTES_LEVEL, route, ...ownName]);
}

export function placesIn({ steps }: RouteSettings): Place[] {
  // A number that a step has been given as its name is not given to another.
  const given = placesAvoiding(steps, new Set()).map(({ step }) => step?.name);
  return placesAvoiding(steps, new Set(given));
}

function placesAvoiding(steps: Steps, taken: ReadonlySet<string | undefined>): Place[] {
  const counts = new Map<string, number>();
  const nameFor = (kind: string, given?: string): string => {
    if (given !== undefined) return given;
    let number = (counts.get(kind) ?? 0) + 1;
    while (taken.has(`${kind}-${number}`)) number++;
    counts.set(kind, number);
    return `${kind}-${number}`;
  };

  function* inWay(way: Target | Steps | undefined, path: Path, given?: string): Iterable<Place> {
    if (way === undefined) return;
    if (!isSteps(way)) {
      yield { path, target: way, ownName: typeof way === "string" ? undefined : nameFor(kindOf(way), given) };
      return;
    }
    for (const [index, step] of way.entries()) if (typeof step !== "function") yield* inStep(step, [...path, index]);
  }

  function* inStep(step: StepSection, path: Path): Iterable<Place> {
    const kind = WITH_A_QUEUE.find((each) => step[each] !== undefined);
    yield { path, step, ownName: kind && nameFor(kind, step.name) };
    yield* inWay(step.to, [...path, "to"], step.name);
    yield* inWay(step.wireTap, [...path, "wireTap"], step.name);
    yield* inWay(step.enrich?.from, [...path, "enrich", "from"], step.name);
    for (const [index, way] of step.multicast?.entries() ?? []) yield* inWay(way, [...path, "multicast", index]);
    for (const [index, branch] of step.choice?.entries() ?? []) {
      for (const key of ["to", "steps", "otherwise"] as const)
        yield* inWay(branch[key], [...path, "choice", index, key]);
    }
  }

  return [...inWay(steps, ["steps"])];
}

/** The settings of the routes' own queues, which no pattern but one that starts with `$routes` touches. */
export function ownQueueSettings(routes: Readonly<Record<string, RouteSettings>>): Record<string, QueueSettings> {
  const settings: Record<string, QueueSettings> = {};
  for (const [name, route] of Object.entries(routes)) {
    const { maxDeliveries, deadLetter = `queue:dlq.route.${name}` } = route;
    const dedup = { window: DAY_MS, maxIds: MAX_REMEMBERED_IDS };
    settings[`${ownQueue(name).name}.#`] = { autoCreate: true, maxDeliveries, deadLetter, dedup };
    for (const { step, ownName = "" } of placesIn(route)) {
      const window = step?.dropDuplicates?.window;
      if (window !== undefined) settings[ownQueue(name, ownName).name] = { dedup: { window } };
    }
  }
  return settings;
}
