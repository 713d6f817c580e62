// In the flow map a route is one node. Its own queues are hidden in it, or stand for the endpoints that they serve.
import { ownQueue } from "../../config/routes/layout.ts";
import { ROUTES_LEVEL } from "../../core/routing/reserved.ts";
import type { Destination } from "../../message/destination.ts";
import { destinationFromKey } from "../../message/parse-destination.ts";
import type { RouteStatus } from "../../routes/status.ts";
import type { End } from "./flow.ts";

export function routeEnd(name: string): End {
  return [{ id: `route:${name}`, kind: "route", name }, undefined];
}

export function isOwnQueue([{ kind }, destination]: End): boolean {
  return kind === "queue" && destination?.levels[0] === ROUTES_LEVEL;
}

export class RouteEnds {
  readonly #byName: ReadonlyMap<string, RouteStatus>;

  constructor(statuses: readonly RouteStatus[]) {
    this.#byName = new Map(statuses.map((status) => [status.name, status]));
  }

  /** Those that the routes name, whether or not anything has taken them lately. */
  *ways(endOf: (destination: Destination) => End): Iterable<readonly [from: End, to: End]> {
    for (const { name, to, endpoints } of this.#byName.values()) {
      const route = routeEnd(name);
      for (const key of to.filter((each) => each.includes(":"))) yield [route, endOf(destinationFromKey(key))];
      for (const [key, kind] of endpoints) {
        const endpoint = endpointEnd(destinationFromKey(key), kind);
        yield key === ownQueue(name).key ? [endpoint, route] : [route, endpoint];
      }
    }
  }

  fold(end: End, side: "from" | "to"): End {
    const [, queue] = end;
    const route = isOwnQueue(end) ? this.#byName.get(String(queue?.levels[1])) : undefined;
    if (route === undefined || queue === undefined) return end;
    const kind = route.endpoints.get(queue.key);
    const isInput = queue.key === ownQueue(route.name).key;
    // The route itself sends to each of its queues, and reads each: only one of the two is the endpoint's doing.
    if (kind !== undefined && isInput === (side === "from")) return endpointEnd(queue, kind);
    return [routeEnd(route.name)[0], queue];
  }
}

function endpointEnd(queue: Destination, kind: string): End {
  return [{ id: `endpoint:${queue.name}`, kind: "endpoint", name: kind }, queue];
}
