// The paths that routes serve on the broker's listeners, which all virtual hosts share.
import { quote } from "../../message/errors.ts";
import { parseDestination } from "../../message/parse-destination.ts";
import { type Mistake, mistakeIn, type Path } from "../mistake.ts";
import type { ConfiguredRoute } from "./check-routes.ts";
import { placesIn } from "./layout.ts";

interface Served {
  readonly path: string;
  /** Of the endpoint's section. */
  readonly setting: Path;
}

export function pathsServedBy(route: ConfiguredRoute): Served[] {
  const { from } = route.settings;
  const source = typeof from === "string" ? undefined : from.http;
  return [...(source ? [{ path: source.path, setting: [...route.path, "from", "http"] }] : []), ...hubsIn(route)];
}

export function* checkServedPaths(routes: readonly ConfiguredRoute[]): Iterable<Mistake> {
  const owners = new Map<string, string>();
  for (const route of routes) {
    for (const { path, setting } of pathsServedBy(route)) {
      const owner = owners.get(path);
      if (owner === undefined) owners.set(path, route.name);
      else yield mistakeIn([...setting, "path"], `is ${quote(path)}, which the route ${quote(owner)} serves already`);
    }
    const { from } = route.settings;
    const readsTopics = typeof from === "string" && parseDestination(from).kind === "topic";
    for (const { setting } of hubsIn(route)) {
      if (setting.at(-2) === "from") yield mistakeIn(setting, "gives no reply, so it cannot stand under enrich");
      else if (!readsTopics) yield mistakeIn(setting, "needs a route whose from is a topic, or a pattern of topics");
    }
  }
}

function hubsIn({ path: routePath, settings }: ConfiguredRoute): Served[] {
  return placesIn(settings).flatMap(({ target, path }) => {
    const hub = typeof target === "object" ? target.websub : undefined;
    return hub ? [{ path: hub.path, setting: [...routePath, ...path, "websub"] }] : [];
  });
}
