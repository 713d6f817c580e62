// Routes' settings that are wrong together.
import { fillTemplate, Policies } from "../../core/policy.ts";
import { isHiddenFrom } from "../../core/routing/reserved.ts";
import type { Destination } from "../../message/destination.ts";
import { quote } from "../../message/errors.ts";
import { parseDestination } from "../../message/parse-destination.ts";
import { PatternTree } from "../../message/pattern-tree.ts";
import { suggest } from "../fields.ts";
import { type Mistake, mistakeIn, type Path } from "../mistake.ts";
import type { Settings } from "../schema.ts";
import type { Target } from "./endpoint-schema.ts";
import { isSteps, placesIn } from "./layout.ts";
import type { RouteSettings, Steps } from "./route-schema.ts";
import { checkServedPaths } from "./served-paths.ts";

const MAX_ROUTES = 1000;
const MAX_FORWARDS = 1024;
const NAME = /^[\p{L}\p{N}][\p{L}\p{N}_-]{0,63}$/u;

export interface ConfiguredRoute {
  readonly vhost: string;
  readonly name: string;
  readonly path: Path;
  readonly settings: RouteSettings;
}

export function routesIn({ routes, vhosts = {} }: Pick<Settings, "routes" | "vhosts">): ConfiguredRoute[] {
  return [["/", { routes }] as const, ...Object.entries(vhosts)].flatMap(([vhost, host]) =>
    Object.entries(host.routes ?? {}).map(([name, settings]) => {
      return { vhost, name, settings, path: [...(vhost === "/" ? [] : ["vhosts", vhost]), "routes", name] };
    }),
  );
}

export function* checkRoutes(settings: Settings): Iterable<Mistake> {
  const all = routesIn(settings);
  if (all.length > MAX_ROUTES) yield mistakeIn(["routes"], `may have at most ${MAX_ROUTES} routes`);
  for (const route of all) yield* mistakesIn(route, Object.keys(settings.schemas ?? {}));
  yield* checkServedPaths(all);
  for (const vhost of new Set(all.map((route) => route.vhost))) {
    const policies = new Policies(settings.vhosts?.[vhost] ?? settings);
    yield* loopsAmong(
      all.filter((route) => route.vhost === vhost),
      policies,
    );
  }
}

function* mistakesIn({ name, path, settings }: ConfiguredRoute, schemas: readonly string[]): Iterable<Mistake> {
  if (!NAME.test(name)) yield mistakeIn(path, "needs a name of up to 64 letters, digits, - and _");
  if (!endsSomewhere(settings.steps)) {
    const last = [...path, "steps", settings.steps.length - 1];
    yield mistakeIn(last, "is the last step, and sends the message nowhere. Add one with to");
  }
  const ownNames = new Set<string>();
  for (const { step, ownName, path: within } of placesIn(settings)) {
    if (ownName !== undefined && ownNames.has(ownName)) {
      yield mistakeIn([...path, ...within], `has the name ${quote(ownName)}, which another step has`);
    }
    if (ownName !== undefined) ownNames.add(ownName);
    if (typeof step?.validate === "string" && !schemas.includes(step.validate)) {
      const hint = schemas.length > 0 ? suggest(step.validate, schemas) : "There is none.";
      yield mistakeIn([...path, ...within, "validate"], `must be one of the names under schemas. ${hint}`);
    }
  }
}

/** A choice needs one such branch only: its others may be meant to drop. A function may send by itself. */
function endsSomewhere(way: Target | Steps | undefined): boolean {
  if (way === undefined || !isSteps(way)) return way !== undefined;
  const last = way.at(-1);
  if (last === undefined || typeof last === "function") return last !== undefined;
  const { to, wireTap, recipientList, routingSlip, reply, choice = [], multicast = [] } = last;
  if ((to ?? wireTap ?? recipientList ?? routingSlip ?? reply) !== undefined) return true;
  return [...multicast, ...choice.map((branch) => branch.to ?? branch.steps ?? branch.otherwise)].some(endsSomewhere);
}

function* loopsAmong(routes: readonly ConfiguredRoute[], policies: Policies): Iterable<Mistake> {
  const readers = new PatternTree<{ readonly source: Destination; readonly route: ConfiguredRoute }>();
  for (const route of routes) {
    const source = typeof route.settings.from === "string" ? parseDestination(route.settings.from) : undefined;
    if (source !== undefined) readers.add(source.levels, { source, route });
  }
  const readersOf = (target: string) =>
    reachedFrom(parseDestination(target), policies).flatMap((reached) =>
      [...readers.match(reached.levels)].filter(
        ({ source }) => source.kind === reached.kind && !isHiddenFrom(source, reached),
      ),
    );

  const visited = new Set<ConfiguredRoute>();
  function* visit(route: ConfiguredRoute, trail: readonly ConfiguredRoute[]): Iterable<Mistake> {
    visited.add(route);
    const deadLetters = { target: route.settings.deadLetter, path: ["deadLetter"] };
    for (const { target, path } of [...placesIn(route.settings), deadLetters]) {
      for (const { route: next } of typeof target === "string" ? readersOf(target) : []) {
        const loop = trail.includes(next) ? [...trail.slice(trail.indexOf(next)), next] : undefined;
        const names = loop?.map(({ name }) => quote(name)).join(" to ");
        if (loop !== undefined) yield mistakeIn([...route.path, ...path], `closes a loop of routes: ${names}`);
        else if (!visited.has(next)) yield* visit(next, [...trail, next]);
      }
    }
  }
  for (const route of routes) if (!visited.has(route)) yield* visit(route, [route]);
}

function reachedFrom(start: Destination, policies: Policies): Destination[] {
  const reached = new Map([[start.key, start]]);
  for (const destination of reached.values()) {
    const onward = reached.size > MAX_FORWARDS ? [] : policies.for(destination).forwardTo;
    for (const next of onward.map((template) => fillTemplate(template, destination))) reached.set(next.key, next);
  }
  return [...reached.values()].filter((destination) => !policies.for(destination).forwardOnly);
}
